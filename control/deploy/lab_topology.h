/* The nodes of a lab: every switch of a fabric, and the chosen hosts, whose devices are taps. */
#pragma once

#include "deployment.h"

/* Fills an empty deployment. It removes the fabric's device rules, which are for real machines. */
bool wb_lab_describe(struct wb_deployment *deployment, struct wb_fabric *fabric,
		     const struct wb_deploy_options *options, struct wb_error *err);
