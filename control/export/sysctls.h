/*
 * The kernel settings under which Linux forwards as the node would, and its other interfaces go on
 * as they were. Each is a shell command of one line, written after `lead`.
 */
#pragma once

#include "router.h"

bool wb_router_needs_vrf(const struct wb_router *router);
bool wb_router_has_multipath(const struct wb_router *router);
/*
 * Linux passes over a route whose ports are all down, and may then take the management network's
 * default route. True if the prefix needs a floating static route, of a worse metric, that rejects
 * its traffic. A prefix inside a block needs none, since the block has such a route.
 */
bool wb_needs_floating_reject(const struct wb_router *router, const struct wb_prefix *prefix);

/* For the whole machine. These come first. */
void wb_put_sysctls(const struct wb_router *router, const char *lead, FILE *out);
/* For one of the node's own interfaces, once it exists. */
void wb_put_interface_sysctls(const char *name, bool faces_nic, const char *lead, FILE *out);
