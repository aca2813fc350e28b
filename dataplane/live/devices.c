#include "devices.h"

#include <net/if.h>
#include <sys/epoll.h>

#include "dataplane/tc/tc.h"

void wb_devices_refresh(struct wb_devices *devices, size_t number)
{
	struct wb_device *device = devices->open.at[number];

	device->ops->refresh(device);
	for (unsigned i = 0; device->unwatched && i < devices->workers; i++)
		if (device->fds[i] >= 0)
			epoll_ctl(devices->epolls[i], EPOLL_CTL_ADD, device->fds[i],
				  &(struct epoll_event){EPOLLIN, {.u64 = number}});
	device->unwatched = false;
}

static struct wb_device *open_device(const struct wb_device_request *request, struct wb_error *err)
{
	enum wb_device_kind kind = wb_device_kind(request->port);
	wb_device_opener *open = request->port->tc             ? wb_tc_open
				 : kind == WB_DEVICE_INTERFACE ? wb_packet_open
				 : kind == WB_DEVICE_TAP       ? wb_tap_open
							       : wb_ethdev_open;

	if (!wb_device_check(request->port, err))
		return NULL;
	if (!request->port->tc && if_nametoindex(request->port->device))
		wb_tc_evict((int)if_nametoindex(request->port->device));
	return open(request, err);
}

int wb_devices_get(struct wb_devices *devices, const struct wb_port *port, struct wb_error *err)
{
	size_t number = devices->open.count;
	struct wb_device *device;

	for (size_t i = devices->open.count; i-- > 0;) {
		device = devices->open.at[i];
		if (!device) {
			number = i;
		} else if (strcmp(device->name, port->device) == 0 &&
			   (device->driver == wb_driver_of(port) ||
			    !(port->tc || wb_driver_is_tc(device->driver)))) {
			wb_devices_refresh(devices, i);
			if (device->driver == wb_driver_of(port))
				return (int)i;
			wb_fail(err,
				"%s is open with another driver; restart the node to change 'xdp'",
				port->device);
			return -1;
		}
	}
	device = open_device(
		&(struct wb_device_request){port, devices->workers, (unsigned)number, devices->dir},
		err);
	if (!device)
		return -1;
	if (number == devices->open.count)
		*WB_APPEND(devices->open) = NULL;
	devices->open.at[number] = device;
	wb_devices_refresh(devices, number);
	return (int)number;
}

void wb_devices_close(struct wb_devices *devices, size_t number)
{
	if (devices->open.at[number])
		wb_device_close(devices->open.at[number]);
	devices->open.at[number] = NULL;
}
