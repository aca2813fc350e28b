#include "control/fleet/surveys.h"
#include "control/health/checks.h"
#include "control/health/survey.h"
#include "control/health/verdict.h"
#include "control/instance/liveness.h"
#include "control/report/print.h"
#include "fleet.h"

static void print_headline(const json_t *finding)
{
	const json_t *links = json_object_get(finding, "links");
	const char *name = wb_json_text(finding, "switch"), *fault = wb_json_text(finding, "fault");

	if (json_object_get(finding, "summary")) {
		puts(wb_json_text(finding, "summary"));
	} else if (json_is_true(json_object_get(finding, "certain"))) {
		printf("%s %s is %s\n", name[0] ? "Switch" : "Link",
		       name[0] ? name : json_string_value(json_array_get(links, 0)), fault);
	} else {
		printf("%s %s:",
		       json_array_size(links) + (name[0] != '\0') > 1 ? "One of these is"
								      : "This may be",
		       fault);
		for (size_t i = 0; i < json_array_size(links); i++)
			printf("%s link %s", i ? "," : "",
			       json_string_value(json_array_get(links, i)));
		printf("%s%s\n", name[0] ? ", switch " : "", name);
	}
}

static void print_findings(const json_t *findings)
{
	json_t *finding, *line;
	size_t i, at;

	json_array_foreach(findings, i, finding) {
		print_headline(finding);
		json_array_foreach(json_object_get(finding, "evidence"), at, line)
			printf("  %s\n", json_string_value(line));
	}
	if (json_array_size(findings))
		putchar('\n');
}

static void print_known(const json_t *known)
{
	if (!json_array_size(known))
		return;
	puts("Already known, being drained or unplugged:");
	for (size_t i = 0; i < json_array_size(known); i++) {
		fputs("  ", stdout);
		print_headline(json_array_get(known, i));
	}
	putchar('\n');
}

static void print_lopsided(const json_t *lopsided)
{
	for (size_t i = 0; i < json_array_size(lopsided); i++)
		printf("Load is lopsided: %s.\n",
		       wb_json_text(json_array_get(lopsided, i), "text"));
	if (json_array_size(lopsided))
		puts("Run `waybill rebalance`.\n");
}

static void print_verdict(const json_t *result)
{
	const json_t *findings = json_object_get(result, "findings"),
		     *known = json_object_get(result, "known"),
		     *lopsided = json_object_get(result, "lopsided");
	json_int_t tested = wb_json_number(result, "links_tested"),
		   links = wb_json_number(result, "links");

	print_findings(findings);
	print_known(known);
	print_lopsided(lopsided);
	printf("%s %s of the %s links were tested%s.\n",
	       json_array_size(findings)   ? "In all,"
	       : json_array_size(lopsided) ? "Nothing is being lost;"
	       : json_array_size(known)    ? "No fault found in what is in service;"
					   : "No fault found;",
	       wb_count_text(tested).s, wb_count_text(links).s,
	       tested < links ? "; no running placer's loops reach the others" : "");
}

static enum wb_status report(const struct wb_call *call, json_t *result)
{
	bool is_healthy = json_array_size(json_object_get(result, "findings")) == 0;

	if (call->json)
		wb_print_json(json_incref(result));
	else
		print_verdict(result);
	json_decref(result);
	return is_healthy ? WB_DONE : WB_NO;
}

static bool is_named(const json_t *findings, const struct wb_instance *instance)
{
	for (size_t i = 0; i < json_array_size(findings); i++)
		if (strcmp(wb_json_text(json_array_get(findings, i), "node"), instance->name) == 0)
			return true;
	return false;
}

/* That of a node which is not among the `odd` ones, if there is one. */
static bool find_fabric(const wb_instances *instances, const json_t *odd, struct wb_config *config,
			struct wb_error *err)
{
	WB_EACH(instance, *instances)
		if (instance->dataplane && !is_named(odd, instance) &&
		    wb_running_fabric(instance, config))
			return true;
	WB_EACH(instance, *instances)
		if (wb_running_fabric(instance, config))
			return true;
	if (!wb_instance_config(instances->at, config, err))
		return false;
	wb_config_free(config);
	return wb_fail(err,
		       "only node files are running here, and doctor needs the fabric's shape; "
		       "run from a fabric file");
}

static json_t *diagnose_here(struct wb_call *call)
{
	json_t *findings = json_array(), *surveys = json_pack("[{so}]", "findings", findings),
	       *result = NULL;
	struct wb_config config;
	wb_instances instances;
	bool is_running = wb_instances_find(&instances, call->err);

	wb_check_files(findings, &instances);
	if (is_running && find_fabric(&instances, findings, &config, call->err)) {
		wb_instances_add_dead(&instances);
		if (json_array_append_new(surveys,
					  wb_survey(&instances, &config.fabric, call->err)) == 0)
			result = wb_verdict(surveys, &config.fabric, call->err);
		wb_config_free(&config);
	}
	json_decref(surveys);
	wb_instances_free(&instances);
	return result;
}

static enum wb_status doctor(struct wb_call *call)
{
	json_t *result = diagnose_here(call);

	return result ? report(call, result) : WB_BAD;
}

static enum wb_status doctor_fleet(struct wb_call *call, struct wb_operator *op)
{
	json_t *result = wb_fleet_diagnose(op, call->err);

	return result ? report(call, result) : WB_BAD;
}

const struct wb_verb wb_doctor_verb = {
	.name = "doctor",
	.usage = "",
	.summary = "Name the links, switches and nodes that are at fault or losing traffic",
	.example = "waybill doctor",
	.options = (const struct wb_option[]){WB_FLEET_OPTIONS, {0}},
	.run = doctor,
	.with_fleet = doctor_fleet,
};
