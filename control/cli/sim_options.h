/* The flags of `sim` that say what its job meets: bad links, late starts and other traffic. */
#pragma once

#include "control/args/verb.h"
#include "control/sim/experiment.h"

/* Sets the experiment's `delay` and `options`. It must have its fabric. */
bool wb_option_conditions(struct wb_call *call, struct wb_experiment *experiment);
