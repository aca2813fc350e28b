/* Finds the faults that loops do not show: of a node's process, table, ports, drops and paths. */
#pragma once

#include "finding.h"

/* `before` is the instance's snapshot from the start of the probe test, at `began`, or is empty. */
void wb_check_instance(wb_findings *findings, const struct wb_instance *instance,
		       const struct wb_fabric *fabric, const struct wb_snapshot *before,
		       uint64_t began);
