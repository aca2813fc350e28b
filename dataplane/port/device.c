#include "device.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include <rte_pci.h>

#include <waybill/memory.h>
#include <waybill/netns.h>

#include "interface.h"

static bool parse_pci(const char *device, char name[PCI_PRI_STR_SIZE])
{
	struct rte_pci_addr address;
	char text[32];

	snprintf(text, sizeof(text), "%.*s", (int)strcspn(device, ","), device);
	if (!strchr(text, ':') || rte_pci_addr_parse(text, &address) != 0)
		return false;
	rte_pci_device_name(&address, name, PCI_PRI_STR_SIZE);
	return true;
}

enum wb_device_kind wb_device_kind(const struct wb_port *port)
{
	char name[PCI_PRI_STR_SIZE];
	struct wb_interface interface;

	if (strncmp(port->device, WB_TAP_PREFIX, strlen(WB_TAP_PREFIX)) == 0)
		return WB_DEVICE_TAP;
	if (parse_pci(port->device, name))
		return WB_DEVICE_PCI;
	if (strchr(port->device, ',') ||
	    (strncmp(port->device, "net_", 4) == 0 && !wb_interface_read(port->device, &interface)))
		return WB_DEVICE_VDEV;
	return port->xdp ? WB_DEVICE_XDP : WB_DEVICE_INTERFACE;
}

static bool check_pci(const char *device, struct wb_error *err)
{
	static const char *const usable[] = {"vfio-pci", "igb_uio", "uio_pci_generic", "mlx5_core",
					     "mlx4_core"};
	char name[PCI_PRI_STR_SIZE], path[64], driver[PATH_MAX] = "";

	parse_pci(device, name);
	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s", name);
	if (access(path, F_OK) != 0)
		return wb_fail(err,
			       "there is no PCI device %s; `dpdk-devbind.py --status` lists them",
			       name);
	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/driver", name);
	for (size_t i = 0; readlink(path, driver, sizeof(driver) - 1) > 0 && i < WB_COUNT(usable);
	     i++)
		if (strcmp(basename(driver), usable[i]) == 0)
			return true;
	return wb_fail(
		err, "DPDK cannot drive %s as it is bound; run: dpdk-devbind.py --bind vfio-pci %s",
		name, name);
}

static bool check_interface(const struct wb_port *port, struct wb_error *err)
{
	struct wb_interface interface;

	if (!wb_interface_read(port->device, &interface))
		return wb_fail(err, "there is no interface %s; `ip link` lists them", port->device);
	if (!interface.is_ethernet)
		return wb_fail(err, "%s is not an Ethernet interface; use one that is",
			       port->device);
	if (!interface.enabled)
		return wb_fail(err, "%s is down; run: ip link set %s up", port->device,
			       port->device);
	if (port->xdp && interface.mtu > WB_XDP_MAX_MTU)
		return wb_fail(err,
			       "AF_XDP carries an MTU of %d at most; drop 'xdp', or run: ip link "
			       "set %s mtu %d",
			       WB_XDP_MAX_MTU, port->device, WB_XDP_MAX_MTU);
	/* The kernel can undo its own merging of frames, but not a NIC's. */
	if (interface.merges_in_hardware)
		return wb_fail(err,
			       "%s merges the frames that it receives; run: ethtool -K %s lro off",
			       port->device, port->device);
	return true;
}

static bool check_for_tc(const struct wb_port *port, struct wb_error *err)
{
	struct wb_interface interface;

	if (wb_device_kind(port) != WB_DEVICE_INTERFACE || port->vlan)
		return wb_fail(err,
			       "the tc placer takes kernel interfaces, without 'xdp' or 'vlan'; "
			       "for a VLAN, name its interface");
	if (!wb_interface_read(port->device, &interface) && port->role == WB_ROLE_NIC)
		return wb_fail(err,
			       "there is no interface %s for the host to send through; make one "
			       "with: ip link add %s up type veth",
			       port->device, port->device);
	if (!check_interface(port, err))
		return false;
	/* Promiscuous mode that this process had asked for would end with it. */
	if (port->role == WB_ROLE_NIC || wb_mac_is_zero(port->mac) || interface.is_veth ||
	    interface.promiscuous || memcmp(&port->mac, &interface.mac, sizeof(port->mac)) == 0)
		return true;
	return wb_fail(err,
		       "%s does not take frames for the port's MAC address; set 'mac', or run: ip "
		       "link set %s address %s",
		       port->device, port->device, wb_mac_text(port->mac).s);
}

bool wb_device_check(const struct wb_port *port, struct wb_error *err)
{
	if (port->tc && wb_device_kind(port) != WB_DEVICE_TAP)
		return check_for_tc(port, err);
	switch (wb_device_kind(port)) {
	case WB_DEVICE_PCI:
		return check_pci(port->device, err);
	case WB_DEVICE_INTERFACE:
	case WB_DEVICE_XDP:
		return check_interface(port, err);
	default:
		return true;
	}
}

uint32_t wb_device_mtu_for(const struct wb_device *device, const struct wb_port *port,
			   struct wb_error *err)
{
	uint32_t needed = port->fit_mtu ? WB_MIN_MTU : port->mtu;

	if (device->mtu >= needed)
		return RTE_MIN(device->mtu, port->mtu);
	if (device->interface[0])
		wb_fail(err,
			"it needs an MTU of %u, and %s has %u; lower 'mtu', or run: ip link set %s "
			"mtu %u",
			needed, device->interface, device->mtu, device->interface, needed);
	else
		wb_fail(err,
			"it needs an MTU of %u, and %s was opened for %u; restart the node to "
			"raise that",
			needed, device->name, device->mtu);
	return 0;
}

struct wb_device *wb_device_new(size_t size, const struct wb_device_ops *ops,
				const struct wb_port *port)
{
	struct wb_device *device = wb_alloc(1, size);

	device->ops = ops;
	device->unwatched = true;
	device->driver = wb_driver_of(port);
	memcpy(device->name, port->device, sizeof(device->name));
	memset(device->fds, -1, sizeof(device->fds));
	return device;
}

void wb_device_close(struct wb_device *device)
{
	if (device->ops->close)
		device->ops->close(device);
	for (unsigned i = 0; i < WB_MAX_WORKERS; i++)
		if (device->fds[i] >= 0)
			close(device->fds[i]);
	free(device);
}
