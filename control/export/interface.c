#include "interface.h"

#include <waybill/intern.h>

static bool can_name_interface(const char *name)
{
	/* Names that mean something else to the kernel, to FRR or to the linux format. */
	static const char *const reserved[] = {".",   "..",       "all",       "default",
					       "lo",  "Null0",    "blackhole", "reject",
					       "sr0", WB_MAIN_VRF};

	for (size_t i = 0; i < WB_COUNT(reserved); i++)
		if (strcmp(name, reserved[i]) == 0)
			return false;
	/* To the kernel, byte 0xa0 is a space and % a pattern. To FRR and SONiC, | and , divide. */
	return name[0] && strlen(name) < IF_NAMESIZE && !strpbrk(name, " /:%|,\xa0");
}

static bool has_kernel_device(const struct wb_port *port)
{
	return wb_port_is_plugged(port) && strncmp(port->device, "net_", 4) != 0 &&
	       can_name_interface(port->device);
}

/* No port's name starts with an underscore, so without devices nothing can clash. */
struct wb_interface_names wb_interface_names(const struct wb_port *port, uint32_t index, bool clash)
{
	const char *name = !clash && has_kernel_device(port) ? port->device : port->name;
	struct wb_interface_names names = {0};

	if (can_name_interface(name))
		memcpy(names.physical, name, strlen(name));
	else
		snprintf(names.physical, IF_NAMESIZE, "_port%u", index);
	if (!port->vlan)
		memcpy(names.routed, names.physical, IF_NAMESIZE);
	else if (clash || snprintf(names.routed, IF_NAMESIZE, "%s.%u", names.physical,
				   port->vlan) >= IF_NAMESIZE)
		snprintf(names.routed, IF_NAMESIZE, "_vlan%u", index);
	return names;
}

bool wb_interfaces_clash(const struct wb_port *ports, size_t count)
{
	struct wb_intern taken = {0};
	size_t wanted = count;
	bool clash;

	for (uint32_t i = 0; i < count; i++) {
		struct wb_interface_names names = wb_interface_names(&ports[i], i, false);

		wb_intern(&taken, names.physical, strlen(names.physical), i);
		wb_intern(&taken, names.routed, strlen(names.routed), i);
		wanted += ports[i].vlan != 0;
	}
	clash = taken.count < wanted;
	wb_intern_free(&taken);
	return clash;
}

void wb_note_renaming(struct wb_notes *notes, const char *node, const struct wb_port *port,
		      const struct wb_interface_names *names)
{
	const char *wanted = port->device[0] ? port->device : port->name;
	char *subject;

	if (!wb_port_is_plugged(port) || strcmp(wanted, names->physical) == 0)
		return;
	subject = wb_format("'%s' of %s is %s", wanted, node, names->physical);
	wb_note(notes, subject,
		"renamed, since the name cannot be a Linux interface's, or two of the node's ports "
		"share one; set 'device' to choose another");
	free(subject);
}
