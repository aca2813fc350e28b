/* For `replay --assign`: gives a capture's addresses to the hosts of a fabric that lacks them. */
#pragma once

#include "fabric.h"

#define WB_MAX_ASSIGNED 4096

struct wb_assignment {
	struct wb_prefix address;
	struct wb_text host;
};

struct wb_assigner {
	uint32_t cursor; /* of the round robin over the hosts */
	WB_LIST(struct wb_assignment) assigned;
};

/*
 * Adds the address to a host, by round robin over the leaves. If `peer`, the other end of its
 * traffic, has an owner, the host is of that owner's tenant and, if the fabric allows, on another
 * leaf. False if the address can never be a host's, or past the limits.
 */
bool wb_assign(struct wb_assigner *assigner, struct wb_fabric *fabric,
	       const struct wb_prefix *address, const struct wb_prefix *peer, uint32_t *host);
