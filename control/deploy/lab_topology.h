/* The nodes of a lab: every switch of a fabric, and the chosen hosts, whose devices are taps. */
#pragma once

#include "control/fabric/fabric.h"
#include "control/table/description.h"

typedef WB_LIST(struct wb_description) wb_descriptions;

/*
 * `hosts` and `placer` are the values of those flags, or empty. It removes the fabric's device
 * rules, which are for real machines. On failure it adds no nodes.
 */
bool wb_lab_describe(wb_descriptions *nodes, struct wb_fabric *fabric, const char *hosts,
		     const char *placer, struct wb_error *err);
