/*
 * What a port is called on a Linux machine. Every format asks here, so they agree. It is the port's
 * device if that can be an interface's name, otherwise the port's own name, and failing that
 * _port<index>. If two of a node's ports would come out the same, no device of that node counts.
 */
#pragma once

#include <net/if.h>

#include <waybill/image.h>

#include "notes.h"

/* End.DT4 and End.DT46 can look only in a VRF's table, so this VRF is bound to the main table. */
#define WB_MAIN_VRF "waybill-main"

struct wb_interface_names {
	char physical[IF_NAMESIZE];
	char routed[IF_NAMESIZE]; /* the same, unless it is a VLAN on the other */
};

static inline bool wb_port_is_plugged(const struct wb_port *port)
{
	return !wb_port_is_unplugged(port);
}

/* Of all the ports of one node, in their order. */
bool wb_interfaces_clash(const struct wb_port *ports, size_t count);
struct wb_interface_names wb_interface_names(const struct wb_port *port, uint32_t index,
					     bool clash);
/* Adds a note if the interface is not called what the file says. */
void wb_note_renaming(struct wb_notes *notes, const char *node, const struct wb_port *port,
		      const struct wb_interface_names *names);
