/*
 * FRR and SONiC put every SID under a locator of the same block. Each uN is one, and a block that
 * has no uN takes its first SID's first uSID.
 */
#pragma once

#include "router.h"

#define WB_FUNCTION_BITS 16

struct wb_locator {
	char name[WB_NAME_SIZE];
	struct wb_prefix prefix;
	uint32_t block, block_bits, node_bits;
};

typedef WB_LIST(struct wb_locator) wb_locators;

/* The caller frees the list. */
wb_locators wb_find_locators(const struct wb_description *node);
/* NULL, with a note, if the SID is too long for a locator or cannot be bound to its port. */
const struct wb_locator *wb_locator_of(const struct wb_router *router, const wb_locators *locators,
				       const struct wb_sid *sid);
