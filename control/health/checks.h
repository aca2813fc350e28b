/* The faults that no loop shows: of a node's process, ports, drops, destinations and file. */
#pragma once

#include "control/instance/snapshot.h"

/*
 * Appends findings (finding.h) about one instance. `before` is its snapshot from the start of the
 * survey, at `began`, and may be empty. A finding with "unless" is a symptom, which one about any
 * link or switch of that list accounts for.
 */
void wb_check_instance(json_t *findings, const struct wb_instance *instance,
		       const struct wb_fabric *fabric, const struct wb_snapshot *before,
		       uint64_t began);
/* Names those that run another fabric file than most of them do. */
void wb_check_files(json_t *findings, const wb_instances *instances);

/* Findings that a fleet's reports give as well. `status` is a dataplane's (instance/liveness.h). */
json_t *wb_find_dataplane_down(json_t *findings, const char *node, const char *status);
json_t *wb_find_other_file(json_t *findings, const char *node, const char *digest);
