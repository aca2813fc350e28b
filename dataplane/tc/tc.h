/*
 * The tc placer, as the rest of the dataplane sees it. A node whose ports have `tc` set runs as
 * any other, with the same prober, but sees only the packets that the kernel leaves to it. Its
 * offload keeps the kernel's copy of its table and path health, and brings back counts and events.
 */
#pragma once

#include "dataplane/port/device.h"
#include "dataplane/probe/prober.h"

struct wb_tc_offload;

wb_device_opener wb_tc_open;
/* Removes what a tc placer that was killed has left on an interface. */
void wb_tc_evict(int interface);

/*
 * Main thread. `devices` has one for each port, or NULL. On success the kernel forwards by the
 * node's table, and by no earlier one.
 */
struct wb_tc_offload *wb_tc_offload_new(struct wb_node *node, struct wb_device *const *devices,
					struct wb_health *health, struct wb_error *err);
void wb_tc_offload_free(struct wb_tc_offload *offload);
/* Main thread. Adds what the kernel has counted since the last call to that writer's counters. */
void wb_tc_offload_collect(struct wb_tc_offload *offload, unsigned writer);
/* Main thread. The queue pair in the kernel's flow table; all NULL if it is not this placer's. */
struct wb_flow_slot wb_tc_offload_flow(const struct wb_tc_offload *offload,
				       const struct wb_flow_record *record);

/* The prober's worker, before and after the prober's turn. */
void wb_tc_offload_take_events(struct wb_tc_offload *offload, struct wb_prober *prober,
			       struct wb_worker *worker);
void wb_tc_offload_update(struct wb_tc_offload *offload, struct wb_prober *prober, bool has_run,
			  uint64_t now);
