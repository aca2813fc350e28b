/*
 * A port of the tc placer, as a device. The kernel's programs carry its traffic on the interface,
 * and workers carry the rest through its punt tap.
 */
#pragma once

#include "dataplane/port/tap.h"
#include "programs.h"

struct wb_tc_hook {
	struct wb_tap punt_tap;
	const char *dir;
	int interface, punt_ifindex; /* their indexes */
	int attached;                /* the interface that has this process's filter, or 0 */
	unsigned load;               /* which of the programs' loads that is */
	bool is_nic;
	struct wb_tc_programs *programs; /* the NIC's port opens them; the others get them later */
};

/* Has these programs run on the port, if they do not yet. */
bool wb_tc_hook_attach(struct wb_tc_hook *hook, struct wb_tc_programs *programs,
		       struct wb_error *err);
