/* What the verbs that take --etcd share. */
#pragma once

#include "control/args/etcd_options.h"
#include "control/fleet/status.h"

#define WB_FLEET_OPTIONS                                                           \
	WB_ETCD_OPTIONS("act on the whole fleet, through these members of etcd"),  \
	{                                                                          \
		"wait", "TIME", "with --etcd, how long nodes have to answer (30s)" \
	}

/* Runs a verb that has `with_fleet`: that with --etcd, and otherwise its `run`. */
enum wb_status wb_call_run_anywhere(struct wb_call *call);

/* Says on standard error that the nodes, if there are any, `did` something. */
void wb_warn_of_nodes(const json_t *names, const char *did);
/*
 * Says how a change (fleet/rollout.h) stands, and frees it. WB_NO if a node that may be
 * forwarding does not have it.
 */
enum wb_status wb_report_rollout(struct wb_call *call, json_t *result);
