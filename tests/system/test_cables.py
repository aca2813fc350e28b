"""Every verb agrees on what is there: VLANs on ports, and cables that the file leaves out.

    unplugged.yaml:   p0-spine0   p0-spine1
                       /     \\     :    \\         : is not laid
                    p0-leaf0  `---------p0-leaf1
                     h0  h1              h2  h3
"""
import csv

import pytest
import yaml

from live_rig import bench_fixture  # noqa: F401
from live_rig import Stream, port
from rig import (DATA, after_hops, ask, balances, read_pcap, refusal, roce, waybill, write_fabric,
                 write_pcap)

CLOS = {"spines": 2, "leaves": 2, "hosts_per_leaf": 2}
GAP = {"p0-leaf0", "p0-spine1"}
H0, H2, H3 = "fd77:1::1", "fd77:1::3", "fd77:1::4"


def unplug(node, port="*"):
    return {"node": node, "port": port, "device": "none"}


@pytest.fixture(params=["both ends", "lower end", "upper end", "pattern"])
def fabric(request, tmp_path):
    rules = {"lower end": [unplug("p0-leaf0", "p0-spine1")],
             "upper end": [{"device": "eth{index}"}, unplug("p0-spine1", "p0-leaf0")],
             "pattern": [unplug("p*-spine[1]"), {"port": "*leaf1", "device": "eth{index}"}]}
    if request.param not in rules:
        return DATA / "faults" / "unplugged.yaml"
    return write_fabric(tmp_path / "f.yaml", CLOS, devices=rules[request.param])


def crosses(hops):
    return any({a, b} == GAP for a, b in zip(hops, hops[1:]))


def replay(file, tmp_path, frames, *flags, status=0):
    result = ask("replay", file, "--in", write_pcap(tmp_path / "in.pcap", frames), "--out",
                 tmp_path / "out", *flags, status=status)
    assert balances(result)
    return result


def test_no_path_plan_or_table_crosses_an_unplugged_cable(fabric):
    listed = ask("paths", fabric, "h0", "h2")
    assert [path["ev"] for path in listed["paths"]] == [0] and listed["unplugged_evs"] == [1]
    assert (ask("check", fabric)["links"], ask("check", fabric)["unplugged_links"]) == (7, 1)
    plan = ask("plan", fabric, "--collective", "all-to-all")
    assert {flow["ev"] for flow in plan["flows"]} == {0} and plan["max_link_load"] == 4
    for host, far in ("h0", H2), ("h2", H0):
        policy, = [policy for policy in ask("config", fabric, host)["policies"]
                   if policy["prefix"].split("/")[0] == far]
        assert [path.get("denied", False) for path in policy["paths"]] == [False, True]
    for node, peer in GAP, reversed(list(GAP)):
        assert [port["name"] for port in ask("config", fabric, node)["ports"]
                if port.get("device") == "none"] == [peer]


def test_no_export_lays_an_unplugged_cable(fabric):
    rows = csv.DictReader(waybill("config", fabric, "--format", "cabling").stdout.splitlines())
    assert [{row["a_node"], row["b_node"]} for row in rows if row["state"] != "active"] == [GAP]
    lab = yaml.safe_load(waybill("config", fabric, "--format", "containerlab").stdout)
    laid = [{end.split(":")[0] for end in link["endpoints"]} for link in lab["topology"]["links"]]
    assert len(laid) == 7 and GAP not in laid


def test_no_packet_crosses_an_unplugged_cable(fabric, tmp_path):
    for src, dst in ("h0", "h2"), ("h3", "h1"):
        trace = ask("trace", fabric, src, dst, "--ev", 1)
        assert trace["ev"] == 0 and not crosses([hop["node"] for hop in trace["hops"]])
    frames = [roce(*pair, qp, payload=bytes(1024)) for qp in range(2, 10)
              for pair in ((H0, H2), (H2, H0))]
    result = replay(fabric, tmp_path, frames, "--placement", "spray")
    assert result["out"] == 16
    assert GAP not in [{link["from"], link["to"]} for link in result["links"]]


def test_no_simulation_crosses_an_unplugged_cable():
    result = ask("sim", DATA / "faults" / "unplugged.yaml", "--collective", "all-to-all", "--size",
                 "32KiB", "--compare")
    for run in result["runs"]:
        used = [{link["from"], link["to"]} for link in run["links"]]
        assert run["unfinished"] == 0 and {"p0-leaf0", "p0-spine0"} in used and GAP not in used
        assert not run["drops"]


def test_a_lab_lacks_an_unplugged_cable(bench):
    h0, _ = bench.lab(fabric=DATA / "faults" / "unplugged.yaml")
    Stream(h0, bench.host("h2"), H2, size=1024).pump()
    assert port("p0-leaf0", "p0-spine0")["tx_packets"] >= 16
    assert port("p0-spine1", "p0-leaf0")["rx_packets"] == 0
    assert "last path between h0 and h2" in refusal("drain", "p0-spine0")


@pytest.mark.parametrize("rules", [[unplug("h3")], [unplug("h3", "nic")], [unplug("*", "h3")]])
def test_an_unplugged_host_is_not_there(tmp_path, rules):
    file = write_fabric(tmp_path / "f.yaml", CLOS, devices=rules)
    assert ask("check", file)["hosts"] == ask("plan", file, "--collective", "ring")["ranks"] == 3
    assert "h3 is unplugged" in refusal("plan", file, "--collective", "ring", "--ranks", "h2-h3")
    assert ask("paths", file, "h0", "h3", status=1)["paths"] == []
    for pair in ("h0", "h3"), ("h3", "h0"):
        assert ask("trace", file, *pair, status=1)["drop"] == "link_down"
    result = replay(file, tmp_path, [roce(H0, H3, 2), roce(H3, H0, 2)], status=1)
    assert result["drops"] == {"link_down": 2}


def test_one_node_sends_and_receives_nothing_on_an_unplugged_port(tmp_path):
    file = write_fabric(tmp_path / "f.yaml", CLOS, devices=[unplug("p0-leaf0", "h0")])
    capture = write_pcap(tmp_path / "in.pcap", [roce(H0, H2, 2)])
    result = ask("replay", file, "--node", "h0", "--in", f"nic={capture}", "--in", f"p0={capture}",
                 "--out", tmp_path / "out", status=1)
    assert result["drops"] == {"link_down": 2} and balances(result)


@pytest.mark.parametrize("more", [{"drained": ["p0-spine0"]},
                                  {"devices": [unplug("p0-leaf0", "p0-spine*")]}])
def test_check_names_hosts_that_are_left_with_no_path(tmp_path, more):
    file = write_fabric(tmp_path / "f.yaml", CLOS,
                        **{"devices": [unplug("p0-leaf0", "p0-spine1")], **more})
    assert "every path between h0 and h2" in waybill("check", file, status=1).stderr
    assert ask("trace", file, "h0", "h1")["delivered"]


@pytest.mark.parametrize("rules, tag", [
    ([{"port": "nic", "vlan": 100}], 100),
    ([{"node": "h0", "port": "nic", "vlan": 100}], None),
    ([{"vlan": 7}, {"node": "h2", "port": "nic", "vlan": 4094}], 4094)])
def test_vlans_change_nothing_but_the_tags(tmp_path, rules, tag):
    plain = write_fabric(tmp_path / "plain.yaml", CLOS)
    tagged = write_fabric(tmp_path / "tagged.yaml", CLOS, devices=rules)
    for flags in ["--all"], ["--ipv4"]:
        assert ask("trace", tagged, "h0", "h2", *flags) == ask("trace", plain, "h0", "h2", *flags)
    frames = [roce(H0, H2, qp, payload=bytes(1024)) for qp in (2, 3)]
    # The capture's own tag belongs to the place where it was taken.
    captured = [frames[0], frames[1][:12] + b"\x81\x00\x00\x05" + frames[1][12:]]
    flows = replay(plain, tmp_path, captured)["flows"]
    assert replay(tagged, tmp_path, captured)["flows"] == flows
    header = (b"\x81\x00" + tag.to_bytes(2, "big") if tag else b"") + b"\x86\xdd"
    assert [record.frame[12:] for record in read_pcap(tmp_path / "out" / "delivered.pcap")] == [
        header + after_hops(frame[14:], 2) for frame in frames]
    job = ["--collective", "ring", "--size", "16KiB"]
    assert ask("sim", tagged, *job) == ask("sim", plain, *job)
