#include "netlink.h"

#include <errno.h>
#include <net/if.h>

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>

#define QUEUE_LENGTH 4096

struct request {
	_Alignas(struct nlmsghdr) char bytes[1024];
};

static struct nlmsghdr *begin(struct request *request, uint16_t type, uint16_t flags)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(memset(request, 0, sizeof(*request)));

	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	return message;
}

/* A socket belongs to the namespace in which it was made, so each request has its own. */
static bool send_request(const struct nlmsghdr *message)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	struct request answer;
	ssize_t length = socket && mnl_socket_sendto(socket, message, message->nlmsg_len) > 0
				 ? mnl_socket_recvfrom(socket, &answer, sizeof(answer))
				 : -1;
	bool done =
		length > 0 && mnl_cb_run(&answer, (size_t)length, 0, 0, NULL, NULL) != MNL_CB_ERROR;
	int error = errno;

	if (socket)
		mnl_socket_close(socket);
	errno = error;
	return done;
}

static uint8_t family_of(const struct wb_prefix *address)
{
	return address->family == WB_IPV6 ? AF_INET6 : AF_INET;
}

static void put_link(struct nlmsghdr *message, const char *interface, unsigned flags)
{
	*(struct ifinfomsg *)mnl_nlmsg_put_extra_header(message, sizeof(struct ifinfomsg)) =
		(struct ifinfomsg){.ifi_flags = flags, .ifi_change = flags};
	mnl_attr_put_strz(message, IFLA_IFNAME, interface);
}

bool wb_netlink_add_stub_veth(const char *interface, const char *peer)
{
	struct request request;
	struct nlmsghdr *message = begin(&request, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL);
	struct nlattr *info, *data, *far;

	put_link(message, interface, 0);
	info = mnl_attr_nest_start(message, IFLA_LINKINFO);
	mnl_attr_put_strz(message, IFLA_INFO_KIND, "veth");
	data = mnl_attr_nest_start(message, IFLA_INFO_DATA);
	far = mnl_attr_nest_start(message, VETH_INFO_PEER);
	put_link(message, peer, 0);
	mnl_attr_nest_end(message, far);
	mnl_attr_nest_end(message, data);
	mnl_attr_nest_end(message, info);
	return send_request(message) && wb_netlink_set_up(peer, 0);
}

bool wb_netlink_remove(const char *interface)
{
	struct request request;
	struct nlmsghdr *message = begin(&request, RTM_DELLINK, 0);

	put_link(message, interface, 0);
	return send_request(message);
}

bool wb_netlink_set_up(const char *interface, uint32_t mtu)
{
	struct request request;
	struct nlmsghdr *message = begin(&request, RTM_SETLINK, 0);

	put_link(message, interface, IFF_UP);
	if (mtu) {
		mnl_attr_put_u32(message, IFLA_MTU, mtu);
		mnl_attr_put_u32(message, IFLA_TXQLEN, QUEUE_LENGTH);
	}
	return send_request(message);
}

bool wb_netlink_address(const char *interface, const struct wb_prefix *address, bool add)
{
	struct request request;
	struct nlmsghdr *message = add ? begin(&request, RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE)
				       : begin(&request, RTM_DELADDR, 0);

	*(struct ifaddrmsg *)mnl_nlmsg_put_extra_header(message, sizeof(struct ifaddrmsg)) =
		(struct ifaddrmsg){family_of(address), (uint8_t)address->length, IFA_F_NODAD,
				   .ifa_index = if_nametoindex(interface)};
	mnl_attr_put(message, IFA_LOCAL, wb_family_bits(address->family) / 8, &address->ip);
	return send_request(message) || (!add && errno == EADDRNOTAVAIL);
}

bool wb_netlink_default_route(const char *interface, const struct wb_prefix *gateway)
{
	struct request request;
	struct nlmsghdr *message = begin(&request, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE);

	*(struct rtmsg *)mnl_nlmsg_put_extra_header(message, sizeof(struct rtmsg)) =
		(struct rtmsg){family_of(gateway), .rtm_table = RT_TABLE_MAIN,
			       .rtm_protocol = RTPROT_STATIC, .rtm_type = RTN_UNICAST,
			       .rtm_flags = gateway->family == WB_IPV4 ? RTNH_F_ONLINK : 0};
	mnl_attr_put(message, RTA_GATEWAY, wb_family_bits(gateway->family) / 8, &gateway->ip);
	mnl_attr_put_u32(message, RTA_OIF, if_nametoindex(interface));
	return send_request(message);
}
