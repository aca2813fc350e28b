#include "hook.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <waybill/log.h>
#include <waybill/netns.h>

#include "dataplane/port/interface.h"
#include "tc.h"

#define PUNT_TAP_QUEUE 4096
#define OWN_NAMESPACE (-2) /* in place of the namespace to go back to */

/* A lab's interfaces are in its hosts. */
static int enter_namespace(const struct wb_tc_hook *hook, struct wb_error *err)
{
	struct wb_lab_device place;

	return wb_lab_device_parse(hook->punt_tap.device.name, &place)
		       ? wb_netns_visit(hook->dir, place.host, err)
		       : OWN_NAMESPACE;
}

static void leave_namespace(int home)
{
	if (home >= 0)
		wb_netns_return(home);
}

static enum wb_tc_program program_of(const struct wb_tc_hook *hook)
{
	return hook->is_nic ? WB_TC_ENCAP_PROGRAM : WB_TC_DECAP_PROGRAM;
}

static bool attach_here(struct wb_tc_hook *hook, struct wb_tc_programs *programs,
			struct wb_error *err)
{
	if (!wb_tc_attach(programs, WB_TC_INJECT_PROGRAM, hook->punt_ifindex, err) ||
	    !wb_tc_attach(programs, program_of(hook), hook->interface, err))
		return wb_fail(err, "%s: %s", hook->punt_tap.device.interface, err->text);
	hook->attached = hook->interface;
	hook->load = programs->loads;
	wb_tc_programs_hold(programs);
	wb_tc_programs_release(hook->programs);
	hook->programs = programs;
	return true;
}

bool wb_tc_hook_attach(struct wb_tc_hook *hook, struct wb_tc_programs *programs,
		       struct wb_error *err)
{
	int home;
	bool attached;

	if (hook->attached && hook->programs == programs && hook->load == programs->loads)
		return true;
	home = enter_namespace(hook, err);
	attached = home != -1 && attach_here(hook, programs, err);
	leave_namespace(home);
	return attached;
}

/* What the punt tap's queue had no room for. */
static uint64_t count_missed(const struct wb_tc_hook *hook)
{
	struct ifaddrs *all = NULL;
	char name[IF_NAMESIZE] = "";
	uint64_t missed = 0;

	if (if_indextoname((unsigned)hook->punt_ifindex, name))
		getifaddrs(&all);
	for (const struct ifaddrs *one = all; one; one = one->ifa_next)
		if (one->ifa_data && strcmp(one->ifa_name, name) == 0)
			missed = ((const struct rtnl_link_stats *)one->ifa_data)->tx_dropped;
	freeifaddrs(all);
	return missed;
}

static void refresh(struct wb_device *device)
{
	struct wb_tc_hook *hook = (struct wb_tc_hook *)device;
	struct wb_interface interface = {0};
	struct wb_error err;
	int home = enter_namespace(hook, &err);

	if (home != -1 && wb_interface_read(device->interface, &interface)) {
		device->mtu = interface.mtu;
		device->mac = interface.mac;
		device->missed = count_missed(hook);
		WB_WRITE(hook->interface, interface.index);
		/* A new interface may have taken the name. */
		if (hook->attached && hook->attached != interface.index &&
		    !attach_here(hook, hook->programs, &err))
			interface.enabled = false;
	}
	/* The programs pass packets to and from the NIC's interface without its link. */
	device->up = interface.enabled && (interface.has_carrier || hook->is_nic);
	leave_namespace(home);
}

static void close_hook(struct wb_device *device)
{
	struct wb_tc_hook *hook = (struct wb_tc_hook *)device;
	struct wb_error ignored;
	int home = enter_namespace(hook, &ignored);

	if (hook->attached && home != -1)
		wb_tc_detach(program_of(hook), hook->attached);
	leave_namespace(home);
	wb_tc_programs_release(hook->programs);
	if (hook->punt_tap.fd >= 0)
		close(hook->punt_tap.fd);
}

static bool open_punt_tap(struct wb_tc_hook *hook, struct wb_error *err)
{
	struct ifreq request = {.ifr_name = "waybill%d"};
	bool ready;
	int fd;

	hook->punt_tap.fd = wb_tap_attach(request.ifr_name, false, err);
	if (hook->punt_tap.fd < 0)
		return false;
	wb_netns_set("ipv6/conf", request.ifr_name, "disable_ipv6", "1");
	hook->punt_ifindex = (int)if_nametoindex(request.ifr_name);
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	request.ifr_qlen = PUNT_TAP_QUEUE;
	ready = ioctl(fd, SIOCSIFTXQLEN, &request) == 0;
	request.ifr_flags = IFF_UP | IFF_NOARP;
	ready = (ready && ioctl(fd, SIOCSIFFLAGS, &request) == 0) ||
		wb_fail(err, "cannot set %s up: %s", request.ifr_name, strerror(errno));
	close(fd);
	return ready;
}

/* The first worker probes, so it is the one to wake for frames and for events. */
static bool make_descriptor(struct wb_tc_hook *hook, struct wb_error *err)
{
	int fd = hook->punt_tap.device.fds[0] = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event readable = {EPOLLIN};

	return (epoll_ctl(fd, EPOLL_CTL_ADD, hook->punt_tap.fd, &readable) == 0 &&
		(!hook->is_nic ||
		 epoll_ctl(fd, EPOLL_CTL_ADD, hook->programs->events_fd, &readable) == 0)) ||
	       wb_fail(err, "cannot wait for the kernel's packets: %s", strerror(errno));
}

static bool open_here(struct wb_tc_hook *hook, struct wb_error *err)
{
	const char *name = hook->punt_tap.device.interface;

	hook->interface = (int)if_nametoindex(name);
	if (!hook->interface)
		return wb_fail(err, "there is no interface %s; `ip link` lists them", name);
	if (hook->is_nic && !(hook->programs = wb_tc_programs_open(hook->interface, err)))
		return false;
	if (hook->is_nic && hook->programs->adopted)
		wb_log("adopting the tc placer that is attached to %s", name);
	return open_punt_tap(hook, err) && make_descriptor(hook, err);
}

struct wb_device *wb_tc_open(const struct wb_device_request *request, struct wb_error *err)
{
	static const struct wb_device_ops ops = {wb_tap_receive, wb_tap_send, refresh, close_hook};
	struct wb_device *device = wb_device_new(sizeof(struct wb_tc_hook), &ops, request->port);
	struct wb_tc_hook *hook = (struct wb_tc_hook *)device;
	struct wb_lab_device place;
	int home;
	bool opened;

	snprintf(device->interface, sizeof(device->interface), "%.15s",
		 wb_lab_device_parse(device->name, &place) ? place.interface : device->name);
	hook->dir = request->dir;
	hook->is_nic = request->port->role == WB_ROLE_NIC;
	hook->punt_tap.fd = -1;
	home = enter_namespace(hook, err);
	opened = home != -1 && open_here(hook, err);
	leave_namespace(home);
	if (!opened)
		wb_device_close(device);
	return opened ? device : NULL;
}

void wb_tc_evict(int interface)
{
	wb_tc_detach(WB_TC_ENCAP_PROGRAM, interface);
	wb_tc_detach(WB_TC_DECAP_PROGRAM, interface);
}
