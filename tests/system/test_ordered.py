"""Ordered placement in the offline verbs, and its wire format as docs/ordered.md gives it."""
import struct
from collections import Counter

import pytest
import yaml
from scapy.layers.inet6 import ICMPv6PacketTooBig, IPv6, IPv6ExtHdrDestOpt
from scapy.layers.l2 import Ether
from scapy.utils import PcapNgReader

from packets import placer, rdma
from rig import (A4, A6, B4, B6, DATA, Record, ask, balances, framed, read_pcap, refusal, roce,
                 tshark, waybill, write_fabric, write_pcap, write_yaml)

CLOS = {"planes": 2, "spines": 4, "leaves": 2, "hosts_per_leaf": 1}  # eight paths
HOSTS = {"h0": {"addresses": [A6, A4]}, "h1": {"addresses": [B6, B4]}}
VLANS = [{"node": "*", "vlan": 7}]
CAPTURES = [path for path in sorted((DATA / "soft-roce").glob("*.pcap"))
            if "usid" not in path.name]  # a placer refuses those
ROCE_HEADERS = 40 + 8 + 12 + 16 + 4  # IPv6, UDP, BTH, RETH and ICRC


def fabric(tmp_path, placement="ordered", **settings):
    return write_fabric(tmp_path / f"{placement}.yaml", CLOS, hosts=HOSTS, placement=placement,
                        **settings)


def one_queue_pair(tmp_path, src=A6, dst=B6, snap=None):
    """64 packets, 5 us apart."""
    frames = [roce(src, dst, 7, psn=psn, payload=bytes([psn]) * 1024, opcode=7)
              for psn in range(64)]
    return write_pcap(tmp_path / "in.pcap", [Record(10**9 + 5000 * psn, frame[:snap], len(frame))
                                             for psn, frame in enumerate(frames)])


def replay(file, capture, *flags):
    """The result, and the folder of its captures."""
    out = file.with_suffix("")
    result = ask("replay", file, "--in", capture, "--out", out, *flags)
    assert balances(result)
    return result, out


def delivered(out):
    return (out / "delivered.pcap").read_bytes()


def sent_by(out, node):
    """The comment and the frame of each packet that the node put on a link."""
    path = out / "links.pcapng"
    with PcapNgReader(str(path)) as frames:
        return [(comment, Ether(bytes(frame))) for (link, comment), frame
                in zip(tshark(path, "frame.interface_name", "frame.comment"), frames)
                if link.startswith(f"{node}>")]


def crc32c(data):
    """RFC 3720, appendix B.4."""
    crc = 0xffffffff
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82f63b78 * (crc & 1)
    return crc ^ 0xffffffff


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_real_roce_is_delivered_exactly_as_under_qp(tmp_path, capture):
    _, plain = replay(fabric(tmp_path, "qp"), capture, "--assign")
    _, ordered = replay(fabric(tmp_path), capture, "--assign")
    assert delivered(ordered) == delivered(plain)


@pytest.mark.parametrize("pair, snap, settings, flags", [
    ((A6, B6), None, {}, ["--probes"]),
    ((A4, B4), None, {"devices": VLANS}, []),
    ((A6, B6), 96, {}, []),
    ((A6, B6), None, {"queues": True}, []),
], ids=["probes", "ipv4 in vlans", "snap length", "queues"])
@pytest.mark.parametrize("cut", [None, "p0-leaf1:p0-spine2", "h0:p1-leaf0"])
def test_one_queue_pair_takes_every_path_and_arrives_whole_even_across_a_cut(
        tmp_path, pair, snap, settings, flags, cut):
    capture = one_queue_pair(tmp_path, *pair, snap)
    _, plain = replay(fabric(tmp_path, "qp", **settings), capture)
    result, out = replay(fabric(tmp_path, **settings), capture, *flags,
                         *(["--cut", cut] if cut else []))
    assert len(read_pcap(out / "delivered.pcap")) == 64 and delivered(out) == delivered(plain)
    assert [flow["paths"] for flow in result["flows"]] == [4 if cut == "h0:p1-leaf0" else 8]


def test_the_wire_format_is_the_manuals(tmp_path):
    capture = one_queue_pair(tmp_path)
    _, out = replay(fabric(tmp_path), capture)
    forth, back = sent_by(out, "h0"), sent_by(out, "h1")
    hello = bytes(forth[0][1][IPv6].payload)
    assert (forth[0][0], forth[0][1].nh, hello[:4]) == ("hello", 253, b"WBP1")
    for comment, frame in back:
        body = bytes(frame[IPv6].payload)
        assert (frame.nh, frame.tc >> 2, body[:4]) == (253, 48, b"WBF1")
        assert body[4:8] == struct.pack("!I", crc32c(body[8:]))
        assert comment == ["accept", "acknowledgement"][body[36]]
        assert body[8:16] in hello and body[16:24] in hello
        assert len(body) == 48 + 8 * (body[37] + body[38])
    first, last = (struct.unpack_from("!I", bytes(back[at][1][IPv6].payload), 32)[0]
                   for at in (0, -1))
    assert last == first + 64

    data = [(comment, frame) for comment, frame in forth if comment.startswith("packet")]
    assert [comment for comment, _ in data] == [f"packet {n + 1}" for n in range(64)]
    for n, (_, frame) in enumerate(data):
        header = frame[IPv6ExtHdrDestOpt]
        (option,) = header.options
        assert (frame.nh, header.nh, header.len, option.otype) == (60, 41, 0, 0x5e)
        assert int.from_bytes(option.optdata, "big") & 0x7fffffff == first + n
    assert sorted(Counter(frame.fl & 0xffff for _, frame in data).values()) == [8] * 8
    # Wireshark reads past the header, to RoCE.
    assert [psn for link, psn in tshark(out / "links.pcapng", "frame.interface_name",
                                        "infiniband.bth.psn")
            if link.startswith("h0>") and psn] == [str(psn) for psn in range(64)]


def test_each_repair_is_labelled_with_the_packet_that_it_repeats(tmp_path):
    file, capture = fabric(tmp_path), one_queue_pair(tmp_path)
    result, out = replay(file, capture, "--cut", "p0-leaf1:p0-spine2")
    sent = sent_by(out, "h0")
    inner = {comment: bytes(frame)[14 + 48:] for comment, frame in sent}
    repairs = [comment for comment, _ in sent if comment.startswith("repair of ")]
    doomed = [comment for comment, frame in sent
              if comment.startswith("packet") and frame.fl & 0xffff == 4]  # plane 0, spine 2
    assert sorted(repairs) == sorted(f"repair of {comment}" for comment in doomed) != []
    assert all(inner[f"repair of {comment}"] == inner[comment] for comment in doomed)
    assert {comment for comment, _ in sent if "packet" not in comment} == {"hello", "poll"}
    assert "spread over 8 paths" in waybill("replay", file, "--in", capture, "--out", out).stdout


def test_one_node_gets_no_answer_to_its_hellos_and_places_as_qp(tmp_path):
    capture = one_queue_pair(tmp_path)

    def sent(placement):
        _, out = replay(fabric(tmp_path, placement), f"nic={capture}", "--node", "h0")
        return [record for port in ("p0", "p1") for record in read_pcap(out / f"{port}.pcap")]
    ordered = sent("ordered")
    hellos = [record for record in ordered if record.frame[14 + 6] == 253]
    assert [record for record in ordered if record not in hellos] == sent("qp")
    assert hellos and all(record.time >= 10**9 for record in hellos)


def test_thousands_of_hosts_each_open_a_sequence(tmp_path):
    frames = [roce(f"10.1.{n // 250}.{n % 250 + 1}", f"10.2.{n // 250}.{n % 250 + 1}", 7)
              for n in range(1000)]
    capture = write_pcap(tmp_path / "in.pcap", frames)
    outs = [replay(write_fabric(tmp_path / f"{placement}.yaml",
                                {"spines": 4, "leaves": 64, "hosts_per_leaf": 32},
                                placement=placement), capture, "--assign")[1]
            for placement in ("qp", "ordered")]
    assert len(read_pcap(outs[1] / "delivered.pcap")) == 1000
    assert delivered(outs[1]) == delivered(outs[0])


def test_trace_follows_a_lost_packets_repair(tmp_path):
    file = fabric(tmp_path)
    healthy = ask("trace", file, "h0", "h1")
    nodes = [hop["node"] for hop in healthy["hops"]]
    assert healthy["delivered"] and "repair" not in healthy
    decoded = ask("decode", file, healthy["hops"][0]["address"])
    assert nodes[2] in decoded["usids"][0]["meaning"]
    cut = ["--cut", f"{nodes[2]}:{nodes[3]}"]
    repaired = ask("trace", file, "h0", "h1", *cut)
    assert (repaired["delivered"], repaired["repair"]) == (True, 1)
    assert repaired["ev"] != healthy["ev"] and len(repaired["hops"]) == 5
    said = waybill("trace", file, "h0", "h1", *cut).stdout
    assert said.index(f"Dropped at {nodes[2]}") < said.index("again") < said.index("Delivered")
    # A path that is asked for is the only one tried.
    assert ask("trace", file, "h0", "h1", "--ev", healthy["ev"], *cut,
               status=1)["drop"] == "link_down"


@pytest.mark.parametrize("flags", [[], ["--ev", 3]])
def test_trace_counts_the_sequence_header_against_the_mtu(tmp_path, flags):
    command = "trace", fabric(tmp_path, mtu=9000), "h0", "h1", *flags, "--size"
    assert ask(*command, 9000 - 48)["delivered"]
    assert ask(*command, 9000 - 47, status=1)["drop"] == "too_big"


def test_a_sender_is_told_the_mtu_less_both_headers(tmp_path):
    packets = [rdma(size=9000 - 48), rdma(size=9000 - 47)]
    _, out = replay(fabric(tmp_path), write_pcap(tmp_path / "in.pcap", map(framed, packets)))
    fitted, refused = (Ether(record.frame) for record in read_pcap(out / "delivered.pcap"))
    assert (len(fitted[IPv6]), refused[ICMPv6PacketTooBig].mtu) == (9000 - 48, 9000 - 48)


@pytest.mark.parametrize("roce_mtu", [2048, 4096])
def test_an_mtu_in_which_only_qp_has_room_is_refused_with_the_one_that_is_needed(tmp_path,
                                                                                 roce_mtu):
    needed = roce_mtu + ROCE_HEADERS + 40 + 8
    advice = f"raise 'mtu' to {needed} or more"
    assert ask("check", fabric(tmp_path, mtu=needed, roce_mtu=roce_mtu))["roce_mtu"] == roce_mtu
    assert ask("check", fabric(tmp_path, mtu=needed - 9))["roce_mtu"] == roce_mtu // 2
    assert advice in refusal("check", fabric(tmp_path, mtu=needed - 9, roce_mtu=roce_mtu))
    assert advice in refusal("check", fabric(tmp_path, mtu=needed - 1))
    plain = fabric(tmp_path, "qp", mtu=needed - 8)
    assert ask("check", plain)["roce_mtu"] == roce_mtu
    assert advice in refusal("replay", plain, "--placement", "ordered", "--in",
                             one_queue_pair(tmp_path), "--out", tmp_path)
    assert advice in refusal("sim", plain, "--placement", "ordered", "--collective", "permutation",
                             "--size", "4KiB")


@pytest.mark.parametrize("node, complaint", [
    (placer(mtu=4216), "on port p1, ordered placement adds 8 bytes"),
    (placer(["200:300:400:500:600:700:e046"]), "needs paths of one container, and EV 0 has 2"),
])
def test_a_node_that_cannot_run_it_is_refused(tmp_path, node, complaint):
    file = write_yaml(tmp_path / "node.yaml", node)
    assert complaint in refusal("replay", file, "--placement", "ordered", "--in",
                                f"p0={one_queue_pair(tmp_path)}", "--out", tmp_path)
    node["policies"][0]["placement"] = "ordered"
    assert complaint in refusal("check", write_yaml(file, node))


def test_check_recommends_it_and_says_that_pins_do_not_apply(tmp_path):
    assert "warning" not in waybill("check", fabric(tmp_path)).stdout
    for placement in "qp", "spray":
        assert " ordered " in waybill("check", fabric(tmp_path, placement)).stdout
    planned = tmp_path / "planned.yaml"
    done = waybill("plan", fabric(tmp_path), "--collective", "permutation", "--out", planned)
    assert "pins apply only with 'placement: qp', and this fabric has 'ordered'" in done.stderr
    assert yaml.safe_load(planned.read_text())["pins"]
    assert "which only qp placement heeds" in waybill("check", planned).stdout


@pytest.mark.parametrize("kind", ["linux", "frr", "sonic"])
def test_an_exported_host_says_that_it_runs_as_qp(tmp_path, kind):
    for placement in "qp", "ordered":
        said = waybill("config", fabric(tmp_path, placement), "h0", "--format", kind)
        assert ("runs ordered as it does qp" in said.stdout) == (placement == "ordered")
