"""ICMPv6 and ICMP, byte for byte, with Scapy's checksums. packets.py draws the node."""
import pytest
import yaml
from scapy.layers.inet import ICMP, IP, UDP
from scapy.layers.inet6 import (ICMPv6EchoReply, ICMPv6EchoRequest, ICMPv6Unknown, IPv6,
                                IPv6ExtHdrDestOpt, IPv6ExtHdrFragment)

from packets import (FAMILIES, OWN4, OWN6, PEER, Case, dropped, error, hold, node, placer, rdma,
                     rejected, sent, srh, tunnel, usids)
from rig import (A4, A6, B4, B6, TWO_PLANE, Record, after_hops, ask, by_second, framed, read_pcap,
                 replay_node, waybill, write_pcap)

OWN, PATH = usids("100"), usids("200:300:e046")
SWITCH = "2001:db8:ffff::200"
MILLISECOND = 10**6


def expired(packet, **options):
    inner = options.get("about", packet)
    return rejected(packet, "hop_limit", 3 if bytes(inner)[0] >> 4 == 6 else 11, **options)


def too_big(packet, mtu):
    return rejected(packet, "too_big", *((2, 0) if packet[0] >> 4 == 6 else (3, 4)), mtu)


def ping(dst, *headers, last=None, src=PEER, data=b"odd", **fields):
    """Its checksum is over `last`, the address as it will be at the end of the path."""
    echo = bytes(IPv6(src=src, dst=last or dst) / ICMPv6EchoRequest(id=7, seq=9, data=data))[40:]
    packet = IPv6(src=src, dst=dst, **fields)
    for header in headers:
        packet /= header
    packet.lastlayer().nh = 58
    return bytes(packet / echo)


def pong(src, dst=PEER, data=b"odd"):
    return bytes(IPv6(src=src, dst=dst) / ICMPv6EchoReply(id=7, seq=9, data=data))


def test_a_spent_hop_limit_is_reported_with_the_packet_as_it_arrived(tmp_path):
    hold(tmp_path, node(["psp", "usd"]), [
        *(expired(packet) for limit in (0, 1) for packet in (
            *(tunnel(usids(text), hlim=limit) for text in (
                "100:200", "e001:200", "100:100:200", "1102:e002:5", "200", "100:e046")),
            tunnel(OWN, srh([PATH], 1), hlim=limit), tunnel(OWN, srh([PATH], 5), hlim=limit),
            *(rdma(*ends, hop_limit=limit) for ends in FAMILIES))),
        *(expired(tunnel(usids(last), inner=inner), about=inner)
          for last in ("100", "e001", "e046")
          for inner in (rdma(*ends, hop_limit=1) for ends in FAMILIES))])
    hold(tmp_path, placer(), [expired(rdma(*ends, hop_limit=1)) for ends in FAMILIES])


def test_an_error_quotes_all_that_fits_in_1280_or_576_bytes(tmp_path):
    hold(tmp_path, node(), [
        *(expired(rdma(size=size, hop_limit=1)) for size in (65, 1231, 1232, 1233, 9000)),
        *(expired(rdma(A4, B4, size, hop_limit=1)) for size in (45, 547, 548, 549, 9000))])


def test_an_error_follows_the_route_to_the_source_or_else_goes_back(tmp_path):
    hold(tmp_path, node(), [
        rejected(rdma(B6, "3fff::1"), "no_route", 1, 0, port="p2"),
        rejected(rdma(B4, "203.0.113.1"), "no_route", 3, 0, port="p2"),
        rejected(rdma("3fff::2", "3fff::1"), "no_route", 1, 0, port="p1"),
        rejected(rdma("203.0.113.2", "203.0.113.1"), "no_route", 3, 0, port="p1")], port="p1")


def test_an_error_for_a_sender_beyond_the_fabric_is_encapsulated(tmp_path):
    inner = [rdma(B6, A6, hop_limit=1), rdma(B4, A4, hop_limit=1)]
    hold(tmp_path, placer(), [
        Case(tunnel(usids("e046"), inner=packet),
             [("p1", tunnel(PATH, inner=error(packet, kind), src=OWN6))], "hop_limit")
        for packet, kind in zip(inner, (3, 11))], port="p1")


def test_no_error_answers_an_error_a_redirect_or_a_later_ipv4_fragment(tmp_path):
    six, four = IPv6(src=A6, dst=B6, hlim=1), IP(src=A4, dst=B4, ttl=1)
    hold(tmp_path, node(), [
        *(dropped(six / ICMPv6Unknown(type=kind, msgbody=bytes(44)), "hop_limit")
          for kind in (1, 2, 3, 4, 100, 127, 137)),
        *(dropped(bytes(six / header / bytes([1]).ljust(8, b"\0")), "hop_limit")
          for header in (IPv6ExtHdrDestOpt(nh=58), IPv6ExtHdrFragment(nh=58, m=1),
                         srh([B6], 0, nh=58))),
        *(dropped(four / ICMP(type=kind), "hop_limit") for kind in (3, 4, 5, 11, 12)),
        dropped(IP(src=A4, dst=B4, ttl=1, frag=1, proto=17) / bytes(8), "hop_limit"),
        expired(IP(src=A4, dst=B4, ttl=1, flags="MF") / UDP()),
        expired(six / ICMPv6EchoRequest()), expired(four / ICMP())])


def test_no_error_goes_to_or_is_about_a_group(tmp_path):
    hold(tmp_path, node(), [
        *(dropped(tunnel(usids("100:200"), src=src, hlim=limit), "bad_source")
          for src in ("::", "ff02::1") for limit in (1, 64)),
        dropped(rdma("255.255.255.255", B4, hop_limit=1), "bad_source"),
        dropped(rdma(A6, "ff0e::1", hop_limit=1), "bad_destination"),
        dropped(rdma(A4, "255.255.255.255", hop_limit=1), "bad_destination")])
    for group in "ffffffffffff", "333300000001":
        hold(tmp_path, node(), [dropped(tunnel(usids("100:200"), hlim=limit), "bad_destination")
                                for limit in (1, 64)], frame=lambda packet: framed(packet, group))


def test_errors_are_limited_by_a_token_bucket_in_packet_time(tmp_path):
    frame = framed(tunnel(usids("100:200"), hlim=1))
    # Milliseconds, packets, and the tokens in a bucket of 5 that gains one each 100 ms.
    volleys = [(1000, 20, 5), (1099, 3, 0), (1100, 3, 1), (1400, 9, 3), (60000, 9, 5)]
    frames = [Record(at * MILLISECOND, frame, len(frame)) for at, n, _ in volleys for _ in range(n)]
    result, _ = replay_node(tmp_path, node(icmp_rate=10, icmp_burst=5), frames, status=1)
    assert [record.time for record in read_pcap(tmp_path / "out" / "p0.pcap")] == [
        at * MILLISECOND for at, _, tokens in volleys for _ in range(tokens)]
    assert (result["drops"], result["errors_withheld"]) == ({"hop_limit": 44}, 44 - 14)


def test_a_flood_meets_the_default_limit_and_a_rate_of_zero_silences_errors(tmp_path):
    frame = framed(rdma(hop_limit=1))
    frames = [Record(10**9 + n * MILLISECOND, frame, len(frame)) for n in range(2001)]
    assert replay_node(tmp_path, node(), frames, status=1)[0]["out"] == 50 + 2 * 100
    assert replay_node(tmp_path, node(icmp_rate=0), frames, status=1)[0]["out"] == 0


@pytest.mark.parametrize("ends, mtu", [((A4, B4), 4196), ((A6, B6), 4216)])
def test_a_4096_byte_write_passes_at_its_encapsulated_size_and_no_less(ends, mtu, tmp_path):
    write = rdma(*ends, opcode=6, payload=bytes(16 + 4096))
    hold(tmp_path, placer(mtu=mtu),
         [sent(write, "p1", tunnel(PATH, inner=after_hops(write, 1), src=OWN6))])
    hold(tmp_path, placer(mtu=mtu - 1), [too_big(write, mtu - 1 - 40)])


def test_the_mtu_told_to_a_sender_allows_for_the_srh(tmp_path):
    header, room = srh([usids("7")], 1), 1500 - 40 - 24
    hold(tmp_path, placer(["1:2:3:4:5:6:7"], mtu=1500), [
        case for ends in FAMILIES for case in (
            too_big(rdma(*ends, room + 1), room),
            sent(rdma(*ends, room), "p1", tunnel(usids("1:2:3:4:5:6"), header, src=OWN6,
                                                 inner=rdma(*ends, room, hop_limit=63))))])


def test_a_switch_reports_its_own_mtu(tmp_path):
    fits, large = rdma(size=1460), rdma(size=1461)
    hold(tmp_path, node(mtu=1500), [
        sent(tunnel(usids("100:200"), inner=fits), "p1", tunnel(usids("200"), inner=fits, hlim=63)),
        *(too_big(tunnel(usids(text), inner=large), 1500) for text in ("100:200", "e001:5", "200")),
        too_big(rdma(A4, B4, 1501), 1500),
        rejected(tunnel(usids("e046"), inner=rdma(size=1501)), "too_big", 2, 0, 1500,
                 about=rdma(size=1501))])


def test_a_placer_relays_a_switchs_error_to_the_inner_sender(tmp_path):
    cases = []
    for (ends, big, lost), (headers, overhead) in (
            (family, form) for family in (((A6, B6), (2, 0), (1, 3)), ((A4, B4), (3, 4), (3, 1)))
            for form in (((), 40), ((srh([PATH], 1),), 64))):
        inner = rdma(*ends, 2000)
        outer, quoted = tunnel(PATH, *headers, inner=inner, src=OWN6), inner[:1232 - overhead]
        cases += [sent(error(outer, 2, 0, 1500, SWITCH), "p0",
                       error(quoted, *big, 1500 - overhead)),
                  *(sent(error(outer, kind, src=SWITCH), "p0", error(quoted, *lost))
                    for kind in (1, 3))]
    hold(tmp_path, placer(), cases, port="p1")


def test_a_placer_relays_no_error_that_it_cannot_have_caused(tmp_path):
    ours = tunnel(PATH, inner=rdma(size=2000), src=OWN6)
    sound = error(ours, 2, 0, 1500, SWITCH)
    hold(tmp_path, placer(), [
        dropped(sound[:-1] + bytes([sound[-1] ^ 1]), "bad_checksum"),
        dropped(error(ours, 2, 0, 1279, SWITCH), "no_listener"),
        dropped(error(ours[:79], 2, 0, 1500, SWITCH), "no_listener"),
        dropped(error(tunnel(PATH, inner=rdma(B6, A6), src=OWN6), 1, src=SWITCH), "no_listener")
    ], port="p1")
    hold(tmp_path, placer(), [dropped(error(ours, 2, 0, 1500, A6), "no_listener")])


def test_every_sid_and_address_answers_ping(tmp_path):
    large = bytes(range(256)) * 20
    hold(tmp_path, node(["usp"]), [
        *(sent(ping(dst, hlim=limit), "p0", pong(dst)) for limit in (1, 64) for dst in (
            OWN6, *map(usids, ("100", "e001", "1102:e002", "e046", "e004", "e0d6")))),
        sent(ping(OWN, data=large), "p0", pong(OWN, data=large)),
        sent(ping(OWN, IPv6ExtHdrDestOpt(), srh([OWN], 0)), "p0", pong(OWN)),
        sent(ping(usids("100:e046"), last=usids("e046")), "p0", pong(usids("e046"))),
        sent(IP(src=A4, dst=OWN4) / ICMP(id=7, seq=9) / b"odd", "p0",
             IP(src=OWN4, dst=A4, id=0, flags="DF") / ICMP(type=0, id=7, seq=9) / b"odd"),
        dropped(ping(OWN, last=OWN6), "bad_checksum"),
        dropped(pong(PEER, OWN), "no_listener")])


def test_a_udp_probe_ends_with_an_error_from_its_target(tmp_path):
    probe = UDP(sport=40000, dport=33434)
    hold(tmp_path, node(), [
        rejected(IPv6(src=PEER, dst=OWN) / probe, "upper_layer", 4, 4, 40),
        rejected(IPv6(src=PEER, dst=OWN6) / probe, "no_listener", 1, 4),
        rejected(IP(src=A4, dst=OWN4) / probe, "no_listener", 3, 3)])


def test_traceroute_names_each_node_of_a_usid_path(tmp_path):
    """A prober, then three nodes in a row: p0 of each faces the prober, and p1 the next."""
    def switch(n):
        return {"node": f"n{n}", "address": f"2001:db8:ffff::{n}00", "block": "fcbb:bb00::/32",
                "ports": [{"name": "p0"}, {"name": "p1"}],
                "sids": [{"sid": f"fcbb:bb00:{n}00::/48", "action": "uN"}],
                "routes": [{"prefix": f"fcbb:bb00:{n + 1}00::/48", "port": "p1"}]}

    def probe(path, limit):
        return ping(usids(path), last=usids("300"), hlim=limit)

    frames, answers = [framed(probe("100:200:300", limit)) for limit in (1, 2, 3)], []
    for n in 1, 2, 3:
        replay_node(tmp_path, switch(n), frames)
        answers += [record.frame[14:] for record in read_pcap(tmp_path / "out" / "p0.pcap")]
        frames = read_pcap(tmp_path / "out" / "p1.pcap")
    assert answers == [error(probe("100:200:300", 1), 3, src="2001:db8:ffff::100"),
                       error(probe("200:300", 1), 3, src="2001:db8:ffff::200"), pong(usids("300"))]


def test_to_a_host_the_fabric_is_two_hops_and_its_errors_come_home(tmp_path):
    probes = [rdma(hop_limit=limit) for limit in (1, 2, 3)] + [rdma(A4, B4, 8961)]
    ask("replay", TWO_PLANE, "--in", write_pcap(tmp_path / "in.pcap", map(framed, probes)),
        "--out", tmp_path / "out", "--placement", "qp")
    near, far = (yaml.safe_load(waybill("config", TWO_PLANE, host).stdout)["address"]
                 for host in ("h0", "h7"))
    left = by_second(tmp_path / "out")
    assert [frame[14:] for second in range(1, 5) for _, frame in left[second]] == [
        error(probes[0], 3, src=near), after_hops(error(probes[0], 3, src=far), 1), probes[0],
        error(probes[3], 3, 4, 9000 - 40, src="192.0.0.8")]
