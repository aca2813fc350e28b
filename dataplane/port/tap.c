#include "tap.h"

#include <poll.h>
#include <unistd.h>

#include <waybill/netns.h>

#include "kernel_frame.h"

#define READS 32 /* before the worker's other ports get a turn */

void wb_tap_receive(struct wb_device *device, unsigned queue, struct wb_receiver *receiver)
{
	for (int i = 0; i < READS; i++) {
		ssize_t length =
			read(((struct wb_tap *)device)->fd, receiver->scratch, WB_SCRATCH_BYTES);

		if (length <= 0)
			break;
		wb_kernel_receive(receiver,
				  &(struct wb_kernel_frame){receiver->scratch, (unsigned)length});
	}
}

unsigned wb_tap_send(struct wb_device *device, unsigned queue, struct rte_mbuf **packets,
		     unsigned count)
{
	struct iovec parts[WB_KERNEL_SEGMENTS];
	unsigned sent = 0;

	while (sent < count && writev(((struct wb_tap *)device)->fd, parts,
				      (int)wb_kernel_gather(packets[sent], parts)) > 0)
		sent++;
	rte_pktmbuf_free_bulk(packets, sent);
	return sent;
}

/* The interface is in another namespace, but its descriptor is writable only while it is up. */
static void refresh(struct wb_device *device)
{
	struct pollfd tap = {((struct wb_tap *)device)->fd, POLLOUT};

	device->up = poll(&tap, 1, 0) < 0 || tap.revents & POLLOUT;
	device->mtu = WB_MAX_MTU;
}

struct wb_device *wb_tap_open(const struct wb_device_request *request, struct wb_error *err)
{
	static const struct wb_device_ops ops = {wb_tap_receive, wb_tap_send, refresh};
	struct wb_lab_device place;
	struct wb_tap *tap;
	int home, fd;

	wb_lab_device_parse(request->port->device, &place);
	home = wb_netns_visit(request->dir, place.host, err);

	if (home < 0)
		return NULL;
	fd = wb_tap_attach(place.interface, true, err);
	wb_netns_return(home);
	if (fd < 0)
		return NULL;
	tap = (struct wb_tap *)wb_device_new(sizeof(*tap), &ops, request->port);
	tap->fd = tap->device.fds[request->number % request->workers] = fd;
	return &tap->device;
}
