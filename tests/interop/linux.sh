# shellcheck shell=bash
# Linux's own SRv6 on our paths. The router is a namespace of guest b, set up by agent.sh.
#
#   guest a, eth1 -- left ------ core ------ right -- eth2, guest b
#   2001:db8:1:1::1  uN 200      uN 100      uN 300   2001:db8:1:2::1
#   10.1.1.1                      |                   10.1.2.1
#                            Linux router ----------- lan, guest b
#                    uN 500, uA e005, uDT46 e046      2001:db8:1:3::1, 10.1.3.1

build_linux() {
	local node
	cable left up0 core to-left && cable right up0 core to-right &&
		plug a-eth1 left to-nic && plug b-eth1 core to-linux && plug b-eth2 right to-nic ||
		return
	for node in left core right; do
		start "$node" "$node.yaml"
	done
	on a host eth1 2001:db8:1:1 10.1.1 2001:db8:1::/48 10.1.0.0/16 &&
		on a soft_roce eth1 &&
		on b srv6_router &&
		on b host lan 2001:db8:1:3 10.1.3 2001:db8:1:1::/64 10.1.1.0/24 &&
		on b soft_roce lan &&
		on b host eth2 2001:db8:1:2 10.1.2 2001:db8:1::/48 10.1.0.0/16 &&
		on b soft_roce eth2 &&
		await_nodes
}

# linux_counted USID PACKETS: whether the router's SID has taken that many, with no error.
linux_counted() {
	local route
	route=$(on b ip -n router -6 -s route show "fcbb:bb00:$1::/48")
	echo "$route"
	[[ $route =~ packets\ ([0-9]+).*errors\ 0 ]] && ((BASH_REMATCH[1] >= $2))
}

# linux_family ROLE NAME CLIENT SERVER
linux_family() {
	check "Linux as $1, $2: ibv_rc_pingpong" pingpong "$3" "$4" 4096 &&
		check "Linux as $1, $2: ib_write_bw" write_bw "$3" "$4" 4096
}

# Each family's ib_write_bw sends 200 packets on each queue pair, and its pingpong 150 each way.
test_head_and_tail() {
	# shellcheck disable=SC2034 # for exchange
	local meeting_point=10.1.3.1
	linux_family "head end and tail" IPv6 2001:db8:1:1::1 2001:db8:1:3::1 &&
		linux_family "head end and tail" IPv4 10.1.1.1 10.1.3.1 || return
	check "  our paths to it had an SRH and none" took_paths left 10.1.3.1 2 /run/client
	check "  its End.DT46 decapsulated our packets" linux_counted e046 1900
	check "  our uDT46 decapsulated its packets" shows sids \
		'any(.sids[]; .node == "left" and .action == "uDT46" and .packets >= 300)'
}

test_transit() {
	# shellcheck disable=SC2034 # for exchange
	local meeting_point=10.1.2.1
	# Without its longer routes on `lan`, guest b answers through `right`.
	check "guest b leaves the router's LAN" on b ip link set lan down &&
		linux_family transit IPv6 2001:db8:1:1::1 2001:db8:1:2::1 || return
	check "  by uN, by uA and with an SRH" took_paths left 2001:db8:1:2::1 3 /run/client
	linux_family transit IPv4 10.1.1.1 10.1.2.1 || return
	check "  by uN, by uA and with an SRH" took_paths left 10.1.2.1 3 /run/client
	check "  its End.X forwarded our packets" linux_counted e005 400
}

test_linux() {
	if check "three nodes start, and find Linux by neighbour discovery" build_linux; then
		test_head_and_tail
		test_transit
	fi
	check "the three nodes dropped nothing" nothing_was_dropped
	check "they end cleanly on SIGTERM" stop_nodes
}
