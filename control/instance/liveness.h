/*
 * Whether a dataplane is doing its work. A process that is stopped, or has a worker stuck in a
 * driver, still holds its lock, so this goes by the heartbeats in its state segment.
 */
#pragma once

#include <waybill/clock.h>

#include "instance.h"

#define WB_WORKER_TIMEOUT (3 * WB_SECOND)
#define WB_MAIN_TIMEOUT (10 * WB_SECOND) /* a large table keeps that thread for a while */

struct wb_liveness {
	enum wb_dataplane_status {
		WB_FORWARDING,
		WB_STARTING,
		WB_FROZEN,
		WB_STOPPED, /* on request, or it has never run */
		WB_DIED,
	} status;
	char why[96]; /* of a frozen one */
};

/* From the heartbeats so far, without waiting. */
struct wb_liveness wb_liveness_of(const struct wb_instance *instance);
/* Waits for a new heartbeat from every worker, for WB_WORKER_TIMEOUT at most. */
struct wb_liveness wb_liveness_check(const struct wb_instance *instance);
const char *wb_dataplane_status_name(enum wb_dataplane_status status);

/* Like wb_role_ask(), but gives up after `patience`, or once the dataplane reads as frozen. */
json_t *wb_dataplane_ask(const struct wb_instance *instance, json_t *request, uint64_t patience,
			 struct wb_error *err);

/* Adds those whose dataplane died and whose daemon has gone too, which no other list has. */
void wb_instances_add_dead(wb_instances *instances);
