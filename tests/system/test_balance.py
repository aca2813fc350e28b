"""Load stays even: under two-way traffic, through drains and failures, and across an upgrade."""
import lzma
import struct
import time
from collections import Counter, defaultdict
from ipaddress import ip_address

import pytest

from live_rig import bench_fixture  # noqa: F401
from live_rig import LAB, Stream, instance, kill, until
from rig import (A4, A6, B4, B6, DATA, TWO_PLANE, Record, ask, read_pcap, refusal, roce, tshark,
                 waybill, write_fabric, write_pcap)

ACK, BULK = 0x11, bytes(1024)
CLOS = {"planes": 2, "spines": 4, "leaves": 2, "hosts_per_leaf": 1}
HOSTS = {"h0": {"addresses": [A6, A4]}, "h1": {"addresses": [B6, B4]}}
PLACERS = pytest.mark.parametrize("placer", ["dpdk", "tc"])


def uplink_shares(result, host):
    sent = [link["bytes"] for link in result["links"] if link["from"] == host]
    return [count / sum(sent) for count in sent]


@pytest.mark.parametrize("placement", ["qp", "flowlet", "spray"])
def test_acks_in_between_do_not_put_all_data_on_one_plane(tmp_path, placement):
    result = ask("replay", DATA / "faults" / "lab.yaml", "--in", DATA / "faults" / "bidir.pcap",
                 "--placement", placement, "--out", tmp_path)
    for host in "h0", "h7":
        assert uplink_shares(result, host) == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("lead", [None, -0.15, -0.05, 0.05, 0.15, 0.2])
def test_soft_roce_in_both_directions_is_even_across_the_planes(tmp_path, lead):
    """Two ib_write_bw of four queue pairs each: as recorded, or started `lead` seconds apart."""
    records = read_pcap(DATA / "soft-roce" / "v6-write-both-ways-1024.pcap")

    def is_bs_transfer(record):
        return (record.frame[22:38] == ip_address(B6).packed) != (record.frame[62] == ACK)
    if lead is not None:
        shift = records[0].time + int(lead * 1e9) - next(filter(is_bs_transfer, records)).time
        records = sorted(record._replace(time=record.time + shift * is_bs_transfer(record))
                         for record in records)
    result = ask("replay", TWO_PLANE, "--in", write_pcap(tmp_path / "in.pcap", records),
                 "--out", tmp_path / "out", "--placement", "qp")
    for host in "h0", "h7":
        assert uplink_shares(result, host) == pytest.approx([0.5, 0.5], abs=0.02)


def replayed_evs(tmp_path, packets, **settings):
    """`packets` are (seconds, queue pair, opcode, payload). Each queue pair's EVs, in order."""
    frames = [(seconds, roce(A6, B6, qp, opcode=opcode, payload=payload))
              for seconds, qp, opcode, payload in packets]
    capture = write_pcap(tmp_path / "in.pcap", [Record(int((9 + time) * 1e9), frame, len(frame))
                                                for time, frame in frames])
    waybill("replay", write_fabric(tmp_path / "f.yaml", CLOS, hosts=HOSTS, **settings),
            "--in", capture, "--out", tmp_path / "out")
    evs = defaultdict(list)
    for link, labels, qp in tshark(tmp_path / "out" / "links.pcapng", "frame.interface_name",
                                   "ipv6.flow", "infiniband.bth.destqp"):
        if link.startswith("h0>"):
            evs[int(qp, 0)].append(int(labels.split(",")[0], 0) & 0xffff)
    return evs


@pytest.mark.parametrize("pins", [None, [5, 2, 7, 0]])
def test_a_queue_pair_moves_at_its_first_bulk_packet_and_never_again(tmp_path, pins):
    heavy = [16, 18, 20, 22]
    evs = replayed_evs(tmp_path, [(0, qp, 4, bytes(64)) for qp in range(16, 32)]
                       + [(second, qp, opcode, payload) for second in range(1, 5) for qp in heavy
                          for opcode, payload in ((4, BULK), (ACK, bytes(4)))],
                       **({"pins": {"h0": {"h1": pins}}} if pins else {}))
    assert [evs[qp][1:] for qp in heavy] == [[ev] * 8 for ev in pins or range(4)]


def test_messages_too_short_to_be_bulk_are_spread_whatever_shorter_ones_come_between(tmp_path):
    evs = replayed_evs(tmp_path, [(0, qp, 4, bytes(16 if qp % 2 else 512)) for qp in range(16, 32)])
    assert [evs[qp] for qp in range(16, 32, 2)] == [[ev] for ev in range(8)]


def test_a_path_that_a_finished_flow_has_freed_is_taken_first(tmp_path):
    evs = replayed_evs(tmp_path, [(0, qp, 4, BULK) for qp in range(16, 24)]
                       + [(second, qp, 4, BULK) for second in range(1, 5)
                          for qp in range(16, 24) if qp not in (19, 22)]
                       + [(4.5, 40, 4, BULK), (4.5, 41, 4, BULK)])
    assert {*evs[40], *evs[41]} == {*evs[19], *evs[22]} == {3, 6}


def placed():
    return {row["qp"]: row["ev"] for row in ask("show", "flows", "--node", "h0")["flows"]}


def bulk_lab(bench, placer="dpdk", pairs=range(16, 24), **settings):
    """Four paths, and a stream on them that has been placed."""
    if placer == "tc":
        bench.prepare_lab()
        with open("/proc/self/uid_map") as users:
            if users.read().split() != ["0", "0", "4294967295"]:
                pytest.skip("the kernel loads no BPF programs from a user namespace")
    a, b = bench.lab(*(["--placer", "tc"] if placer == "tc" else []),
                     fabric=bench.fabric(**{"probe_interval": "20ms", **settings}))
    stream = Stream(a, b, B6, pairs, len(BULK))
    pump_until(stream, lambda: len(placed()) == len(pairs))
    return stream


def pump_until(stream, condition):
    """Nothing is lost or reordered meanwhile."""
    until(lambda: stream.pump() or condition())


def states():
    return [row["state"] for row in ask("show", "paths", "--node", "h0")["paths"]
            if row["destination"] == f"{B6}/128"]


@PLACERS
def test_pinned_queue_pairs_return_to_their_pins_after_a_drain_and_after_a_cut(bench, placer):
    stream = bulk_lab(bench, placer, (16, 17), pins={"h0": {"h1": [3, 0]}})
    home = {16: 3, 17: 0}
    assert placed() == home
    waybill("drain", "p1")
    pump_until(stream, lambda: placed()[16] in (0, 2))
    waybill("undrain", "p1")
    pump_until(stream, lambda: placed() == home)

    waybill("lab", "cut", "p1-spine1:p1-leaf1")
    until(lambda: states()[3] == "assumed_bad")
    pump_until(stream, lambda: placed()[16] != 3)
    assert [row["pin"] for row in ask("show", "flows", "--node", "h0")["flows"]] == [3, 0]
    waybill("lab", "mend", "p1-spine1:p1-leaf1")
    pump_until(stream, lambda: placed() == home)


def crowd_plane_0(stream):
    waybill("drain", "p1")
    pump_until(stream, lambda: Counter(placed().values()) == {0: 4, 2: 4})
    waybill("undrain", "p1")
    stream.pump()


@PLACERS
def test_rebalance_spreads_what_a_drain_has_crowded_and_says_what_moved(bench, placer):
    stream = bulk_lab(bench, placer)
    assert "Nothing to move" in waybill("rebalance").stdout
    crowd_plane_0(stream)
    before = placed()
    planned = ask("rebalance", "--dry-run")["moved"]
    assert len(planned) == 4 and placed() == before

    result = ask("rebalance")
    assert result["moved"] == [{**row, "in_pause": True} for row in planned]
    assert all(row["from"] == before[row["qp"]] for row in planned)
    after = {**before, **{row["qp"]: row["to"] for row in planned}}
    assert placed() == after and Counter(after.values()) == dict.fromkeys(range(4), 2)

    def carried():
        return [row["packets"] for row in ask("show", "sids")["sids"] if "spine" in row["node"]]
    earlier = carried()
    for _ in range(50):
        stream.pump()
    assert all(now - then >= 2 * 2 * 50 for now, then in zip(carried(), earlier))
    assert placed() == after and ask("rebalance")["moved"] == []


def test_a_queue_pair_that_never_pauses_moves_only_because_it_was_asked_to(bench):
    stream = bulk_lab(bench, flowlet_gap="30s")
    crowd_plane_0(stream)
    asking = bench.spawn("rebalance", "--within", "100ms", stdout=-1, text=True)
    pump_until(stream, lambda: asking.poll() is not None)
    said = asking.stdout.read()
    assert asking.returncode == 0 and said.count("mid-stream") == 4, said
    assert Counter(placed().values()) == dict.fromkeys(range(4), 2)


def test_rebalance_refuses_what_it_cannot_do(bench):
    assert "nothing is running" in refusal("rebalance")
    bench.lab()
    assert "no node 'h9'" in refusal("rebalance", "--node", "h9")
    assert "--within" in refusal("rebalance", "--within", "5m")


def test_a_flow_file_of_the_first_format_keeps_every_queue_pair_on_its_path(bench):
    """
    The sample has h0's queue pairs 16 to 23, placed in that order on four paths and then crowded
    onto plane 0 by a drain. Its ticks are brought up to date, since they count from a boot.
    """
    sample = bytearray(lzma.decompress((DATA / "released" / "flows-1.xz").read_bytes()))
    slots, stored = 1 << 18, {}
    for slot, (ev, _, tag) in enumerate(struct.iter_unpack("<HHI", sample[:8 * slots])):
        if tag:
            struct.pack_into("<H", sample, 8 * slot + 2, time.monotonic_ns() >> 30 & 0xffff)
            (qp,) = struct.unpack_from("<I", sample, 20 * slots + 24 + 48 * slot + 40)
            stored[qp] = ev
    assert sorted(stored) == [*range(16, 24)] and {*stored.values()} == {0, 2}

    bench.lab(fabric=bench.fabric(probe_interval="20ms"))
    kill(instance()["dataplane"])
    (bench.run_dir / LAB / "flows").write_bytes(sample)
    waybill("lab", "up")
    assert placed() == stored
    Stream(bench.host("h0"), bench.host("h1"), B6, size=len(BULK)).pump()
    assert placed() == stored
