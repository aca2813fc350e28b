#pragma once

#include "control/deploy/client.h"

/* One line on standard error, which names the instance. */
wb_warn_fn wb_print_warning;
