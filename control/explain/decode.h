/* What each uSID of an address means, to a fabric or to one node. */
#pragma once

#include <waybill/schema.h>

#include "control/config/config.h"

struct wb_decoded_usid {
	struct wb_text usid;
	bool known;
	char *meaning;
};

struct wb_decoded {
	struct wb_text block; /* empty if the address is in none */
	WB_LIST(struct wb_decoded_usid) usids;
};

extern const struct wb_schema wb_decoded_schema;

/* The block that holds the address; or, if none does, the configuration's first. */
const struct wb_prefix *wb_nearest_block(const struct wb_config *config,
					 const struct wb_prefix *address);
/* Free the result by its schema. */
struct wb_decoded wb_decode(const struct wb_config *config, const struct wb_prefix *address);
/* Whether it has uSIDs, and each of them has a meaning. */
bool wb_decoded_is_path(const struct wb_decoded *decoded);
void wb_decoded_print(const struct wb_decoded *decoded);
