"""`ordered` in the simulator, and the bad links, late starts and timeouts that test it."""
import math

import pytest

from rig import ask, refusal, waybill, write_fabric
from test_sim import HOSTS_64, MIB, SMALL, crossing_us, simulate, times, wire_us

LINK = "p0-leaf0:p0-spine1"
ORDERED, QP = ("--placement", "ordered"), ("--placement", "qp")
# Each leaf has eight uplinks in all, and eight hosts.
TWO_TIERS = {"spines": 8, "leaves": 4, "hosts_per_leaf": 8}
THREE_TIERS = {"pods": 2, "super_spines": 2, "spines": 8, "leaves": 2, "hosts_per_leaf": 8}
TWO_PLANES = {"planes": 2, "spines": 4, "leaves": 4, "hosts_per_leaf": 8}
ONE_PATH = {"spines": 1, "leaves": 2, "hosts_per_leaf": 1}


def seen_by_nics(result):
    return result["reordered"], result["retransmitted"], result["timeouts"]


def marked_links(result):
    return {(link["from"], link["to"]) for link in result["links"] if link["marks"]}


def link_packets(result):
    return {(link["from"], link["to"]): link["packets"] for link in result["links"]}


@pytest.mark.parametrize("clos, seed, flags, least", [
    (TWO_TIERS, 1, [], 0.95),
    (TWO_PLANES, 2, [], 0.95),
    (THREE_TIERS, 3, [], 0.92),
    (TWO_TIERS, 4, ["--stagger", "10us"], 0.90),
    (TWO_TIERS, 5, ["--cut", f"{LINK}@100us", "--timeout", "4.3s"], 0.80),
    (THREE_TIERS, 6, ["--cut", f"{LINK}@100us"], 0.80),
    (TWO_TIERS, 7, ["--lossy", f"{LINK}=1%"], 0.88),
    (TWO_PLANES, 8, ["--lossy", f"{LINK}=1%"], 0.88),
])
def test_a_permutation_comes_near_the_ideal_and_the_nics_see_one_wire(tmp_path, clos, seed, flags,
                                                                      least):
    result = ask("sim", write_fabric(tmp_path / "fabric.yaml", clos), "--collective", "permutation",
                 "--size", "4MiB", "--seed", seed, *ORDERED, *flags)
    placers = result["placers"]
    assert least <= result["efficiency"] <= 1
    assert seen_by_nics(result) == (0, 0, 0) and result["delivered"] == 32 * 1024
    assert placers["reordered"] > 0 and placers["most_held"] > 0
    assert (placers["given_up"], placers["unsequenced"], placers["plain_peers"]) == (0, 0, 0)
    assert (placers["repaired"] > 0) == any(LINK in flag for flag in flags)


def test_marks_on_the_last_hop_reach_the_nics(tmp_path):
    result = simulate(tmp_path, [(4, 0), (8, 0)], 2 * MIB, *ORDERED)
    assert marked_links(result) == {("p0-leaf0", "h0")}
    assert result["cnps"] > 0 and seen_by_nics(result) == (0, 0, 0)


@pytest.mark.parametrize("slow_paths, reach_the_nic", [(1, False), (4, True)])
def test_marks_in_mid_fabric_reach_the_nic_only_if_steering_is_no_cure(tmp_path, slow_paths,
                                                                       reach_the_nic):
    """A quarter of the sender's 50G is more than a slow link takes. The last hop takes it all."""
    slow = [f"--slow=p0-leaf0:p0-spine{spine}=5G" for spine in range(slow_paths)]
    result = simulate(tmp_path, [(0, 4)], 2 * MIB, *ORDERED, "--slow=h0:p0-leaf0=50G", *slow,
                      queues={"kmin": "10kB", "kmax": "40kB"})
    assert marked_links(result) == {("p0-leaf0", f"p0-spine{spine}") for spine in range(slow_paths)}
    assert (result["cnps"] > 0) == reach_the_nic
    assert seen_by_nics(result) == (0, 0, 0)


def test_a_cold_start_costs_one_round_trip(tmp_path):
    warm, cold = (simulate(tmp_path, [(0, 4)], 4096, *ORDERED, "--delay", "50us", *flags)
                  for flags in ([], ["--cold"]))
    assert warm["completion_us"] == pytest.approx(wire_us(4096) + crossing_us(4, delay=50), abs=0.1)
    assert cold["completion_us"] - warm["completion_us"] == pytest.approx(8 * 50, abs=1)


def test_opening_the_sequences_is_in_no_count(tmp_path):
    """The job ends as its one packet arrives, when nothing has yet come back through the spine."""
    result = simulate(tmp_path, [(0, 1)], 1, *ORDERED, clos=ONE_PATH)
    assert ("p0-spine0", "p0-leaf0") not in link_packets(result)
    assert link_packets(result)["p0-leaf1", "h1"] == result["delivered"] == 1


def test_a_stagger_spreads_the_starts_evenly_and_leaves_the_ideal(tmp_path):
    pairs = [(host, host ^ 1) for host in range(32)]
    prompt, late, again, other = (
        simulate(tmp_path, pairs, 4096, *QP, *flags, clos=TWO_TIERS, probe_interval="off")
        for flags in ([], *(["--stagger", "1ms", "--seed", seed] for seed in (1, 1, 2))))
    starts = sorted((after - before) / 1000 for before, after in zip(times(prompt), times(late)))
    assert late == again and times(late) != times(other) and late["ideal_us"] == prompt["ideal_us"]
    assert 0 <= starts[0] and starts[-1] <= 1
    # Kolmogorov and Smirnov's test, at a level of 0.1%.
    assert max(abs(start - (i + 0.5) / 32) for i, start in enumerate(starts)) < 1.95 / math.sqrt(32)


def test_a_lossy_link_loses_its_share_in_both_directions(tmp_path):
    result = simulate(tmp_path, [(0, 1), (1, 0)], 8 * MIB, *ORDERED, "--lossy",
                      "p0-spine0:p0-leaf0=5%", clos=ONE_PATH)
    sent, lost = link_packets(result), result["drops"]["link_fault"]
    frames = sent["p0-leaf0", "p0-spine0"] + sent["p0-spine0", "p0-leaf0"]
    assert abs(lost - 0.05 * frames) < 3.5 * math.sqrt(frames * 0.05 * 0.95)
    assert sent["p0-leaf0", "p0-spine0"] - sent["p0-spine0", "p0-leaf1"] > lost / 3
    assert sent["p0-spine0", "p0-leaf0"] - sent["p0-leaf0", "h0"] > lost / 3
    assert seen_by_nics(result) == (0, 0, 0)


def test_a_slow_link_sets_the_pace_and_a_long_one_adds_its_delay(tmp_path):
    result = simulate(tmp_path, [(0, 1), (1, 0)], MIB, *QP, "--slow", "p0-leaf0:p0-spine0=25G",
                      "--delay", "p0-spine0:p0-leaf0=100us", "--delay", "2us", clos=ONE_PATH,
                      queues={"ecn": False, "buffer": "4MB"})
    expected = wire_us(MIB, 25) + crossing_us(4, delay=2) + 98
    assert times(result) == pytest.approx([expected] * 2, rel=0.01)
    assert result["ideal_us"] == pytest.approx(wire_us(MIB) + crossing_us(4, delay=2), rel=0.002)


@pytest.mark.parametrize("timeout, timeout_us", [("20ms", 20e3), ("4.3s", 4.3e6)])
def test_a_pinned_flow_on_a_cut_link_waits_for_its_timeout(tmp_path, timeout, timeout_us):
    result = simulate(tmp_path, [(src, src + 4) for src in range(4)], MIB, *QP, "--cut",
                      f"{LINK}@20us", "--timeout", timeout)
    assert result["timeouts"] == 1
    assert 0 < result["completion_us"] - timeout_us < 2 * wire_us(MIB)


def test_hosts_that_use_qp_keep_to_one_path_while_the_others_spray(tmp_path):
    """One host of each of the first four leaves sends, so a leaf's uplinks show what it does."""
    result = simulate(tmp_path, [(src, src + 16) for src in (0, 5, 10, 15)], MIB, *ORDERED,
                      "--qp-hosts", "50%", clos={**SMALL, "leaves": 8})
    used = [sum(link_packets(result).get((f"p0-leaf{leaf}", f"p0-spine{spine}"), 0) > 32
                for spine in range(4)) for leaf in range(4)]
    assert used == [4, 1, 4, 1]
    assert [flow["src"] for flow in result["flows"] if "alongside" in flow] == ["h5", "h15"]
    assert seen_by_nics(result) == (0, 0, 0)


def test_only_ordered_reports_its_placers():
    job = ("sim", HOSTS_64, "--collective", "ring", "--ranks", "h0,h8", "--size", MIB, "--compare",
           "--lossy", "h0:p0-leaf0=5%")
    (name, placers), = [(run["placement"], run["placers"]) for run in ask(*job)["runs"]
                        if "placers" in run]
    assert name == "ordered" and placers["repaired"] > placers["duplicates"]
    assert f"repaired {placers['repaired']} (" in waybill(*job).stdout


@pytest.mark.parametrize("flags, cause", [
    (["--stagger", "10"], "up to 1s"),
    (["--stagger", "soon"], "'soon'"),
    (["--timeout", "0"], "--timeout"),
    (["--timeout", "2m"], "up to 60s"),
    (["--lossy", LINK], f"{LINK}=1%"),
    (["--lossy", f"{LINK}="], "a share"),
    (["--lossy", f"{LINK}=101%"], "up to 100%"),
    (["--lossy", f"{LINK}=nan"], "a share"),
    (["--lossy", "h0:h1=1%"], "h0"),
    (["--slow", f"{LINK}=200G"], "the fabric's"),
    (["--slow", f"{LINK}=25"], "25G"),
    (["--delay", f"{LINK}=2us", "--delay", "3us"], "the other links'"),
    (["--delay", "2us", "--delay", "3us"], "twice"),
    (["--delay", "0"], "1us"),
    (["--qp-hosts", "half"], "'half'"),
])
def test_bad_conditions_are_refused(flags, cause):
    assert cause in refusal("sim", HOSTS_64, "--collective", "ring", "--size", 1, *flags)


def test_a_dead_path_stays_left_while_the_others_are_marked_and_late(tmp_path):
    """It has no marks, so it would draw the data and the polls if a needless repair revived it."""
    result = ask("sim", write_fabric(tmp_path / "fabric.yaml", {**TWO_PLANES, "leaves": 8}),
                 "--collective", "permutation", "--size", "4MiB", "--cut", f"{LINK}@100us",
                 *ORDERED)
    assert result["marks"] > 0 and result["placers"]["duplicates"] > 0
    assert result["efficiency"] >= 0.8 and seen_by_nics(result) == (0, 0, 0)


@pytest.mark.parametrize("queues", [{"pfc": []}, {"trim": True}], ids=["drops", "trims"])
def test_an_incast_that_overflows_its_queue_is_slowed_and_repaired(tmp_path, queues):
    fabric = write_fabric(tmp_path / "fabric.yaml", TWO_TIERS, queues={**queues, "buffer": "200kB"})
    (tmp_path / "pairs").write_text("".join(f"h{host} h0\n" for host in range(8, 24)))
    ordered, qp = (ask("sim", fabric, "--pairs", tmp_path / "pairs", "--size", "1MiB", *placement)
                   for placement in (ORDERED, QP))
    assert ordered["drops"]["queue_full"] > 0 and ordered["placers"]["given_up"] == 0
    assert seen_by_nics(ordered) == (0, 0, 0) and ordered["efficiency"] >= qp["efficiency"]
