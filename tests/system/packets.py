"""
A node to test, packets for it from Scapy, and a way to state what must become of each.

    2001:db8:0:1::/64, 192.0.2.0/24 --- p0 [uN 100] p1 --- uSID 200; uA e001
    and the tunnel's source                         p2 --- uSID 300; uA e002;
                                                           2001:db8:0:2::/64, 198.51.100.0/24
"""
from collections import Counter, namedtuple

from scapy.layers.inet import ICMP, IP
from scapy.layers.inet6 import ICMPv6Unknown, IPv6, IPv6ExtHdrSegmentRouting, in6_chksum

from rig import A4, A6, B4, B6, framed, replay_node, roce

OWN6, OWN4, PEER = "2001:db8:ffff::100", "10.0.0.1", "2001:db8:ffff::1"
FAMILIES = [(A6, B6), (A4, B4)]


def usids(text):
    return f"fcbb:bb00:{text}" + ("::" if text.count(":") < 5 else "")


def node(flavors=(), mtu=9000, routes=(), **settings):
    """`flavors` are those of uN and uA, and `mtu` is that of p1 and p2."""
    shifting = {"flavors": list(flavors)}
    return {
        "node": "test", "address": OWN6, "block": "fcbb:bb00::/32",
        "ports": [{"name": "p0", "addresses": [f"{OWN4}/24"]}, {"name": "p1", "mtu": mtu},
                  {"name": "p2", "mtu": mtu}],
        "sids": [{"sid": "fcbb:bb00:100::/48", "action": "uN", **shifting},
                 {"sid": "fcbb:bb00:e001::/48", "action": "uA", "port": "p1", **shifting},
                 {"sid": "fcbb:bb00:e002::/48", "action": "uA", "port": "p2", **shifting},
                 {"sid": "fcbb:bb00:1102:e002::/64", "action": "uA", "port": "p2", **shifting},
                 {"sid": "fcbb:bb00:e004::/48", "action": "uDT4"},
                 {"sid": "fcbb:bb00:e006::/48", "action": "uDT6"},
                 {"sid": "fcbb:bb00:e046::/48", "action": "uDT46"},
                 {"sid": "fcbb:bb00:e0d4::/48", "action": "uDX4", "port": "p1"},
                 {"sid": "fcbb:bb00:e0d6::/48", "action": "uDX6", "port": "p1"}],
        "routes": [{"prefix": prefix, "port": port} for prefix, port in (
            ("fcbb:bb00:200::/48", "p1"), ("fcbb:bb00:300::/48", "p2"), (PEER, "p0"),
            ("2001:db8:0:1::/64", "p0"), ("192.0.2.0/24", "p0"), ("2001:db8:0:2::/64", "p2"),
            ("198.51.100.0/24", "p2"), *routes)],
        **settings}


def placer(paths=("200:300:e046",), mtu=9000, nic=(), **settings):
    """A node whose NIC, on p0, has A6 and A4, and whose paths to B6 and B4 leave by p1."""
    return {
        "node": "test", "address": OWN6, "block": "fcbb:bb00::/32",
        "ports": [{"name": "p0", "role": "nic", "addresses": [f"{OWN4}/24"], **dict(nic)},
                  {"name": "p1", "mtu": mtu}],
        "sids": [{"sid": "fcbb:bb00:e046::/48", "action": "uDT46"}],
        "routes": [{"prefix": A6, "port": "p0"}, {"prefix": A4, "port": "p0"},
                   {"prefix": "fcbb:bb00:200::/48", "port": "p1"}],
        "policies": [{"prefix": to, "paths": [{"port": "p1", "usids": path} for path in paths]}
                     for to in (B6, B4)],
        **settings}


def rdma(src=A6, dst=B6, size=None, qp=7, **fields):
    """An IP packet of RoCEv2, of `size` bytes if that is given."""
    if size:
        fields["payload"] = bytes(n % 251 for n in range(size - (64 if ":" in src else 44)))
    return roce(src, dst, qp, **fields)[14:]


def srh(segments, left, **fields):
    """The segments are in the order of travel."""
    return IPv6ExtHdrSegmentRouting(addresses=segments[::-1], segleft=left, **fields)


def tunnel(dst, *headers, inner=rdma(), src=PEER, **fields):
    packet = IPv6(src=src, dst=dst, **fields)
    for header in headers:
        packet /= header
    packet.lastlayer().nh = 41 if inner[0] >> 4 == 6 else 4
    return bytes(packet / inner)


def error(about, kind, code=0, info=0, src=None):
    """The ICMP error about a packet, with as much of it as RFC 4443 or RFC 1812 allows."""
    about, word = bytes(about), info.to_bytes(4, "big")
    if about[0] >> 4 == 4:
        return bytes(IP(src=src or OWN4, dst=IP(about[:20]).src, id=0, flags="DF")
                     / ICMP(type=kind, code=code, nexthopmtu=info) / about[:576 - 28])
    header = IPv6(src=src or OWN6, dst=IPv6(about[:40]).src, nh=58)
    message = ICMPv6Unknown(type=kind, code=code, cksum=0, msgbody=word + about[:1280 - 48])
    message.cksum = in6_chksum(58, header, bytes(message))
    return bytes(header / message)


Case = namedtuple("Case", "packet leaves drop")


def sent(packet, port, result):
    return Case(bytes(packet), [(port, bytes(result))], None)


def dropped(packet, reason):
    """Nothing at all leaves."""
    return Case(bytes(packet), [], reason)


def rejected(packet, reason, *message, about=None, port="p0"):
    """Only an error leaves. `message` is its type, code, and MTU or pointer."""
    return Case(bytes(packet), [(port, error(about or packet, *message))], reason)


def hold(tmp_path, description, cases, port="p0", frame=framed):
    """Replays the cases, a second apart, and compares every IP byte and every counted drop."""
    result, left = replay_node(tmp_path, description, [frame(case.packet) for case in cases],
                               port=port, status=int(all(case.drop for case in cases)))
    for number, case in enumerate(cases):
        assert ([(name, out[12:].hex()) for name, out in left[number + 1]]
                == [(name, framed(out)[12:].hex()) for name, out in case.leaves]), f"case {number}"
    assert result["drops"] == Counter(case.drop for case in cases if case.drop)
