/* Finds configuration drift among the nodes of one machine. */
#pragma once

#include "finding.h"

/* Reports those whose fabric file is not the most common one, and those that lack a drain. */
void wb_check_drift(wb_findings *findings, const wb_instances *instances);
