/* Stands in for this directory in a build without clang or libbpf. No offload can come to be. */
#include "tc.h"

struct wb_device *wb_tc_open(const struct wb_device_request *request, struct wb_error *err)
{
	wb_fail(err, "this build has no tc placer; install clang, bpftool and libbpf, and build "
		     "with -Dtc=enabled");
	return NULL;
}

void wb_tc_evict(int interface)
{
}

struct wb_tc_offload *wb_tc_offload_new(struct wb_node *node, struct wb_device *const *devices,
					struct wb_health *health, struct wb_error *err)
{
	wb_tc_open(NULL, err);
	return NULL;
}

void wb_tc_offload_free(struct wb_tc_offload *offload)
{
}

void wb_tc_offload_collect(struct wb_tc_offload *offload, unsigned writer)
{
}

struct wb_flow_slot wb_tc_offload_flow(const struct wb_tc_offload *offload,
				       const struct wb_flow_record *record)
{
	return (struct wb_flow_slot){0};
}

void wb_tc_offload_take_events(struct wb_tc_offload *offload, struct wb_prober *prober,
			       struct wb_worker *worker)
{
}

void wb_tc_offload_update(struct wb_tc_offload *offload, struct wb_prober *prober, bool has_run,
			  uint64_t now)
{
}
