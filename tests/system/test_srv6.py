"""Forwarding, byte for byte against the RFCs. packets.py draws the node."""
from collections import Counter
from ipaddress import ip_address
from itertools import product

import pytest
from scapy.layers.inet import IP, UDP, IPOption_Router_Alert
from scapy.layers.inet6 import (HBHOptUnknown, IPv6, IPv6ExtHdrDestOpt, IPv6ExtHdrFragment,
                                IPv6ExtHdrHopByHop, IPv6ExtHdrRouting, IPv6ExtHdrSegmentRoutingTLV)

from packets import (FAMILIES, OWN6, dropped, error, hold, node, placer, rdma, rejected, sent,
                     srh, tunnel, usids)
from rig import (A4, A6, B4, B6, TWO_PLANE, Record, after_hops, ask, by_second, framed, icrc_holds,
                 replay_node, roce, waybill, write_fabric, write_pcap)

V6, V4 = rdma(), rdma(A4, B4)
OWN, NEXT, LAST = usids("100"), usids("200:5"), usids("300:e046")
NOT_ECT, ECT1, ECT0, CE = range(4)


def shifted(before, port, after):
    return sent(tunnel(before, tc=0x6a, fl=0xabcde), port,
                tunnel(after, tc=0x6a, fl=0xabcde, hlim=63))


def decap(dst, inner, port, *headers):
    return sent(tunnel(dst, *headers, inner=inner), port, after_hops(inner, 1))


def encap(inner, dst=usids("200:300:e046"), *headers, **fields):
    return sent(inner, "p1", tunnel(dst, *headers, inner=after_hops(inner, 1), src=OWN6, **fields))


def container(block_bits, usid_bits, numbers):
    """RFC 9800's layout: the block, the uSIDs, then zeros."""
    text = "fcbbbb00cc00"[:block_bits // 4] + "".join(f"{n:0{usid_bits // 4}x}" for n in numbers)
    return str(ip_address(bytes.fromhex(text.ljust(32, "0"))))


@pytest.mark.parametrize("block_bits, usid_bits", product([16, 32, 48], [16, 32]))
def test_every_size_of_block_and_usid_shifts(block_bits, usid_bits, tmp_path):
    def address(*numbers):
        return container(block_bits, usid_bits, numbers)

    def prefix(*numbers):
        return f"{address(*numbers)}/{block_bits + usid_bits * len(numbers)}"

    own, other, link, udt = (n << usid_bits - 16 | 1 for n in (0x100, 0x200, 0xe000, 0xe040))
    room = (128 - block_bits) // usid_bits
    rest = [2**usid_bits - 1 - n for n in range(room - 2)]
    description = node(block=prefix(), sids=[
        {"sid": prefix(own), "action": "uN"}, {"sid": prefix(link), "action": "uA", "port": "p2"},
        {"sid": prefix(udt), "action": "uDT46"}], routes=[(prefix(other), "p1")])
    del description["routes"][:2]
    segments = [address(own), address(other, own)]
    hold(tmp_path, description, [
        *(shifted(address(first, other, *rest[:n]), port, address(other, *rest[:n]))
          for n in range(room - 1) for first, port in ((own, "p1"), (link, "p2"))),
        *(shifted(address(*[own] * n, other), "p1", address(other)) for n in range(room)),
        sent(tunnel(segments[0], srh(segments, 1)), "p1",
             tunnel(segments[1], srh(segments, 0), hlim=63)),
        decap(address(own, udt), V4, "p2"),
        rejected(tunnel(address(own, other + 1)), "unknown_usid", 1, 0)])


def test_each_of_several_blocks_shifts_by_its_own_length(tmp_path):
    hold(tmp_path, node(
        block=["fcbb:bb00::/32", "5f00::/16", "fc00:1:2::/48", "fcbb:bb01::/32"],
        sids=[{"sid": sid, "action": "uN"} for sid in (
            "fcbb:bb00:100::/48", "5f00:100::/32", "fc00:1:2:100::/64", "fcbb:bb01:101::/48")],
        routes=[("5f00:200::/32", "p2"), ("fc00:1:2:200::/64", "p0"), ("fcbb:bb01:200::/48", "p2")]
    ), [shifted("fcbb:bb00:100:200:3:4:5:6", "p1", "fcbb:bb00:200:3:4:5:6:0"),
        shifted("5f00:100:200:3:4:5:6:7", "p2", "5f00:200:3:4:5:6:7:0"),
        shifted("fc00:1:2:100:200:3:4:5", "p0", "fc00:1:2:200:3:4:5:0"),
        shifted("fcbb:bb01:101:200::", "p2", "fcbb:bb01:200::"),
        rejected(tunnel("fcbb:bb01:100:200::"), "unknown_usid", 1, 0)])


def test_a_node_and_adjacency_sid_shifts_32_bits(tmp_path):
    hold(tmp_path, node(), [
        shifted("fcbb:bb00:1102:e002:9002:1::", "p2", "fcbb:bb00:9002:1::"),
        shifted(usids("1102:e002:1:2:3:4"), "p2", usids("1:2:3:4")),
        shifted(usids("100:1102:e002:200"), "p2", usids("200")),
        rejected(tunnel(usids("1102:e003:200")), "unknown_usid", 1, 0)])


def test_the_longer_of_two_sids_wins(tmp_path):
    description = node()
    description["sids"].append({"sid": "fcbb:bb00:100:e001::/64", "action": "uA", "port": "p2"})
    hold(tmp_path, description, [shifted(usids("100:e001:7"), "p2", usids("7")),
                                 shifted(usids("e001:7"), "p1", usids("7")),
                                 shifted(usids("100:200:7"), "p1", usids("200:7"))])


def test_own_usids_in_a_row_cost_one_hop_and_an_adjacency_ends_the_row(tmp_path):
    hold(tmp_path, node(), [
        shifted(usids("100:100:100:100:100:200"), "p1", usids("200")),
        shifted(usids("100:e002:200"), "p2", usids("200")),
        shifted(usids("e001:100:300"), "p1", usids("100:300")),
        sent(tunnel(usids("100:100:e001:5"), hlim=2), "p1", tunnel(usids("5"), hlim=1))])


def test_the_whole_argument_decides_whether_a_container_has_ended(tmp_path):
    hold(tmp_path, node(["usd"]), [shifted(usids("e001:0:0:0:0:1"), "p1", usids("0:0:0:0:1")),
                                   rejected(tunnel(usids("100:0:0:0:0:1")), "unknown_usid", 1, 0)])


def test_an_unknown_usid_never_follows_the_default_route(tmp_path):
    hold(tmp_path, node(routes=[("::/0", "p1"), ("fcbb::/16", "p1")]), [
        rejected(tunnel(usids("999:200")), "unknown_usid", 1, 0),
        rejected(tunnel(usids("100:999")), "unknown_usid", 1, 0),
        shifted("fcbb:bb01:999::", "p1", "fcbb:bb01:999::")])


def test_one_link_local_peer_on_two_ports_keeps_each_adjacency_apart(tmp_path):
    ports = [{"name": f"p{n}", "mac": f"02:00:00:00:01:0{n}", "peer_mac": f"02:00:00:00:02:0{n}",
              "peer": "fe80::1", "addresses": ["fe80::2/64"]} for n in range(3)]
    _, left = replay_node(tmp_path, node(ports=ports),
                          [framed(tunnel(usids(f"e00{n}:7"))) for n in (1, 2)])
    for n in 1, 2:
        assert [(port, frame[:12].hex()) for port, frame in left[n]] == [
            (f"p{n}", f"02000000020{n}02000000010{n}")]


def test_the_end_of_a_container_takes_the_next_from_any_srh(tmp_path):
    hop, options = IPv6ExtHdrHopByHop(), IPv6ExtHdrDestOpt(options=[HBHOptUnknown(otype=0x1e)])
    tlv = IPv6ExtHdrSegmentRoutingTLV(type=124, len=6, value=b"opaque")
    cases = []
    for before, listed, extra, (dst, port) in product(
            [(), (hop,), (options,), (hop, options)], [[OWN, NEXT, LAST], [NEXT, LAST]],
            [{}, {"tlv_objects": [tlv], "tag": 0x1234}],
            [(OWN, "p1"), (usids("100:100"), "p1"), (usids("e002"), "p2"),
             (usids("1102:e002"), "p2")]):
        cases.append(sent(tunnel(dst, *before, srh(listed, 2, **extra)), port,
                          tunnel(NEXT, *before, srh(listed, 1, **extra), hlim=63)))
    hold(tmp_path, node(), cases)


def test_a_shift_leaves_even_a_broken_srh_alone(tmp_path):
    hold(tmp_path, node(["psp", "usp", "usd"]), [
        sent(tunnel(usids("100:200"), header), "p1", tunnel(usids("200"), header, hlim=63))
        for header in (srh([LAST], 1), srh([LAST], 0), srh([LAST], 9), srh([LAST], 1, lastentry=4))
    ])


def test_the_next_container_may_be_the_nodes_own_or_a_plain_address(tmp_path):
    mine = [usids("100"), usids("100:300")]
    hold(tmp_path, node(), [
        sent(tunnel(OWN, srh(mine, 2)), "p2", tunnel(usids("300"), srh(mine, 0), hlim=63)),
        sent(tunnel(OWN, srh([B6], 1)), "p2", tunnel(B6, srh([B6], 0), hlim=63)),
        decap(OWN, V6, "p2", srh([usids("e046")], 1)),
        *(dropped(tunnel(OWN, srh([bad], 1)), "bad_destination") for bad in ("ff02::1", "::"))])


def test_bad_extension_headers_are_refused_at_the_end_of_a_container(tmp_path):
    def option(kind):
        return IPv6ExtHdrDestOpt(options=[HBHOptUnknown(otype=kind, optdata=b"1234")])

    hold(tmp_path, node(), [
        rejected(tunnel(OWN, srh([NEXT], 2)), "bad_srh", 4, 0, 43),
        rejected(tunnel(OWN, srh([NEXT], 1, lastentry=1)), "bad_srh", 4, 0, 43),
        rejected(tunnel(OWN, IPv6ExtHdrHopByHop(), srh([NEXT], 2)), "bad_srh", 4, 0, 51),
        rejected(tunnel(OWN, IPv6ExtHdrRouting(addresses=[NEXT])), "bad_srh", 4, 0, 42),
        decap(usids("e046"), V6, "p2", IPv6ExtHdrRouting(addresses=[NEXT], segleft=0)),
        dropped(tunnel(OWN, srh([NEXT], 1, len=200)), "truncated"),
        dropped(tunnel(OWN, option(0x5e), srh([NEXT], 1)), "bad_option"),
        rejected(tunnel(OWN, option(0x9e), srh([NEXT], 1)), "bad_option", 4, 2, 42),
        rejected(tunnel(OWN, option(0x1e), IPv6ExtHdrHopByHop()), "malformed", 4, 1, 40),
        dropped(tunnel(usids("e046"), IPv6ExtHdrFragment(m=1)), "fragment"),
        decap(usids("e046"), V6, "p2", IPv6ExtHdrFragment())])


def test_an_srh_is_of_an_unknown_type_to_an_address_that_is_no_sid(tmp_path):
    """RFC 8754 section 4.3.2: the error points at the Routing Type."""
    hold(tmp_path, node(), [rejected(tunnel(OWN6, srh([NEXT], 1)), "segments_left", 4, 0, 42)])


def test_psp_removes_the_srh_with_its_last_segment(tmp_path):
    hop, options = IPv6ExtHdrHopByHop(), IPv6ExtHdrDestOpt()
    full = rdma(size=1460)
    hold(tmp_path, node(["psp"], mtu=1500), [
        *(sent(tunnel(dst, *before, srh(listed, 1), *after, inner=inner), port,
               tunnel(NEXT, *before, *after, inner=inner, hlim=63))
          for (dst, port), (before, after), listed, inner in product(
              [(OWN, "p1"), (usids("e002"), "p2")], [((), ()), ((hop,), (options,))],
              [[NEXT], [OWN, NEXT]], [V6, V4])),
        sent(tunnel(OWN, srh([NEXT, LAST], 2)), "p1", tunnel(NEXT, srh([NEXT, LAST], 1), hlim=63)),
        sent(tunnel(OWN, srh([NEXT], 1), inner=full), "p1", tunnel(NEXT, inner=full, hlim=63)),
        sent(tunnel(OWN, srh([usids("100:200")], 1)), "p1", tunnel(usids("200"), hlim=63))])


def test_usp_removes_a_spent_srh_before_the_upper_layer_is_read(tmp_path):
    packet = tunnel(OWN, srh([OWN], 0))
    hold(tmp_path, node(), [rejected(packet, "upper_layer", 4, 4, 64)])
    hold(tmp_path, node(["usp"]), [rejected(packet, "upper_layer", 4, 4, 40, about=tunnel(OWN))])


def test_with_usd_a_last_un_routes_the_inner_packet_and_a_last_ua_sends_it_on_its_link(tmp_path):
    hold(tmp_path, node(["usd"]), [
        decap(usids(last), inner, port, *headers) for (last, port), inner, headers in product(
            [("100", "p2"), ("e001", "p1"), ("100:e001", "p1"), ("1102:e002", "p2")], [V6, V4],
            [(), (srh([OWN], 0),)])])


def test_without_usd_a_last_un_or_ua_forwards_nothing(tmp_path):
    hold(tmp_path, node(["psp"]), [rejected(tunnel(usids(last)), "upper_layer", 4, 4, 40)
                                   for last in ("100", "e001", "100:e001", "1102:e002")])


def test_each_decapsulation_takes_its_own_families_and_must_come_last(tmp_path):
    cases = []
    for usid, takes, port in (("e004", [V4], "p2"), ("e006", [V6], "p2"), ("e046", [V4, V6], "p2"),
                              ("e0d4", [V4], "p1"), ("e0d6", [V6], "p1")):
        sid = usids(usid)
        for inner in V4, V6:
            if inner not in takes:
                cases.append(rejected(tunnel(sid, inner=inner), "upper_layer", 4, 4, 40))
                continue
            cases += [decap(sid, inner, port), decap(sid, inner, port, srh([sid], 0)),
                      decap(usids(f"100:{usid}"), inner, port),
                      sent(tunnel(sid, inner=inner, hlim=1), port, after_hops(inner, 1)),
                      rejected(tunnel(sid, srh([NEXT], 1), inner=inner), "segments_left", 4, 0, 43)]
    hold(tmp_path, node(), cases)


def test_unsound_packets_are_named_drops_bare_or_in_a_tunnel(tmp_path):
    faults = [(V6[:-1], "truncated"), (V4[:-1], "truncated"), (V6[:39], "truncated"),
              (V4[:10] + bytes([V4[10] ^ 1]) + V4[11:], "bad_checksum"),
              (b"\x44" + V4[1:], "malformed"),
              *((rdma(src, B6), "bad_source") for src in ("::", "::1", "ff02::1", "fe80::1")),
              *((rdma(src, B4), "bad_source") for src in ("0.0.0.0", "127.0.0.1", "224.0.0.1")),
              (rdma(A6, "ff0e::1"), "bad_destination"), (rdma(A4, "239.1.1.1"), "bad_destination")]
    hold(tmp_path, node(routes=[("::/0", "p1"), ("0.0.0.0/0", "p1")]), [
        dropped(form, reason) for packet, reason in faults
        for form in (packet, tunnel(usids("e046"), inner=packet))])


def test_ordinary_routes_take_the_longest_match(tmp_path):
    routes = [("2001:db8:0:2::80/121", "p1"), ("2001:db8:0:2::81", "p0"), ("::/0", "p1"),
              ("198.51.100.128/25", "p1"), ("198.51.100.129", "p0"), ("0.0.0.0/0", "p1")]
    with_option = bytes(IP(src=A4, dst=B4, options=[IPOption_Router_Alert()]) / UDP())
    packets = [(rdma(A6, f"2001:db8:0:2::{n:x}"), port) for n, port in (
        (127, "p2"), (128, "p1"), (129, "p0"), (255, "p1"), (256, "p2"))]
    packets += [(rdma(A4, f"198.51.100.{n}"), port) for n, port in (
        (127, "p2"), (128, "p1"), (129, "p0"))]
    packets += [(rdma(A6, "3fff::1"), "p1"), (rdma(A4, "203.0.113.1"), "p1"), (with_option, "p2")]
    hold(tmp_path, node(routes=routes),
         [sent(packet, port, after_hops(packet, 1)) for packet, port in packets])


@pytest.mark.parametrize("block_bits, usid_bits", product([16, 32, 48], [16, 32]))
def test_a_policy_past_one_container_gets_a_reduced_srh(block_bits, usid_bits, tmp_path):
    room = (128 - block_bits) // usid_bits
    policies, cases = [], []
    for count in 3 * room, 1, 2 * room + 1, room, 16 * room, room + 1, 2 * room:
        numbers = [0x101 << usid_bits - 16 | n for n in range(count)]
        first, *rest = (container(block_bits, usid_bits, numbers[n:n + room])
                        for n in range(0, count, room))
        text = b"".join(n.to_bytes(usid_bits // 8, "big") for n in numbers).hex(":", 2)
        for src, dst in (A6, f"2001:db8:9::{count}"), (A4, f"203.0.113.{count}"):
            policies.append({"prefix": dst, "paths": [{"port": "p1", "usids": text}]})
            cases.append(encap(rdma(src, dst), first, *([srh(rest, len(rest))] if rest else [])))
    # Many rounds, so that buffers come back with the headers of longer paths still in them.
    hold(tmp_path, placer(block=f"{container(block_bits, 16, [])}/{block_bits}", sids=[], routes=[],
                          usid_bits=usid_bits, policies=policies), cases * 50)


def test_the_outer_length_leaves_out_ethernet_padding(tmp_path):
    short = [bytes(IP(src=A4, dst=B4) / UDP()), bytes(IPv6(src=A6, dst=B6))]
    hold(tmp_path, placer(), [encap(packet) for packet in short],
         frame=lambda packet: framed(packet).ljust(60, b"\xee"))


def test_the_outer_header_has_the_inner_dscp_and_ecn(tmp_path):
    hold(tmp_path, placer(), [encap(rdma(*ends, tclass=tclass), tc=tclass)
                              for ends in FAMILIES for tclass in range(256)])


def test_queue_pairs_on_one_source_port_spread_evenly_and_each_keeps_its_path(tmp_path):
    frames = [roce(A6, B6, 2 + 1024 * n, psn=psn) for psn in range(3) for n in range(32)]
    _, left = replay_node(tmp_path, placer([f"20{n}:e046" for n in range(4)]), frames)
    paths = [left[n + 1][0][1][38:54] for n in range(len(frames))]
    assert paths == paths[:32] * 3 and list(Counter(paths[:32]).values()) == [8] * 4


def test_decapsulation_follows_rfc_6040_and_keeps_the_inner_dscp_and_icrc(tmp_path):
    outers = [NOT_ECT, ECT0, ECT1, CE]
    figure_4 = {NOT_ECT: [NOT_ECT, NOT_ECT, NOT_ECT, None], ECT0: [ECT0, ECT0, ECT1, CE],
                ECT1: [ECT1, ECT1, ECT1, CE], CE: [CE, CE, CE, CE]}
    cases = []
    for (usid, ends, port), headers, inner in product(
            [("e046", (A6, B6), "p2"), ("e046", (A4, B4), "p2"), ("100", (A4, B4), "p2"),
             ("e0d6", (A6, B6), "p1")], [(), (srh([OWN], 0),)], figure_4):
        for outer, ecn in zip(outers, figure_4[inner]):
            packet = tunnel(usids(usid), *headers, inner=rdma(*ends, tclass=26 << 2 | inner),
                            tc=48 << 2 | outer)
            cases.append(dropped(packet, "ecn_not_ect") if ecn is None else
                         sent(packet, port, rdma(*ends, tclass=26 << 2 | ecn, hop_limit=63)))
    hold(tmp_path, node(["usd"]), cases)
    frames = [frame for left in by_second(tmp_path / "out").values() for _, frame in left]
    assert len(frames) == 8 * 15 and all(map(icrc_holds, frames))


def test_only_a_trusted_nic_may_address_the_block(tmp_path):
    onward, own = (tunnel(usids(text), src=A6, inner=rdma(B6, A6)) for text in ("200:5", "e046"))
    hold(tmp_path, placer(), [dropped(onward, "untrusted"), dropped(own, "untrusted"),
                              dropped(tunnel(usids("999"), src=A6), "untrusted"), encap(V6)])
    hold(tmp_path, placer(nic={"trusted": True}), [sent(onward, "p1", after_hops(onward, 1))])


def test_nothing_out_of_a_tunnel_may_address_the_block(tmp_path):
    hold(tmp_path, node(["usd"]), [
        dropped(tunnel(usids(outer), inner=tunnel(usids(inner))), "untrusted")
        for outer in ("e046", "e0d6", "100", "e001") for inner in ("200", "100:200", "e046")])


def test_a_placer_decapsulates_only_for_its_nic(tmp_path):
    hold(tmp_path, placer(), [
        decap(usids("e046"), rdma(B6, A6), "p0"), decap(usids("e046"), rdma(B4, A4), "p0"),
        *(dropped(tunnel(usids("e046"), inner=inner), "not_local") for inner in (V6, V4))
    ], port="p1")


def test_a_placer_drops_a_source_that_is_not_its_hosts(tmp_path):
    frames = [roce(src, dst, 7) for src, dst in (
        *FAMILIES, ("2001:db8:0:1::2", B6), ("192.0.2.2", B4), (B6, B6), (B4, A4))]
    result = ask("replay", TWO_PLANE, "--node", "h0", "--out", tmp_path / "out",
                 "--placement", "qp",
                 "--in", f"nic={write_pcap(tmp_path / 'in.pcap', frames)}")
    assert result["drops"] == {"spoofed_source": 4} and set(by_second(tmp_path / "out")) == {1, 2}


def test_hosts_reach_their_own_tenant_and_no_other(tmp_path):
    tenant = ["blue", "red", "blue", "blue", "red", None, None, "red"]
    fabric = write_fabric(
        tmp_path / "fabric.yaml", {"spines": 2, "leaves": 4, "hosts_per_leaf": 2},
        tenants={"blue": ["h0", "h2-h3"], "red": ["h1", "h4", "h7"]},
        hosts={f"h{n}": {"addresses": [f"2001:db8::{n + 1}", f"10.0.0.{n + 1}"]} for n in range(8)})
    pairs = [(a, b, stem) for a, b, stem in product(range(8), range(8), ["2001:db8::", "10.0.0."])
             if a != b]
    frames = [roce(f"{stem}{a + 1}", f"{stem}{b + 1}", 7) for a, b, stem in pairs]
    result = ask("replay", fabric, "--in", write_pcap(tmp_path / "in.pcap", frames),
                 "--out", tmp_path / "out")
    left = by_second(tmp_path / "out")
    for second, ((a, b, _), frame) in enumerate(zip(pairs, frames), 1):
        arrived = after_hops(frame[14:], 2) in [out[14:] for _, out in left[second]]
        assert arrived == (tenant[a] == tenant[b])
    allowed = 2 * (3 * 2 + 3 * 2 + 2 * 1)
    assert result["drops"] == {"no_route": len(pairs) - allowed}


def test_a_vlan_port_tags_what_it_sends_with_the_priority_of_the_dscp(tmp_path):
    description, tag = placer(nic={"vlan": 100}), bytes.fromhex("8100 0064")
    stray = rdma(A6, "3fff::1")
    _, left = replay_node(tmp_path, description, [framed(V4, tags=tag), framed(stray, tags=tag)])
    assert [frame[14:] for _, frame in left[1]] == [encap(V4).leaves[0][1]]
    assert [frame[12:] for _, frame in left[2]] == [framed(error(stray, 1), tags=tag)[12:]]

    inner = [rdma(B6, A6, tclass=26 << 2), rdma(B4, A4, tclass=48 << 2)]
    _, left = replay_node(tmp_path, description, port="p1",
                          frames=[framed(tunnel(usids("e046"), inner=packet)) for packet in inner])
    for second, (packet, tag) in enumerate(zip(inner, ["8100 6064", "8100 c064"]), 1):
        assert [(port, frame[12:]) for port, frame in left[second]] == [
            ("p0", framed(after_hops(packet, 1), tags=bytes.fromhex(tag))[12:])]


def flipped(frame, at):
    return frame[:at] + bytes([frame[at] ^ 1]) + frame[at + 1:]


def test_verify_icrc_counts_the_corrupt_packets_of_each_flow(tmp_path):
    six, four, large = roce(A6, B6, 5), roce(A4, B4, 6), roce(A6, B6, 8, payload=bytes(1024))
    # The source port, PSN, payload and ICRC are covered; the flow label and BTH byte 4 are not.
    frames = [six, *(flipped(six, at) for at in (55, 73, 75, len(six) - 1, 17, 66)),
              four, flipped(four, 55), roce(A4, B4, 7), Record(99 * 10**9, large[:128], len(large))]
    capture = write_pcap(tmp_path / "in.pcap", frames)
    for args in [capture], [f"nic={capture}", "--node", "h0"]:
        result = ask("replay", TWO_PLANE, "--verify-icrc", "--placement", "qp",
                     "--out", tmp_path / "out", "--in", *args)
        assert {flow["qp"]: (flow["packets"], flow["icrc_errors"], flow["icrc_unchecked"])
                for flow in result["flows"]} == {5: (7, 4, 0), 6: (2, 1, 0), 7: (1, 0, 0),
                                                 8: (1, 0, 1)}
        assert (result["icrc_errors"], result["out"]) == (5, len(frames))
    assert "5 corrupt, 1 cut" in waybill("replay", TWO_PLANE, "--verify-icrc", "--in", capture,
                                         "--out", tmp_path / "out").stdout


def test_verify_icrc_looks_inside_tunnels(tmp_path):
    frames = [framed(tunnel(usids("100:200"), *headers, inner=inner))
              for headers in ((), (srh([LAST], 1),)) for inner in (V6, V4, flipped(V4, 41))]
    result, _ = replay_node(tmp_path, node(), frames, "--verify-icrc")
    assert [(flow["src"], flow["packets"], flow["icrc_errors"]) for flow in result["flows"]] == [
        (A6, 2, 0), (A4, 4, 2)]
