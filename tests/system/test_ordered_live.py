"""
`placement: ordered`, live: one queue pair arrives whole, in order and once.

            +- p0-leaf0 = p0-spine0, 1 = p0-leaf1 -+
    A, h0 --+                                      +-- h1, B      the lab
            +- p1-leaf0 = p1-spine0, 1 = p1-leaf1 -+

    A -- left == right -- B                                       two processes; veth or memif
"""
import subprocess

import pytest

from live_rig import bench_fixture  # noqa: F401
from live_rig import cable, drops, until
from ordered_rig import (QueuePair, are_plain, await_ports, frames_from, on_two_paths, peer,
                         set_placement, settle)
from rig import A4, A6, B4, B6, ask, waybill
from test_run import router, two_hosts

SOURCE_OF = {B6: A6, B4: A4}
HOST_MAC = "02:00:00:00:0a:01"
QUEUES = {"queues": True, "speed": "10G"}
PLAIN_LAB, BUSY_LAB = (B6, 1, {}), (B4, 2, QUEUES)


def ordered_lab(bench, workers=1, **settings):
    return bench.lab("--workers", workers, fabric=bench.fabric(placement="ordered", **settings))


def opened(source, sink, address, node="h0", **options):
    pair = QueuePair(source, sink, address, **options)
    pair.pump_until(lambda: peer(node, address)["mode"] == "ordered")
    return pair


def during(bench, pair, *command):
    pair.pump_during(bench.spawn(*command, stdout=subprocess.DEVNULL))


def spine_bytes():
    return [row["rx_bytes"] for row in ask("show", "ports")["ports"]
            if "spine" in row["node"] and row["name"].endswith("leaf0")]


def spines_in_use(pair):
    """Those with a fifth of the bytes. An even share is a quarter, and probes are far fewer."""
    before = spine_bytes()
    pair.pump(8)
    carried = [now - then for now, then in zip(spine_bytes(), before)]
    return sum(count > sum(carried) / 5 for count in carried)


def await_all_paths(pair):
    until(lambda: spines_in_use(pair) == 4)


def nothing_is_lost(*expected_drops):
    settle()
    assert [row["given_up"] for row in ask("show", "peers")["peers"]] in ([0] * 2, [0] * 4)
    # A busy machine may hold a packet, or the answer to a probe, for longer than its timeout.
    assert set(drops()) <= {"duplicate", "bad_probe", *expected_drops}, \
        waybill("show", "drops").stdout


@pytest.mark.parametrize("address, workers, settings",
                         [PLAIN_LAB, (B6, 2, {}), (B4, 1, QUEUES), BUSY_LAB])
def test_a_slow_a_lossy_and_a_dead_path_go_unnoticed_and_come_back(bench, address, workers,
                                                                   settings):
    pair = opened(*ordered_lab(bench, workers, **settings), address)

    def meets(fault, node, far, count):
        """Probes may find the fault before a packet does, and then it is tried again."""
        await_all_paths(pair)
        before = peer(node, far)[count]
        during(bench, pair, "lab", "cut", *fault)
        after = peer(node, far)[count]
        during(bench, pair, "lab", "mend")
        return after > before

    until(lambda: meets(["p0-leaf0:p0-spine0", "--delay", "2ms"], "h1", SOURCE_OF[address],
                        "reordered"))
    for fault in (["p1-leaf0:p1-spine0", "--loss", "20%"], ["p0-leaf1:p0-spine1"],
                  ["p1-leaf1:p1-spine1", "--carrier"]):
        until(lambda: meets(fault, "h0", address, "repaired"))
    during(bench, pair, "lab", "cut", "h0:p0-leaf0", "--carrier")
    until(lambda: spines_in_use(pair) == 2)
    during(bench, pair, "lab", "mend")
    await_all_paths(pair)
    nothing_is_lost("link_fault", "link_down")
    assert peer("h0", address)["sent"] == peer("h1", SOURCE_OF[address])["received"]
    assert pair.numbers() == []


def test_the_last_packet_of_a_burst_is_repaired(bench):
    pair = opened(*ordered_lab(bench, probe_interval="off"), B6)
    waybill("lab", "cut", "p0-spine0")
    # Nothing follows a packet until it has arrived, and no probe keeps it off the dead path.
    until(lambda: pair.pump(8, length=1) and drops().get("link_fault")
          and peer("h0", B6)["repaired"])
    nothing_is_lost("link_fault")


@pytest.mark.parametrize("address, workers, settings", [PLAIN_LAB, BUSY_LAB])
def test_an_apply_and_a_drain_in_mid_flow_lose_nothing(bench, address, workers, settings):
    a, b = ordered_lab(bench, workers, **settings)
    pair = opened(a, b, address)
    # So that packets are under way, and held, when the table changes.
    waybill("lab", "cut", "p1-leaf0:p1-spine0", "--delay", "400us")
    during(bench, pair, "apply", bench.fabric("ua", placement="ordered", style="ua", **settings))
    during(bench, pair, "drain", "p0")
    waybill("lab", "mend")
    until(lambda: spines_in_use(pair) == 2)
    during(bench, pair, "undrain", "p0")
    await_all_paths(pair)
    nothing_is_lost()


@pytest.mark.parametrize("settings", [{}, QUEUES])
def test_a_dead_peer_holds_up_no_other(bench, settings):
    dead = "2001:db8:0:3::1"
    a, b = ordered_lab(bench, clos={"leaves": 3}, hosts={"h2": {"addresses": [dead]}}, **settings)
    living, dying = opened(a, b, B6), QueuePair(a, bench.host("h2"), dead, size=8000)

    def overtakes():
        """On a busy machine the placer may give the peer up first, and then it is tried again."""
        waybill("lab", "mend")
        until(lambda: dying.send(1) and peer("h0", dead).get("mode") == "ordered")
        waybill("lab", "cut", "h2:p0-leaf2", "h2:p1-leaf2")
        # 4 MB, which is more than the window and `xoff` together.
        for _ in range(32):
            dying.send(16)
            living.pump(length=1)
        return peer("h0", dead)["unacked"] > 0

    until(overtakes)
    living.pump_until(lambda: peer("h0", dead)["mode"] == "silent")
    settle()
    assert peer("h0", dead)["given_up"] > 0 and peer("h0", B6)["given_up"] == 0


@pytest.mark.parametrize("address, workers, settings", [PLAIN_LAB, BUSY_LAB])
def test_traffic_resumes_after_every_path_was_cut_for_long(bench, address, workers, settings):
    pair = opened(*ordered_lab(bench, workers, **settings), address)
    log = bench.run_dir / "_lab" / "dataplane.log"
    with pair.flowing() as arrived:
        waybill("lab", "cut", "p0-leaf0", "p1-leaf0")
        until(lambda: peer("h0", address)["mode"] == "silent" and "no answer" in log.read_text())
        waybill("lab", "mend")
        pair.await_flow(arrived)
        until(lambda: peer("h0", address)["mode"] == "ordered")
    await_all_paths(pair)
    settle()
    assert peer("h0", address)["given_up"] > 0


class Placers:
    """`left` and `right`. Only the sender's file says `ordered`."""

    def __init__(self, bench, device, workers):
        self.bench, self.processes = bench, {}
        self.a, self.middle, self.b = two_hosts(bench, 8900)
        if device == "veth":
            cable(self.middle, "left", self.middle, "right")
        # Each worker waits for a neighbour by itself, so one's packets could overtake another's.
        for host in self.a, self.b:
            host.ip(f"link set eth0 address {HOST_MAC}")
        self.files = {name: on_two_paths(bench, name, {"mtu": 9000, "device": {
            "veth": name, "memif": f"net_memif0,role={role},socket=memif"}[device]},
            {"peer_mac": HOST_MAC})
            for name, role in (("left", "server"), ("right", "client"))}
        set_placement(self.files["left"], "ordered")
        for name in self.files:
            self.start(name, workers)
        await_ports(*self.files)

    def start(self, name, workers):
        self.processes[name] = self.bench.start(self.middle, self.files[name], "--workers", workers)

    def restart(self, name, workers):
        self.processes[name].kill()
        self.processes[name].wait()
        self.start(name, workers)
        await_ports(name)


@pytest.mark.parametrize("device, workers", [("veth", 1), ("veth", 2), ("memif", 1), ("memif", 2)])
def test_a_queue_pair_crosses_two_processes(bench, device, workers):
    placers = Placers(bench, device, workers)
    pairs = [opened(placers.a, placers.b, address, "left", size=size)
             for address, size in ((B6, 8800), (B4, 64))]
    for pair, address in zip(pairs, (B6, B4)):
        before = peer("left", address)["sent"]
        pair.pump(50)
        settle()
        assert before + 800 == peer("left", address)["sent"] \
            == peer("right", SOURCE_OF[address])["received"]
    assert peer("right", A6)["mode"] == "receiving" and set(drops()) <= {"duplicate"}

    # Now one path leads nowhere, so repairs are made from buffers that the device has sent.
    file = placers.files["left"]
    file.write_text(file.read_text().replace("200:b", "999:b"))
    waybill("apply", file)
    for pair in pairs:
        pair.pump_until(lambda: peer("left", pair.address)["paths_avoided"])
        assert peer("left", pair.address)["repaired"] > 0
    nothing_is_lost("unknown_usid", "no_listener")  # the second is of the ICMP errors


@pytest.mark.parametrize("name", ["left", "right"])
def test_a_restart_in_mid_flow_reorders_and_repeats_nothing(bench, name):
    placers = Placers(bench, "veth", 1)
    pair = opened(placers.a, placers.b, B6, "left", size=1024)
    for count in 1, 2, 1:
        with pair.flowing() as arrived:
            pair.await_flow(arrived)
            placers.restart(name, count)
            pair.await_flow(arrived)
            until(lambda: peer("right", A6).get("received"))
        pair.pump(8)
    settle()


def test_workers_that_start_under_traffic_take_each_packet_once(bench):
    """A peer that was silent gets plain packets at first, which no sequence number guards."""
    a, middle, b = two_hosts(bench)
    process = bench.start(middle, router(bench))
    pair = QueuePair(a, b, B6, size=0)
    bench.stop(process)
    with pair.flowing(gap=0) as arrived:
        bench.start(middle, router(bench), "--workers", 4)
        pair.await_flow(arrived)


def test_a_receiver_that_restarts_while_the_sequence_is_idle_loses_nothing(bench):
    placers = Placers(bench, "veth", 1)
    pair = opened(placers.a, placers.b, B6, "left")
    for workers in 1, 2:
        settle()
        placers.restart("right", workers)
        pair.pump(4)
        assert peer("right", A6)["received"] == 64
    assert peer("left", B6)["given_up"] == 0


def test_a_peer_that_does_not_answer_gets_the_packets_of_qp(bench):
    a, middle, b = two_hosts(bench)
    cable(middle, "left", middle, "right")
    wire, seen = middle.raw("right"), {}
    pair = None
    for placement in "qp", "ordered":
        process = bench.start(middle, set_placement(
            on_two_paths(bench, "left", {"device": "left"}), placement))
        pair = pair or QueuePair(a, b, B6, size=256)
        pair.sent, frames = 0, seen.setdefault(placement, [])
        for _ in range(2):  # while it waits for an answer, and once it has stopped waiting
            packets = pair.send(16)
            until(lambda: frames.extend(frames_from(wire, "02:00:00:00:00:01"))
                  or len(frames) >= pair.sent)
            assert are_plain(frames[-16:], packets)
        assert peer("left", B6).get("mode") == {"qp": None, "ordered": "silent"}[placement]
        assert drops() == {}
        bench.stop(process)
    assert seen["ordered"] == seen["qp"]
