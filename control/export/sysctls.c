#include "sysctls.h"

#include "quote.h"

/* Turning forwarding on deletes the default routes of interfaces whose accept_ra is not 2. */
static const char keep_router_advertisements[] =
	"for conf in /proc/sys/net/ipv6/conf/*; do conf=${conf#/proc/sys/}; "
	"if [ \"$(sysctl -n \"$conf/accept_ra\")$(sysctl -n \"$conf/forwarding\")\" = 10 ]; then "
	"sysctl -qw \"$conf/accept_ra=2\"; fi; done";

/* An interface has the greater of its own rp_filter and that of `all`. */
static const char move_rp_filter_to_interfaces[] =
	"all=$(sysctl -n net.ipv4.conf.all.rp_filter); "
	"for conf in /proc/sys/net/ipv4/conf/*; do conf=${conf#/proc/sys/}; "
	"own=$(sysctl -n \"$conf/rp_filter\"); if [ \"${own:-0}\" -lt \"${all:-0}\" ]; then "
	"sysctl -qw \"$conf/rp_filter=$all\"; fi; done";

bool wb_router_needs_vrf(const struct wb_router *router)
{
	WB_EACH(sid, router->node->sids)
		if (wb_action_families(sid->action) >> WB_IPV4)
			return true;
	return false;
}

bool wb_router_has_multipath(const struct wb_router *router)
{
	WB_EACH(route, router->node->routes)
		if (route->group.ports.count)
			return true;
	return router->node->policies.count;
}

static bool has_ipv4(const struct wb_description *node)
{
	bool ipv4 = false;

	WB_EACH(sid, node->sids)
		ipv4 |= sid->action == WB_UDX4 || wb_action_families(sid->action) >> WB_IPV4;
	WB_EACH(route, node->routes)
		ipv4 |= route->prefix.family == WB_IPV4;
	WB_EACH(policy, node->policies)
		ipv4 |= policy->prefix.family == WB_IPV4;
	WB_EACH(prefix, node->prefixes)
		ipv4 |= prefix->family == WB_IPV4;
	return ipv4;
}

bool wb_needs_floating_reject(const struct wb_router *router, const struct wb_prefix *prefix)
{
	WB_EACH(block, router->node->blocks)
		if (prefix->length > block->length && wb_prefix_overlaps(block, prefix))
			return false;
	return prefix->length > 0;
}

void wb_put_sysctls(const struct wb_router *router, const char *lead, FILE *out)
{
	fprintf(out, "%s%s\n", lead, keep_router_advertisements);
	fprintf(out,
		"%ssysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.all.seg6_enabled=1 "
		"net.ipv6.conf.all.ignore_routes_with_linkdown=1 net.ipv6.conf.lo.disable_ipv6=0\n",
		lead);
	if (has_ipv4(router->node))
		fprintf(out,
			"%s%s\n%ssysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.all.rp_filter=0 "
			"net.ipv4.conf.all.ignore_routes_with_linkdown=1\n",
			lead, move_rp_filter_to_interfaces, lead);
	if (wb_router_has_multipath(router))
		fprintf(out,
			"%ssysctl -qw net.ipv6.fib_multipath_hash_policy=1 "
			"net.ipv4.fib_multipath_hash_policy=1\n",
			lead);
}

/*
 * Keys with slashes, since a name may have dots. Even a loose rp_filter drops what comes over an
 * unnumbered link that is not the way back, as decapsulated IPv4 does.
 */
void wb_put_interface_sysctls(const char *name, bool faces_nic, const char *lead, FILE *out)
{
	const struct wb_text word = wb_shell_word(name);

	fprintf(out, "%ssysctl -qw net/ipv6/conf/%s/accept_ra=0 net/ipv6/conf/%s/disable_ipv6=0",
		lead, word.s, word.s);
	if (!faces_nic)
		fprintf(out, " net/ipv4/conf/%s/rp_filter=0", word.s);
	fputc('\n', out);
}
