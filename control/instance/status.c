#include "status.h"

#include <ctype.h>
#include <sys/utsname.h>

#include "rpc.h"

#define TIMEOUT WB_SECOND /* short, because a fleet's node also has a lease to renew */

#define T struct wb_path_counts
static WB_SCHEMA(path_counts_schema, T, WB_PROPERTY(T, good), WB_PROPERTY(T, skipped),
		 WB_PROPERTY(T, assumed_bad), WB_PROPERTY(T, denied));
#undef T

#define T struct wb_instance_status
WB_SCHEMA(wb_instance_status_schema, T, WB_PROPERTY(T, node), WB_PROPERTY(T, machine),
	  WB_PROPERTY(T, version), WB_PROPERTY(T, digest.s, .key = "digest"),
	  WB_LIST_PROPERTY(T, drains), WB_PROPERTY(T, generation), WB_PROPERTY(T, forwarding),
	  WB_OPTIONAL_PROPERTY(T, dataplane, .names = wb_dataplane_status_names),
	  WB_OPTIONAL_PROPERTY(T, unreachable),
	  WB_PROPERTY(T, paths, .schema = &path_counts_schema));
#undef T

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

static void count_paths(struct wb_instance_status *status, const struct wb_instance *instance)
{
	struct wb_probe_status probes = {0};
	uint64_t counts[WB_DENIED + 1] = {0};
	struct wb_error ignored;

	wb_dataplane_call(instance, &wb_probe_status_request, NULL, &probes, TIMEOUT, &ignored);
	WB_EACH(session, probes.sessions) {
		status->unreachable.value += session->reachability != WB_REACHABLE;
		WB_EACH(path, session->paths)
			counts[path->state]++;
	}
	status->paths = (struct wb_path_counts){counts[WB_GOOD], counts[WB_SKIPPED],
						counts[WB_ASSUMED_BAD], counts[WB_DENIED]};
	wb_schema_free(&wb_probe_status_schema, &probes);
}

struct wb_instance_status wb_instance_status_of(const struct wb_instance *instance)
{
	enum wb_dataplane_status dataplane = wb_liveness_check(instance).status;
	struct wb_instance_status status = {.node = wb_text_of(instance->name),
					    .machine = wb_machine_name(),
					    .version = {WB_VERSION},
					    .forwarding = dataplane == WB_FORWARDING,
					    .dataplane = {dataplane, true},
					    .unreachable.present = true};
	struct wb_record record;
	struct wb_error ignored;

	wb_instance_record(instance, &record, &ignored);
	if (wb_source_is_present(&record.current))
		status.digest = wb_source_digest(&record.current);
	status.drains = wb_strings_copy(&record.drains.names);
	status.generation = record.generation;
	wb_record_free(&record);
	if (status.forwarding)
		count_paths(&status, instance);
	return status;
}
