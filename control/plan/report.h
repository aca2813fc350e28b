/* A plan and its loads, as text and as JSON. */
#pragma once

#include "pins.h"
#include "plan.h"

void wb_plan_print(const struct wb_fabric *fabric, const struct wb_training_job *job,
		   const struct wb_plan_loads *loads);
void wb_plan_print_json(const struct wb_fabric *fabric, const struct wb_training_job *job,
			const struct wb_plan_loads *loads);
/* On standard error, what writing the pins of `fabric_file` to `out` replaced or kept. */
void wb_pins_print_warnings(const struct wb_pins_outcome *outcome, const char *fabric_file,
			    const char *out);
