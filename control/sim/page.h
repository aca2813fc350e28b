/* An experiment's results as one web page: HTML and SVG, with no script and no other file. */
#pragma once

#include "experiment.h"

bool wb_sim_write_page(const char *path, const struct wb_experiment *experiment,
		       struct wb_error *err);
