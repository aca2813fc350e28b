/* The forwarding function, chosen at run time for the processor. */
#pragma once

#include "dataplane/burst/burst.h"

/* The same function, compiled for different instruction sets. All give the same bytes. */
struct wb_variant {
	const char *name;
	wb_forward_fn *forward;
};

/* Those that this processor can run, fastest first, up to a {0}. The last has no fast path. */
const struct wb_variant *wb_variants(void);
