/* What the verbs that take --etcd share. */
#pragma once

#include "control/args/etcd_options.h"
#include "control/fleet/status.h"

#define WB_FLEET_OPTIONS                                                           \
	WB_ETCD_OPTIONS("act on the whole fleet, through these members of etcd"),  \
	{                                                                          \
		"wait", "TIME", "with --etcd, how long nodes have to answer (30s)" \
	}

/* Calls a verb's `with_fleet` if --etcd is given, and otherwise its `run`. */
enum wb_status wb_call_run_anywhere(struct wb_call *call);

/* Says on standard error that the nodes, if there are any, `did` something. */
void wb_warn_of_nodes(const wb_strings *names, const char *did);
/*
 * Warns of the nodes that lack a change, and without --json prints a summary. WB_NO if one of them
 * may be forwarding.
 */
enum wb_status wb_report_rollout(const struct wb_call *call, const struct wb_fleet_status *status);
