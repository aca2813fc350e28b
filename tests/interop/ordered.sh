# shellcheck shell=bash
# The fabric of fabric.sh in `ordered` placement. Each program has one queue pair, and the guests'
# own counters say whether their NICs saw a loss or a packet out of order.

# sprays PROGRAM CLIENT SERVER: 1,600 packets, of which an even share would be 400.
sprays() {
	local before
	before=$(spine_counts) && undisturbed one_queue_pair "$@" 50 &&
		each_spine_carried 200 "$before"
}

# peer_count PLACER ADDRESS KEY
peer_count() {
	waybill show peers --json |
		jq -e ".peers[] | select(.node == \"$1\" and (.address | split(\"/\")[0]) == \"$2\").$3"
}

# cut_under_way PLACER ADDRESS SENT SPINE: no placer has a port on that link.
cut_under_way() {
	eventually peer_shows "$1" "$2" ".sent > $3 + 100" && ip -n "$4" link set swp0 down
}

# crosses_a_cut PROGRAM CLIENT SERVER SPINE PLACER ADDRESS: the data goes from that placer to that
# address, and the link from the spine to h0's leaf goes down.
crosses_a_cut() {
	local sent repaired cutter
	sent=$(peer_count "$5" "$6" sent) && repaired=$(peer_count "$5" "$6" repaired) || return
	cut_under_way "$5" "$6" "$sent" "$4" &
	cutter=$!
	undisturbed one_queue_pair "$1" "$2" "$3" 500 || { kill "$cutter"; return 1; }
	wait "$cutter" && peer_shows "$5" "$6" ".repaired > $repaired"
}

test_ordered() {
	# shellcheck disable=SC2034 # for exchange
	local meeting_point=198.51.100.1
	local v6=(2001:db8:0:1::1 2001:db8:0:2::1) v4=(192.0.2.1 198.51.100.1)
	with_placement ordered /run/inline.yaml >/run/ordered.yaml
	if check "the fabric starts in ordered placement" build_fabric /run/ordered.yaml; then
		check "ordered, IPv6: ib_write_bw crosses every spine" sprays ib_write_bw "${v6[@]}"
		check "ordered, IPv4: so does ib_read_bw" sprays ib_read_bw "${v4[@]}"
		check "ordered, IPv6: ibv_rc_pingpong's data is intact" pingpong "${v6[@]}" 4096
		check "  a needless repair is all that was dropped" nothing_was_dropped duplicate
		check "ordered, IPv6: ib_write_bw does not notice a cut" \
			crosses_a_cut ib_write_bw "${v6[@]}" p0-spine0 h0 "${v6[1]}"
		check "ordered, IPv4: nor does ib_read_bw notice a second" \
			crosses_a_cut ib_read_bw "${v4[@]}" p1-spine1 h1 "${v4[0]}"
		check "  the placers gave nothing up, and hold nothing" eventually shows peers \
			'.peers | length == 4 and all(.mode == "ordered" and .given_up + .held + .unacked == 0)'
	fi
	check "its nodes end cleanly on SIGTERM" stop_nodes
}
