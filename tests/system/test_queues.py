"""
Egress queues on live ports, and routes with several ports.

    A, h0 -- p0-leaf0 == p0-spine0, 1 == p0-leaf1 -- h1, B       a lab with slow links
    a -- r -- b, c                                               one router, and raw frames
"""
import json
import socket
import struct
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from scapy.contrib.mac_control import MACControlClassBasedFlowControl
from scapy.layers.l2 import Ether

from live_rig import bench_fixture  # noqa: F401
from live_rig import (PATIENCE, ROCE_PORT, Stream, accounts_balance, cable, drops, family_of, port,
                      until)
from packets import node, rdma, tunnel, usids
from rig import (A6, B4, B6, ask, framed, refusal, replay_node, roce, waybill, write_fabric,
                 write_yaml)

DATA, ECT0, CE = 26 << 2, 2, 3
OWN_MAC, PEER_MAC = "02:00:00:00:01:00", "02:00:00:00:02:00"
FRAME = 1226  # 10,000 bits on the wire: 10 ms at 1M
STUCK = {"rate": "1M", "watchdog": "off"}  # where the longest pause lasts 33 s
SLOW_LAB = {"clos": {"planes": 1}, "speed": "10M", "probe_interval": "100ms"}


def queue(name, node_name="r"):
    return next(row for row in ask("show", "queues", "--node", node_name)["queues"]
                if row["port"] == name)


def pfc(quanta):
    """Scapy's frame for priority 3."""
    return bytes(Ether(dst="01:80:c2:00:00:01", src=OWN_MAC)
                 / MACControlClassBasedFlowControl(c3_enabled=1, c3_pause_time=quanta))


def data(psn, tclass=DATA):
    return roce(A6, B6, 7, psn=psn, tclass=tclass, payload=bytes(FRAME - 78))


class Router:
    """Its keywords are its ports, with their `queues`. `ends` are the far ends of its cables."""

    def __init__(self, bench, *flags, route=None, **queues):
        self.bench, self.route = bench, route or {"port": "b"}
        inside, self.outside = bench.namespace(), bench.namespace()
        for name in queues:
            cable(inside, name, self.outside, name)
        self.ends = {name: self.outside.raw(name) for name in queues}
        for end in self.ends.values():
            end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        bench.start(inside, self.file(**queues), *flags)

    def file(self, **queues):
        return self.bench.node(
            [{"name": name, "device": name, "mac": OWN_MAC, "peer_mac": PEER_MAC, "queues": keys}
             for name, keys in queues.items()], routes=[{"prefix": B6, **self.route}])

    def apply(self, **queues):
        waybill("apply", self.file(**queues))

    def send(self, numbers, tclass=DATA):
        for psn in numbers:
            self.ends["a"].send(data(psn, tclass))

    def frame(self, name):
        """The next from the router, and not from the kernel that has its interfaces."""
        while (frame := self.ends[name].recv(1 << 16))[6:12].hex(":") != OWN_MAC:
            pass
        return frame

    def numbers(self, count, name="b"):
        return [struct.unpack_from("!I", self.frame(name), 14 + 40 + 16)[0] for _ in range(count)]

    def pause(self, name="b"):
        before = queue(name)["pauses_received"]
        self.ends[name].send(pfc(0xffff))
        until(lambda: queue(name)["pauses_received"] > before)

    def hold(self, count):
        """Leaves so many frames waiting at b."""
        self.pause()
        self.send(range(count))
        until(lambda: queue("b")["backlog"] == count * FRAME)


def burst(stream, rounds):
    """Sends ECN-capable packets, and returns the traffic classes that the far kernel saw."""
    level, send, receive = ((socket.IPPROTO_IPV6, socket.IPV6_TCLASS, socket.IPV6_RECVTCLASS)
                            if family_of(stream.address) == socket.AF_INET6
                            else (socket.IPPROTO_IP, socket.IP_TOS, socket.IP_RECVTOS))
    stream.sender.setsockopt(level, send, DATA | ECT0)
    stream.receiver.setsockopt(level, receive, 1)
    return [int.from_bytes(stream.receiver.recvmsg(1 << 16, 64)[1][0][2], "little")
            for _ in stream.send(rounds)]


@pytest.mark.parametrize("address, workers", [(B6, 1), (B4, 1), (B6, 2)])
def test_a_slow_lab_shows_marks_to_a_linux_endpoint(bench, address, workers):
    a, b = bench.lab("--workers", workers,
                     fabric=bench.fabric(**SLOW_LAB, queues={"kmin": 2000, "kmax": 4000}))
    stream, seen = Stream(a, b, address, [16], size=1000), Counter()
    assert burst(stream, 1) == [DATA | ECT0]
    until(lambda: seen.update(burst(stream, 40)) or seen[DATA | CE])
    assert set(seen) == {DATA | ECT0, DATA | CE}
    assert sum(row["marked"] for row in ask("show", "queues")["queues"]) == seen[DATA | CE]
    assert "MARKED" in waybill("show", "queues").stdout and drops() == {}
    until(accounts_balance)


def test_marks_are_reported_for_the_path_that_had_them(bench):
    a, b = bench.lab(fabric=bench.fabric(**SLOW_LAB, queues={"kmin": 2000, "kmax": 4000}))
    stream = Stream(a, b, B6, [16], size=1000)

    def marked():
        burst(stream, 40)
        return [row["ev"] for row in ask("show", "paths", "--node", "h0")["paths"] if row["marks"]]
    assert until(marked) == [row["ev"] for row in ask("show", "flows", "--node", "h0")["flows"]]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_leaf_pauses_both_senders_of_an_incast(bench, workers):
    """The streams check that each flow arrives whole and in order."""
    a, b = bench.lab("--workers", workers, fabric=bench.fabric(
        clos={"planes": 1, "leaves": 1, "hosts_per_leaf": 3}, speed="10M", probe_interval="off",
        queues={"xoff": 4000, "watchdog": "off"}))
    streams = [Stream(a, b, B6, [16], size=1000), Stream(bench.host("h2"), b, B4, [16], size=1000)]
    streams[0].sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_TCLASS, DATA)
    streams[1].sender.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, DATA)

    def paused():
        for stream, packets in [(stream, stream.send(40)) for stream in streams]:
            stream.expect(packets)
        return all(queue("p0", host)["pauses_received"] for host in ("h0", "h2"))
    until(paused)
    for host in "h0", "h2":
        assert queue(host, "p0-leaf0")["pauses_sent"] == queue("p0", host)["pauses_received"]
    assert queue("h1", "p0-leaf0")["pauses_sent"] == 0
    assert not {"queue_full", "handoff_full"} & drops().keys()
    until(lambda: ask("show")["queued"] == 0 and accounts_balance())


CNP = struct.pack("!BBHII", 0x81, 0, 0xffff, 0x40000000 | 16, 0) + bytes(20)
SEND = struct.pack("!BBHII", 4, 0, 0xffff, 16, 0) + bytes(1000)
FLOODED = "2001:db8:0:3::1"


@pytest.mark.parametrize("dscps, packet", [([48], CNP), ([56], SEND), (range(2, 64, 8), SEND)],
                         ids=["forged CNPs", "network control", "every priority"])
def test_one_tenants_flood_costs_another_nothing(bench, dscps, packet):
    """h0 sends to h2, and h1 floods h3 at twice the links' rate, all through the one spine."""
    bench.lab(fabric=bench.fabric(
        clos={"planes": 1, "spines": 1, "hosts_per_leaf": 2}, speed="2M", probe_interval="100ms",
        queues={"buffer": "40kB"}, tenants={"blue": ["h0", "h2"], "red": ["h1", "h3"]},
        hosts={"h1": {"addresses": ["2001:db8:0:4::1"]}, "h2": {"addresses": [B6]},
               "h3": {"addresses": [FLOODED]}}))
    stream = Stream(bench.host("h0"), bench.host("h2"), B6, [16], size=100)
    stream.receiver.settimeout(5)
    flooder = bench.host("h1").socket(socket.AF_INET6, socket.SOCK_DGRAM)
    sink = bench.host("h3").socket(socket.AF_INET6, socket.SOCK_DGRAM)
    sink.bind((FLOODED, ROCE_PORT))
    done, gap = threading.Event(), (len(packet) + 126) * 8 / 4e6

    def flood():
        start = time.monotonic()
        for number in range(int(PATIENCE / gap)):
            if done.wait(start + number * gap - time.monotonic()):
                return
            flooder.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_TCLASS,
                               dscps[number % len(dscps)] << 2)
            flooder.sendto(packet, (FLOODED, ROCE_PORT))

    with ThreadPoolExecutor(1) as pool:
        flooding = pool.submit(flood)
        try:
            until(lambda: queue("p0", "h1")["backlog"] > 30000)
            for dscp in 26, 48, 0:
                stream.sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_TCLASS, dscp << 2)
                stream.expect(stream.send(50))
            with bench.spawn("doctor", "--json", stdout=subprocess.PIPE) as doctor:
                findings = json.load(doctor.stdout)["findings"]
            assert [one for one in findings if one["fault"] in ("dead", "lossy")] == []
            assert not flooding.done()
        finally:
            done.set()


def test_a_port_is_no_faster_than_its_rate(bench):
    router = Router(bench, a=False, b={"rate": "2M"})
    start = time.monotonic()
    router.send(range(41))
    assert router.numbers(41) == list(range(41))
    assert time.monotonic() - start >= 40 * 0.005 - 0.0005  # less what a late worker may make up


@pytest.mark.parametrize("workers", [1, 2])
def test_a_node_obeys_pauses_and_passes_them_on(bench, workers):
    router = Router(bench, "--workers", workers, a={"rate": "1M", "xoff": 10 * FRAME}, b=STUCK)
    router.hold(11)
    assert router.frame("a") == pfc(0xffff)
    router.send([99], tclass=0)
    assert router.numbers(1) == [99]
    router.ends["b"].send(pfc(0))
    assert router.numbers(11) == list(range(11))
    assert router.frame("a") == pfc(0)
    until(lambda: queue("b")["backlog"] == 0 and accounts_balance())
    assert queue("a")["pauses_sent"] == 1 and "not_ip" not in drops()


def test_the_watchdog_frees_a_port_that_is_never_resumed(bench):
    router = Router(bench, a=False, b={"rate": "1M", "watchdog": "300ms"})
    start = time.monotonic()
    router.pause()
    router.send([1])
    assert router.numbers(1) == [1] and time.monotonic() - start >= 0.3


@pytest.mark.parametrize("workers", [1, 2])
def test_apply_adds_queues_and_changes_them_under_waiting_packets(bench, workers):
    router = Router(bench, "--workers", workers, a=False, b=False)
    assert "No port has queues" in waybill("show", "queues").stdout
    router.apply(a=False, b=STUCK)
    router.hold(10)
    router.apply(a=False, b={**STUCK, "kmin": 0})
    assert queue("b")["backlog"] == 10 * FRAME
    router.apply(a=False, b={**STUCK, "pfc": []})
    assert router.numbers(10) == list(range(10))
    until(lambda: queue("b")["backlog"] == 0 and accounts_balance())


@pytest.mark.parametrize("workers", [1, 2])
def test_a_port_that_loses_its_queues_sends_what_waited_first(bench, workers):
    router = Router(bench, "--workers", workers, a=False, b=STUCK)
    router.hold(10)
    router.apply(a=False, b=False)
    router.send([10])
    assert router.numbers(11) == list(range(11))
    until(lambda: ask("show")["queued"] == 0 and accounts_balance())
    router.apply(a=False, b=STUCK)
    assert queue("b")["backlog"] == 0


def test_a_port_that_loses_its_queues_resumes_its_neighbour(bench):
    router = Router(bench, a={"rate": "1M", "xoff": FRAME}, b=STUCK)
    router.hold(2)
    assert router.frame("a") == pfc(0xffff)
    router.apply(a=False, b=STUCK)
    assert router.frame("a") == pfc(0)


@pytest.mark.parametrize("workers", [1, 2])
def test_what_waited_at_a_port_that_is_removed_is_dropped_by_name(bench, workers):
    router = Router(bench, "--workers", workers, a=False, b=STUCK)
    router.hold(10)
    router.route = {"port": "a"}
    router.apply(a=False)
    until(lambda: drops().get("link_down") == 10 and ask("show")["queued"] == 0)


def test_an_adaptive_route_takes_the_shortest_queue(bench):
    router = Router(bench, route={"port": ["b", "c"], "balance": "adaptive"},
                    a=False, b=STUCK, c=STUCK)
    router.pause("b")
    router.pause("c")
    router.send(range(40))
    until(lambda: ask("show")["queued"] == 40)
    assert queue("b")["backlog"] == queue("c")["backlog"] == 20 * FRAME
    router.ends["c"].send(pfc(0))
    router.numbers(20, "c")
    router.send(range(40, 50))
    assert router.numbers(10, "c") == list(range(40, 50))


def test_a_route_passes_over_a_port_with_no_carrier(bench):
    router = Router(bench, route={"port": ["b", "c"]}, a=False, b=False, c=False)
    router.outside.ip("link set dev b down")
    until(lambda: not port("r", "b")["up"])
    for psn in range(32):
        router.ends["a"].send(roce(A6, B6, 7, sport=0xc000 + psn, psn=psn))
    assert router.numbers(32, "c") == list(range(32))


@pytest.mark.parametrize("prefix, packet", [
    ("2001:db8:9::/48", lambda flow: rdma(dst="2001:db8:9::1", sport=0xc000 + flow)),
    ("203.0.113.0/24", lambda flow: rdma("192.0.2.1", "203.0.113.1", sport=0xc000 + flow)),
    ("fcbb:bb00:400::/48", lambda flow: tunnel(usids("100:400"), fl=flow)),
], ids=["ipv6", "ipv4", "usid"])
def test_ecmp_keeps_each_flow_on_one_port_and_spreads_them(tmp_path, prefix, packet):
    frames = [framed(packet(flow)) for flow in range(256)]
    _, left = replay_node(tmp_path, node(routes=[(prefix, ["p1", "p2"])]), frames * 2)
    ports = [left[second][0][0] for second in range(1, 513)]
    assert ports[:256] == ports[256:] and set(ports) == {"p1", "p2"}
    assert abs(ports[:256].count("p1") - 128) <= 32  # four standard deviations


def with_queues(tmp_path, queues, **route):
    description = node()
    description["ports"][1]["queues"] = queues
    description["routes"][0].update(route)
    return write_yaml(tmp_path / "node.yaml", description)


@pytest.mark.parametrize("stated, meant", [
    ({"rate": "25G", "buffer": "2MB"},
     {"rate": "25000M", "buffer": 2000000, "ecn": True, "kmin": 200000, "kmax": 800000,
      "pmax": "20%", "pfc": [3], "xoff": 1000000, "xon": 950000, "watchdog": "200000us",
      "trim": False, "last_hop": False}),
    ({"rate": "1.5M", "kmin": "1KiB", "kmax": 5000, "pmax": 0.000125, "pfc": [7, 0], "xoff": 900,
      "xon": 0, "watchdog": "off", "ecn": False, "last_hop": True},
     {"rate": "1.5M", "buffer": 1000000, "ecn": False, "kmin": 1024, "kmax": 5000,
      "pmax": "0.0125%", "pfc": [0, 7], "xoff": 900, "xon": 0, "trim": False, "last_hop": True}),
    ({"rate": "10T", "trim": True}, {"pfc": [], "trim": True}),
])
def test_config_prints_queues_and_groups_that_read_back_the_same(tmp_path, stated, meant):
    source = with_queues(tmp_path, stated, port=["p2", "p1"], balance="adaptive")
    (tmp_path / "printed.yaml").write_text(waybill("config", source).stdout)
    printed = yaml.safe_load((tmp_path / "printed.yaml").read_text())
    assert {key: printed["ports"][1]["queues"][key] for key in meant} == meant
    assert printed["routes"][0] == {"prefix": "fcbb:bb00:200::/48", "port": ["p2", "p1"],
                                    "balance": "adaptive"}
    assert (waybill("config", tmp_path / "printed.yaml", "--format", "table", text=False).stdout
            == waybill("config", source, "--format", "table", text=False).stdout)


def test_a_fabric_gives_its_speed_to_every_link_and_knows_the_last_hop(tmp_path):
    clos = {"spines": 1, "leaves": 2, "hosts_per_leaf": 1}
    fabric = write_fabric(tmp_path / "f.yaml", clos, speed="40M", queues=True)
    assert [(row["name"], row["queues"]["rate"], row["queues"]["last_hop"])
            for row in ask("config", fabric, "p0-leaf0")["ports"]] == [
        ("h0", "40M", True), ("p0-spine0", "40M", False)]
    assert "'speed'" in refusal("check", write_fabric(fabric, clos, queues={"rate": "1G"}))


@pytest.mark.parametrize("keys, words", [
    ({"rate": "fast"}, "'rate' cannot be 'fast'"),
    ({"kmni": 1}, "'kmni'"),
    ({"buffer": 100}, "'buffer' cannot be '100'"),
    ({"kmin": 9, "kmax": 8}, "'kmin' is 9 bytes, which is more than the 8 of 'kmax'"),
    ({"xon": 9, "xoff": 8}, "'xon' is 9 bytes, which is more than the 8 of 'xoff'"),
    ({"xoff": "2MB"}, "more than the 1000000 of 'buffer'"),
    ({"xoff": "1MB"}, "headroom"),
    ({"pmax": "101%"}, "'pmax' cannot be '101%'"),
    ({"pmax": [1]}, "'pmax' takes a single value"),
    ({"pfc": [8]}, "from 0 to 7"),
    ({"pfc": [3], "trim": True}, "remove 'trim' or 'pfc'"),
    ({"watchdog": 5}, "with its unit"),
])
def test_a_bad_key_is_refused_with_its_place(tmp_path, keys, words):
    said = refusal("check", with_queues(tmp_path, {"rate": "1G", **keys}))
    assert words in said and "node.yaml:" in said


@pytest.mark.parametrize("queues, route, words", [
    (True, {}, "need a 'rate'"),
    ([1], {}, "'queues'"),
    (False, {"port": []}, "'port' is empty"),
    (False, {"port": ["p1", "p9"]}, "'p9'"),
    (False, {"port": ["p1", "p2"], "balance": "random"}, "adaptive"),
])
def test_bad_queues_and_groups_are_refused(tmp_path, queues, route, words):
    assert words in refusal("check", with_queues(tmp_path, queues, **route))
