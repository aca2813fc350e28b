/* The faults that only ordered placement shows. */
#pragma once

#include "control/fabric/fabric.h"
#include "finding.h"

/* The snapshots are from the two ends of the probe test, with their peers. */
void wb_check_peers(wb_findings *findings, const struct wb_fabric *fabric,
		    const struct wb_snapshot *before, const struct wb_snapshot *after);
