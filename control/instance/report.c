#include "report.h"

#include <ctype.h>
#include <sys/utsname.h>

#include <waybill/path_state.h>

#include "control/config/source.h"
#include "liveness.h"

#define PATIENCE WB_SECOND /* a member of a fleet has a lease to renew */

struct wb_text wb_machine_name(void)
{
	struct wb_text text = {""};
	struct utsname system;

	uname(&system);
	for (size_t i = 0;
	     i < sizeof(text.s) - 1 && system.nodename[i] && system.nodename[i] != '.'; i++)
		text.s[i] = isalnum((unsigned char)system.nodename[i]) ? system.nodename[i] : '-';
	return text;
}

static void add_paths(json_t *report, const json_t *health)
{
	json_t *counts = json_object(), *session, *path;
	size_t i, ev;

	for (enum wb_path_state state = WB_GOOD; state <= WB_DENIED; state++)
		wb_json_add(counts, wb_state_name(state), 0);
	wb_json_add(report, "unreachable", 0);
	json_array_foreach(json_object_get(health, "watches"), i, session) {
		wb_json_add(report, "unreachable", json_object_get(session, "unreachable") != NULL);
		json_array_foreach(json_object_get(session, "paths"), ev, path)
			wb_json_add(counts, wb_json_text(path, "state"), 1);
	}
	json_object_set_new(report, "paths", counts);
}

json_t *wb_instance_report(const struct wb_instance *instance)
{
	struct wb_error ignored;
	enum wb_dataplane_status status = wb_liveness_check(instance).status;
	json_t *memory = wb_instance_memory(instance, &ignored), *health = NULL, *report;
	const json_t *source = json_object_get(memory, "current");

	if (status == WB_FORWARDING)
		health = wb_dataplane_ask(instance, json_pack("{ss}", "request", "health"),
					  PATIENCE, &ignored);
	report = json_pack("{ss ss ss ss so sI sb ss}", "node", instance->name, "machine",
			   wb_machine_name().s, "version", WB_VERSION, "digest",
			   source ? wb_source_digest(source).s : "", "drains",
			   wb_json_keys(json_object_get(memory, "drains")), "generation",
			   wb_json_number(memory, "generation"), "forwarding",
			   status == WB_FORWARDING, "dataplane", wb_dataplane_status_name(status));
	add_paths(report, health);
	json_decref(health);
	json_decref(memory);
	return report;
}
