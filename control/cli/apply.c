/* apply, rollback and confirm. */
#include "apply_fleet.h"
#include "control/deploy/deployment.h"
#include "control/report/print.h"
#include "launch.h"

/* Whether a file speaks of an instance. Any file does if there is only one to choose. */
static bool concerns(const struct wb_config *config, const struct wb_instance *instance)
{
	struct wb_error ignored;
	struct wb_id id;

	if (!config->is_fabric)
		return strcmp(config->node.name, instance->name) == 0;
	return strcmp(instance->name, WB_LAB) == 0 ||
	       wb_clos_find(&config->fabric.clos, instance->name, &id, &ignored);
}

static bool can_roll_back(const struct wb_instance *instance)
{
	struct wb_error ignored;
	json_t *record = wb_instance_memory(instance, &ignored);
	bool can = json_object_get(record, "previous") != NULL;

	json_decref(record);
	return can;
}

static bool choose(struct wb_call *call, const struct wb_config *config, wb_instances *instances)
{
	const char *node = wb_option(call, "node");
	bool is_selective = false;
	size_t kept = 0;

	if (!wb_instances_find(instances, call->err))
		return false;
	/* A rollback passes over those that have nothing to go back to, unless that is all of them.
	 */
	WB_EACH(instance, *instances)
		is_selective |= call->verb == &wb_rollback_verb && can_roll_back(instance);
	WB_EACH(instance, *instances) {
		if (node     ? strcmp(instance->name, node) == 0
		    : config ? instances->count == 1 || concerns(config, instance)
			     : !is_selective || can_roll_back(instance))
			instances->at[kept++] = *instance;
		else
			free(instance->dir);
	}
	instances->count = kept;
	return kept > 0 ||
	       wb_fail(call->err, "%s%s is not running here; `waybill show` lists what is",
		       node ? "the node " : "what the file describes", node ? node : "");
}

static void print_result(const struct wb_call *call, const struct wb_instance *instance,
			 const json_t *result)
{
	const json_t *lines = json_object_get(result, "changes");
	json_int_t count = wb_json_number(result, "change_count"),
		   generation = wb_json_number(result, "generation");
	const char *title = wb_instance_title(instance);

	wb_print_changes(result);
	if (!lines)
		printf("%s: %s\n", title,
		       json_is_true(json_object_get(result, "confirmed")) ? "confirmed."
		       : json_is_true(json_object_get(result, "undone"))
			       ? "the change was undone."
			       : "nothing waits to be confirmed.");
	else if (!count)
		printf("%s: no change; still generation %lld.\n", title, generation);
	else if (wb_option(call, "dry-run"))
		printf("%s: %s change%s, not applied.\n", title, wb_count_text(count).s,
		       wb_plural(count));
	else
		printf("%s: %s change%s; generation %lld is %s.\n", title, wb_count_text(count).s,
		       wb_plural(count), generation,
		       json_is_true(json_object_get(result, "in_use"))
			       ? "in use"
			       : "published, but no dataplane is running");
	if (json_is_true(json_object_get(result, "needs_confirming")) &&
	    wb_option(call, "confirm-within") && !wb_option(call, "dry-run"))
		printf("It will be rolled back in %s, unless you run `waybill confirm`.\n",
		       wb_option(call, "confirm-within"));
}

/* Fails if a change that was to be confirmed is gone. */
static enum wb_status verdict(struct wb_call *call, const wb_instances *instances,
			      const json_t *results)
{
	for (size_t i = 0; i < json_array_size(results); i++) {
		if (json_is_true(json_object_get(json_array_get(results, i), "undone"))) {
			wb_fail(call->err,
				"the last change to %s was undone before it was confirmed; apply "
				"it "
				"again if you want it",
				wb_instance_title(&instances->at[i]));
			return WB_NO;
		}
	}
	return results ? WB_DONE : WB_BAD;
}

/* Takes the request over. */
static enum wb_status operate(struct wb_call *call, const struct wb_config *config, json_t *request)
{
	wb_instances instances;
	json_t *results = choose(call, config, &instances)
				  ? wb_instances_change(&instances, request, call->err)
				  : NULL;
	enum wb_status status = verdict(call, &instances, results);

	if (results && call->json)
		wb_print_json(json_pack("{sO sO}", "generation",
					json_object_get(json_array_get(results, 0), "generation"),
					"instances", results));
	for (size_t i = 0; !call->json && i < json_array_size(results); i++)
		print_result(call, &instances.at[i], json_array_get(results, i));
	wb_instances_free(&instances);
	json_decref(request);
	json_decref(results);
	return status;
}

static enum wb_status apply(struct wb_call *call)
{
	json_t *source = NULL;
	uint64_t within = 0;
	struct wb_config config;
	enum wb_status status = WB_BAD;

	if (wb_option_duration(call, "confirm-within", 24 * 3600, &within))
		source = wb_source_read(call->operands.at[0], call->err);
	if (source && wb_source_parse(source, &config, call->err)) {
		status = operate(call, &config,
				 json_pack("{ss sO sb sb sI}", "request", "apply", "source", source,
					   "dry_run", wb_option(call, "dry-run") != NULL, "force",
					   wb_option(call, "force") != NULL, "confirm_within",
					   (json_int_t)within));
		wb_config_free(&config);
	}
	json_decref(source);
	return status;
}

static enum wb_status ask_by_name(struct wb_call *call)
{
	return operate(call, NULL,
		       json_pack("{ss sb}", "request", call->verb->name, "force",
				 wb_option(call, "force") != NULL));
}

const struct wb_verb wb_apply_verb = {
	.name = "apply",
	.usage = "FILE",
	.summary = "Change what is running to a new configuration, with no loss",
	.example = "waybill apply fabric.yaml --confirm-within 30s",
	.least = 1,
	.most = 1,
	.options =
		(const struct wb_option[]){
			{"dry-run", NULL, "show what would change, and stop there"},
			{"confirm-within", "TIME",
			 "roll back unless `waybill confirm` follows, as in 30s or 5m"},
			{"force", NULL, "even if it is another fabric's, or would cut a host off"},
			WB_NODE_OPTION,
			{"canary", "NODES", "with --etcd, try it on these first, as in h0,h4-h7"},
			{"canary-time", "TIME", "for which their paths must stay healthy (10s)"},
			WB_REPLACES_OPTION,
			WB_FLEET_OPTIONS,
			{0},
		},
	.run = apply,
	.with_fleet = wb_apply_to_fleet,
};

const struct wb_verb wb_rollback_verb = {
	.name = "rollback",
	.usage = "",
	.summary = "Go back to the configuration before the last change",
	.example = "waybill rollback",
	.options = (const struct wb_option[]){{"force", NULL,
					       "even if that file's drains would cut a host off"},
					      WB_NODE_OPTION,
					      WB_REPLACES_OPTION,
					      WB_FLEET_OPTIONS,
					      {0}},
	.run = ask_by_name,
	.with_fleet = wb_apply_to_fleet,
};

const struct wb_verb wb_confirm_verb = {
	.name = "confirm",
	.usage = "",
	.summary = "Keep a change that was applied with --confirm-within",
	.example = "waybill confirm",
	.options = (const struct wb_option[]){WB_NODE_OPTION, {0}},
	.run = ask_by_name,
};
