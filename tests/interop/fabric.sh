# shellcheck shell=bash
# Verbs programs across conf/inline.yaml in `qp` placement, with a process for each of its ten nodes.
#
#                        +-- p0-leaf0 == p0-spine0, p0-spine1 == p0-leaf1 --+
#   guest a, eth0 -- h0 -+                                                  +- h1 -- VLAN 100, guest b
#                        +-- p1-leaf0 == p1-spine0, p1-spine1 == p1-leaf1 --+

cable_fabric() {
	local plane leaf spine
	for plane in p0 p1; do
		for leaf in 0 1; do
			cable "h$leaf" "to-$plane" "$plane-leaf$leaf" swp0 || return
			for spine in 0 1; do
				cable "$plane-leaf$leaf" "swp$((spine + 1))" \
					"$plane-spine$spine" "swp$leaf" || return
			done
		done
	done
	plug a-eth0 h0 to-nic && plug b-eth0 h1 to-nic &&
		on a host eth0 2001:db8:0:1 192.0.2 ::/0 0.0.0.0/0 &&
		on a soft_roce eth0 &&
		on b ip link set eth0 mtu 4200 up &&
		on b ip link add link eth0 name vlan100 type vlan id 100 &&
		on b host vlan100 2001:db8:0:2 198.51.100 ::/0 0.0.0.0/0 &&
		on b soft_roce eth0 &&
		on b skip_a_queue_pair 198.51.100.1
}

mend_fabric() {
	local spine
	for spine in p{0,1}-spine{0,1}; do
		ip -n "$spine" link set swp0 up || return
	done
}

# build_fabric FILE: on the cables of an earlier part, if there was one.
build_fabric() {
	local node
	{ [[ -e /run/netns/p0-leaf0 ]] || cable_fabric; } && mend_fabric || return
	for node in h{0,1} p{0,1}-{leaf,spine}{0,1}; do
		start "$node" "$1"
	done
	await_nodes
}

spine_counts() {
	waybill show sids --json | jq -c '[.sids[] | select(.node | test("spine")) | .packets]'
}

# each_spine_carried PACKETS COUNTS_BEFORE
each_spine_carried() {
	shows sids "[[.sids[] | select(.node | test(\"spine\")) | .packets], $2] | transpose |
		length == 4 and all(.[0] - .[1] >= $1)"
}

# fabric_family NAME CLIENT SERVER
fabric_family() {
	local mtu before
	for mtu in 1024 4096; do
		check "$1, RoCE MTU $mtu: ibv_rc_pingpong" pingpong "$2" "$3" "$mtu" || return
		before=$(spine_counts)
		check "$1, RoCE MTU $mtu: ib_write_bw" write_bw "$2" "$3" "$mtu" || return
		check "  its four queue pairs have four paths" took_paths h0 "$3" 4 /run/client
		check "  so have their acknowledgements" took_paths h1 "$2" 4 /run/server
		check "  each spine carried a queue pair's packets" \
			each_spine_carried $((25 * 32768 / mtu)) "$before"
	done
}

uplink_bytes() {
	waybill show ports --json |
		jq -c '[.ports[] | select((.node | test("^h")) and .name != "nic") | .tx_bytes]'
}

# write_both_ways A B: two ib_write_bw at once, one each way, so that each host also has queue pairs
# that only acknowledge. What h0's NIC sent and received is kept for a replay.
write_both_ways() {
	local before capture status=0
	before=$(uplink_bytes) || return
	waybill capture h0:nic --time "${PATIENCE:?}s" --out "${logs:?}/both-ways.pcapng" &
	capture=$!
	on b serve "$2" "${both_ways[@]}" -p 18515 && on a serve "$1" "${both_ways[@]}" -p 18516 &&
		on b start_client "$2" "${both_ways[@]}" -p 18516 192.0.2.1 &&
		on a verbs "$1" "${both_ways[@]}" -p 18515 198.51.100.1 &&
		on b collect_client && on a collect && on b collect || status=1
	kill "$capture" && wait "$capture" && ((status == 0)) &&
		uplink_bytes | jq -e --argjson before "$before" "[., \$before] | transpose |
			map(.[0] - .[1]) | debug | (.[0:2], .[2:4]) | $is_even" | all_true
}

replays_evenly() {
	waybill replay /run/inline.yaml --in "${logs:?}/both-ways.pcapng" --out /run/replay --json |
		jq -e ".links | (map(select(.from == \"h0\")), map(select(.from == \"h1\"))) |
			map(.bytes) | debug | $is_even" | all_true
}

# Of one host's bytes on its two planes: each has two of the four queue pairs' data, besides resends.
is_even='length == 2 and min > 2 * 25 * 32768'
both_ways=(ib_write_bw -F -q 4 -s 32768 -n 25 -u 18 -m 1024)

all_true() {
	[[ $(</dev/stdin) == $'true\ntrue' ]]
}

# flows_to DESTINATION: h0's queue pairs.
flows_to() {
	waybill show flows --json | jq -c "[.flows[] | select(.node == \"h0\" and .dst == \"$1\")]"
}

# new_flow DESTINATION FLOWS_BEFORE: the one that has come since.
new_flow() {
	flows_to "$1" | jq -ce --argjson old "$2" 'map(select(.qp | IN($old[].qp) | not))[0]'
}

# cut_new_flow DESTINATION FLOWS_BEFORE: takes down the link from its leaf to its spine, and prints
# its EV. No placer has a port on that link, so only probes can tell.
cut_new_flow() {
	local ev spine
	eventually new_flow "$@" && ev=$(new_flow "$@" | jq .ev) &&
		spine=$(waybill paths /run/inline.yaml h0 h1 --json |
			jq -r ".paths[$ev].hops[2]") &&
		ip -n "$spine" link set swp0 down && echo "$ev"
}

# survives_a_cut CLIENT SERVER. A flow moves only when it sends, so it was under way if it has.
survives_a_cut() {
	local before cutter ev
	before=$(flows_to "$2") || return
	cut_new_flow "$2" "$before" >/run/cut &
	cutter=$!
	pingpong "$1" "$2" 1024 1000 || { kill "$cutter"; return 1; }
	wait "$cutter" && ev=$(</run/cut) &&
		new_flow "$2" "$before" | jq -e ".ev != $ev" &&
		grep "h0: EV $ev to $2 .* is assumed_bad: silent" "${logs:?}/h0.log"
}

test_fabric() {
	# shellcheck disable=SC2034 # for exchange
	local meeting_point=198.51.100.1 sound=true
	check "the fabric starts, and its placers find their NICs" build_fabric /run/inline.yaml &&
		fabric_family IPv6 2001:db8:0:1::1 2001:db8:0:2::1 &&
		fabric_family IPv4 192.0.2.1 198.51.100.1 || sound=false
	$sound && check "ib_write_bw both ways at once: each host's data is even across the planes" \
		write_both_ways 2001:db8:0:1::1 2001:db8:0:2::1 &&
		check "  so it is when the capture is replayed" replays_evenly
	check "the fabric dropped nothing" nothing_was_dropped
	$sound && check "ibv_rc_pingpong survives the cut of its path, on another" \
		survives_a_cut 2001:db8:0:1::1 2001:db8:0:2::1
	check "its nodes end cleanly on SIGTERM" stop_nodes
}
