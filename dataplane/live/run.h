/* A live dataplane's start and end. */
#pragma once

#include "live.h"

/* Forwards until a signal asks it to stop. */
bool wb_live_run(const struct wb_live_options *options, struct wb_error *err);
