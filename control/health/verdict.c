#include "verdict.h"

#include "control/config/source.h"
#include "control/fabric/cables.h"
#include "control/fabric/drains.h"
#include "diagnosis.h"
#include "finding.h"
#include "survey.h"

#define MOST_EVIDENCE 8 /* lines of a finding that several nodes report */

void wb_add_drains(struct wb_fabric *fabric, json_t *set)
{
	struct wb_error moot;
	const char *name;
	json_t *value;

	json_object_foreach(set, name, value)
		wb_fabric_drain(fabric, name, &moot);
}

bool wb_running_fabric(const struct wb_instance *instance, struct wb_config *config)
{
	struct wb_error ignored;
	json_t *memory = wb_instance_memory(instance, &ignored);
	const json_t *source = json_object_get(memory, "current");
	bool parsed = source && wb_source_parse(source, config, &ignored),
	     is_fabric = parsed && config->is_fabric;

	if (is_fabric)
		wb_add_drains(&config->fabric, json_object_get(memory, "drains"));
	else if (parsed)
		wb_config_free(config);
	json_decref(memory);
	return is_fabric;
}

bool wb_link_is_known(const struct wb_fabric *fabric, const char *link)
{
	struct wb_error ignored;
	struct wb_id ends[2];

	return link && wb_clos_find_link(&fabric->clos, link, ends, &ignored) &&
	       !wb_link_is_in_service(fabric, ends[0], ends[1]);
}

static void add_names(json_t *set, const json_t *names)
{
	for (size_t i = 0; i < json_array_size(names); i++)
		json_object_set_new(set, json_string_value(json_array_get(names, i)), json_null());
}

struct merger {
	json_t *findings;
	json_t *named;      /* the links and switches that have a finding, as a set */
	json_t *by_summary; /* the findings that have one */
	bool is_complete;   /* loops have tested every link */
};

static bool is_accounted_for(const struct merger *merger, const json_t *finding)
{
	const json_t *parts = json_object_get(finding, "unless");

	for (size_t i = 0; i < json_array_size(parts); i++)
		if (json_object_get(merger->named, json_string_value(json_array_get(parts, i))))
			return true;
	/* Loops were probed just now, and a path's verdict can be a second old. */
	return parts && merger->is_complete && json_object_get(finding, "node");
}

static void merge(struct merger *merger, const json_t *finding)
{
	const char *summary = wb_json_text(finding, "summary");
	json_t *evidence =
		       json_object_get(json_object_get(merger->by_summary, summary), "evidence"),
	       *copy;

	if (is_accounted_for(merger, finding))
		return;
	if (evidence) {
		if (json_array_size(evidence) < MOST_EVIDENCE)
			json_array_extend(evidence, json_object_get(finding, "evidence"));
		return;
	}
	copy = json_deep_copy(finding);
	json_object_del(copy, "unless");
	add_names(merger->named, json_object_get(copy, "links"));
	if (summary[0])
		json_object_set(merger->by_summary, summary, copy);
	json_array_append_new(merger->findings, copy);
}

static void merge_all(json_t *result, const json_t *surveys)
{
	struct merger merger = {json_object_get(result, "findings"), json_object(), json_object(),
				wb_json_number(result, "links_tested") >=
					wb_json_number(result, "links")};

	json_object_set_new(result, "lopsided", json_array());
	add_names(merger.named, json_object_get(result, "bad_links"));
	add_names(merger.named, json_object_get(result, "bad_switches"));
	for (size_t i = 0; i < json_array_size(surveys); i++) {
		const json_t *findings = json_object_get(json_array_get(surveys, i), "findings");

		for (size_t at = 0; at < json_array_size(findings); at++)
			merge(&merger, json_array_get(findings, at));
		json_array_extend(json_object_get(result, "lopsided"),
				  json_object_get(json_array_get(surveys, i), "lopsided"));
	}
	json_decref(merger.named);
	json_decref(merger.by_summary);
}

/* Where it could be any of several links, one that is out of service is the likely one. */
static bool is_known(const json_t *finding, const struct wb_fabric *fabric)
{
	const json_t *links = json_object_get(finding, "links");
	size_t known = 0;

	for (size_t i = 0; i < json_array_size(links); i++)
		known += wb_link_is_known(fabric, json_string_value(json_array_get(links, i)));
	return known && (known == json_array_size(links) ||
			 !json_is_true(json_object_get(finding, "certain")));
}

/* Leaves out the other candidates, and does not call a cable dead that was never there. */
static void pin_on_known_link(json_t *finding, const struct wb_fabric *fabric)
{
	struct wb_error ignored;
	struct wb_id ends[2];
	json_t *link = NULL;
	size_t i;

	if (json_is_true(json_object_get(finding, "certain")) && json_object_get(finding, "switch"))
		return;
	json_array_foreach(json_object_get(finding, "links"), i, link)
		if (wb_link_is_known(fabric, json_string_value(link)))
			break;
	if (wb_clos_find_link(&fabric->clos, json_string_value(link), ends, &ignored) &&
	    wb_link_is_unplugged(fabric, ends[0], ends[1]))
		wb_finding_summarize(finding, "Link %s has no cable", json_string_value(link));
	json_object_update_new(finding, json_pack("{s[O] sb}", "links", link, "certain", true));
	json_object_del(finding, "switch");
}

static void set_known_aside(json_t *result, const struct wb_fabric *fabric)
{
	json_t *findings = json_array(), *known = json_array(), *bad_links = json_object(),
	       *known_links = json_object(), *bad_switches = json_object(), *finding, *link;
	size_t i, at;

	json_array_foreach(json_object_get(result, "findings"), i, finding) {
		bool is_news = !is_known(finding, fabric);

		if (!is_news)
			pin_on_known_link(finding, fabric);
		json_array_append(is_news ? findings : known, finding);
		json_array_foreach(json_object_get(finding, "links"), at, link) {
			if (wb_link_is_known(fabric, json_string_value(link)))
				json_object_set_new(known_links, json_string_value(link),
						    json_null());
			else if (is_news)
				json_object_set_new(bad_links, json_string_value(link),
						    json_null());
		}
		if (is_news && json_object_get(finding, "switch") &&
		    json_is_true(json_object_get(finding, "certain")))
			json_object_set_new(bad_switches, wb_json_text(finding, "switch"),
					    json_null());
	}
	json_object_update_new(result, json_pack("{so so so so so}", "findings", findings, "known",
						 known, "bad_links", wb_json_keys(bad_links),
						 "known_links", wb_json_keys(known_links),
						 "bad_switches", wb_json_keys(bad_switches)));
	json_decref(bad_links);
	json_decref(known_links);
	json_decref(bad_switches);
}

json_t *wb_verdict(const json_t *surveys, const struct wb_fabric *fabric, struct wb_error *err)
{
	json_t *result = wb_surveys_diagnose(surveys, &fabric->clos, err);
	bool was_probed = result != NULL;

	if (!was_probed)
		result = wb_diagnose(&(struct wb_evidence){&fabric->clos});
	merge_all(result, surveys);
	set_known_aside(result, fabric);
	if (was_probed || json_array_size(json_object_get(result, "findings")))
		return result;
	json_decref(result);
	return NULL;
}
