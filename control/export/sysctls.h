/*
 * The kernel settings under which Linux forwards as the node would, and its other interfaces go on
 * as they were. Each is a shell command of one line, written after `lead`.
 */
#pragma once

#include "site.h"

bool wb_site_needs_vrf(const struct wb_site *site);
bool wb_site_has_multipath(const struct wb_site *site);
/*
 * Linux passes over a route whose ports are all down, and may then take the management network's
 * default route. True if the prefix needs an unreachable route behind it; a block has its own.
 */
bool wb_needs_backstop(const struct wb_site *site, const struct wb_prefix *prefix);

/* For the whole machine. These come first. */
void wb_put_sysctls(const struct wb_site *site, const char *lead, FILE *out);
/* For one of the node's own interfaces, once it exists. */
void wb_put_interface_sysctls(const char *name, bool faces_nic, const char *lead, FILE *out);
