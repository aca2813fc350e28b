"""The simulator, held to arithmetic."""
import math
import random
import statistics
from collections import Counter
from html.parser import HTMLParser
from itertools import combinations_with_replacement

import pytest

from rig import ROOT, ask, read_pcap, refusal, roce, waybill, write_fabric, write_pcap

HOSTS_64 = ROOT / "conf" / "64-hosts.yaml"
SMALL = {"spines": 4, "leaves": 4, "hosts_per_leaf": 4}
PLACEMENTS = ["plan", "qp", "hash", "spray", "flowlet", "ordered", "adaptive"]
MIB = 1 << 20

# Preamble and gap, Ethernet and FCS, two IPv6 headers, UDP, BTH and ICRC.
OVERHEAD = 20 + 18 + 2 * 40 + 8 + 12 + 4


def wire_us(size, gbps=100):
    return (size + OVERHEAD * math.ceil(size / 4096)) * 8 / gbps / 1000


def crossing_us(links, gbps=100, delay=1):
    """What a path adds: its cables, and a packet's time in each switch."""
    return links * delay + (links - 1) * wire_us(4096, gbps)


def simulate(folder, pairs, size, *flags, clos=SMALL, status=0, **settings):
    (folder / "pairs").write_text("".join(f"h{src} h{dst}\n" for src, dst in pairs))
    return ask("sim", write_fabric(folder / "fabric.yaml", clos, **settings),
               "--pairs", folder / "pairs", "--size", size, *flags, status=status)


def permute(*flags, **options):
    return ask("sim", HOSTS_64, "--collective", "permutation", *flags, **options)


def times(result):
    return [flow["time_us"] for flow in result["flows"]]


@pytest.mark.parametrize("seed", range(21))
def test_a_lone_flow_takes_its_time_on_the_wire(tmp_path, seed):
    rng = random.Random(seed)
    dst, links = rng.choice([(1, 2), (4, 4), (16, 6)])
    size, gbps, delay = rng.randint(MIB, 4 * MIB), rng.choice([25, 100, 400]), rng.choice([1, 5])
    result = simulate(tmp_path, [(0, dst)], size, "--placement", PLACEMENTS[seed % 7],
                      "--delay", f"{delay}us", clos={**SMALL, "pods": 2, "super_spines": 2},
                      speed=f"{gbps}G", style=rng.choice(["un", "ua"]))
    expected = wire_us(size, gbps) + crossing_us(links, gbps, delay)
    assert result["completion_us"] == pytest.approx(expected, rel=0.01)
    assert result["ideal_us"] == pytest.approx(expected, rel=0.002)
    assert 0.99 < result["efficiency"] <= 1
    assert (result["marks"], result["pauses"], result["drops"]) == (0, 0, {})


def incast(folder, senders, *flags, **queues):
    return simulate(folder, [(src, 0) for src in range(4, 4 + senders)], 4 * MIB, "--placement",
                    *flags or ["plan"], queues=queues or True)


@pytest.mark.parametrize("senders", [2, 4, 12])
def test_an_incast_shares_fairly_and_loses_nothing(tmp_path, senders):
    result = incast(tmp_path, senders)
    rates = [1 / time for time in times(result)]
    jain = sum(rates) ** 2 / (senders * sum(rate ** 2 for rate in rates))
    assert jain > 0.95 and result["marks"] > 0
    assert result["completion_us"] >= senders * wire_us(4 * MIB)
    assert (result["drops"], result["retransmitted"]) == ({}, 0)


def test_pauses_alone_keep_the_link_of_an_incast_full(tmp_path):
    result = incast(tmp_path, 12, ecn=False)
    assert result["completion_us"] == pytest.approx(12 * wire_us(4 * MIB), rel=0.01)
    assert result["pauses"] > 0 and (result["marks"], result["drops"]) == (0, {})


def test_without_pauses_an_incast_loses_packets_and_resends_them(tmp_path):
    result = incast(tmp_path, 12, pfc=[], buffer="200kB")
    assert result["retransmitted"] >= result["drops"]["queue_full"] > 0
    assert (result["pauses"], result["unfinished"], result["delivered"]) == (0, 0, 12 * 1024)


def test_trimming_resends_just_what_was_trimmed_and_waits_for_no_timeout(tmp_path):
    result = incast(tmp_path, 12, "spray", trim=True, buffer="200kB")
    assert result["retransmitted"] == result["trimmed"] > 0
    assert (result["timeouts"], result["pauses"], result["drops"]) == (0, 0, {})


def fullest_bin(balls, bins):
    """The mean and variance of the fullest bin's count, from every way to fill the bins."""
    odds = Counter()
    for choice in combinations_with_replacement(range(bins), balls):
        counts = Counter(choice).values()
        odds[max(counts)] += (math.factorial(balls) / math.prod(map(math.factorial, counts))
                              / bins ** balls)
    mean = sum(count * share for count, share in odds.items())
    return mean, sum((count - mean) ** 2 * share for count, share in odds.items())


def test_the_worst_link_under_hashing_is_that_of_balls_in_bins(tmp_path):
    """Each of 32 leaves hashes eight flows onto its eight uplinks."""
    packets, worst = 4, []
    for seed in range(12):
        result = simulate(tmp_path, [(src, src + 256) for src in range(256)], packets * 4096,
                          "--placement", "hash", "--seed", seed, probe_interval="off",
                          clos={"spines": 8, "leaves": 64, "hosts_per_leaf": 8})
        worst += [max(link["packets"] / packets for link in result["links"]
                      if link["from"] == f"p0-leaf{leaf}" and "spine" in link["to"])
                  for leaf in range(32)]
    mean, variance = fullest_bin(8, 8)
    assert abs(statistics.mean(worst) - mean) < 3.5 * math.sqrt(variance / len(worst))
    assert statistics.variance(worst) == pytest.approx(variance, rel=0.3)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_planned_permutation_comes_within_5_percent_of_the_ideal(seed):
    result = permute("--size", "4MiB", "--placement", "plan", "--seed", seed)
    assert 0.95 <= (wire_us(4 * MIB) + crossing_us(4)) / result["completion_us"] <= 1
    assert (result["marks"], result["reordered"], len(result["flows"])) == (0, 0, 64)


def test_each_step_of_a_ring_waits_for_the_one_before(tmp_path):
    ranks, step = 4, 16 * 4096
    steps = 2 * (ranks - 1)
    result = ask("sim", write_fabric(tmp_path / "fabric.yaml", SMALL), "--collective", "ring",
                 "--ranks", "h0,h4,h8,h12", "--size", steps * step, "--delay", "20us")
    assert result["completion_us"] == pytest.approx(
        steps * (wire_us(step) + crossing_us(4, delay=20)), rel=0.01)


def test_a_tree_goes_up_to_its_root_before_it_comes_down(tmp_path):
    result = ask("sim", write_fabric(tmp_path / "fabric.yaml", SMALL), "--collective", "tree",
                 "--ranks", "h0,h4,h8,h12", "--size", 4096, "--delay", "100us")
    levels = {(flow["src"], flow["dst"]): round(flow["time_us"] / 400) for flow in result["flows"]}
    assert levels == {("h12", "h4"): 1, ("h8", "h0"): 1, ("h4", "h0"): 2,
                      ("h0", "h4"): 3, ("h0", "h8"): 3, ("h4", "h12"): 4}


def test_an_all_to_all_is_bound_by_the_links_of_its_hosts(tmp_path):
    result = ask("sim", write_fabric(tmp_path / "fabric.yaml", SMALL), "--collective", "all-to-all",
                 "--size", "256KiB", "--placement", "plan")
    assert result["ideal_us"] == pytest.approx(15 * wire_us(256 << 10), rel=0.01)
    assert result["completion_us"] >= result["ideal_us"] and len(result["flows"]) == 16 * 15


def test_a_seed_gives_one_result_and_another_seed_another():
    first, again, other = (permute("--size", "512KiB", "--ranks", 32, "--compare", "--seed", seed)
                           for seed in (7, 7, 8))
    assert first == again and first["runs"] != other["runs"]
    assert [run["placement"] for run in first["runs"]] == PLACEMENTS
    assert {run["placement"] for run in first["runs"] if run["reordered"]} == {"spray", "adaptive"}


def test_after_a_cut_pinned_flows_wait_for_probes_and_sprayed_ones_go_on(tmp_path):
    pairs = [(src, src + 4) for src in range(4)]
    pinned, sprayed = (simulate(tmp_path, pairs, 4 * MIB, "--placement", placement, "--cut",
                                "p0-leaf0:p0-spine1@100us") for placement in ("plan", "spray"))
    unharmed = [time for time in times(pinned) if time < 1.02 * pinned["ideal_us"]]
    assert len(unharmed) == 3 and pinned["timeouts"] > 0 and pinned["drops"]
    # Three of four uplinks are left; probes need three intervals of 3 ms.
    assert 100 + (wire_us(4 * MIB) - 100) * 4 / 3 < sprayed["completion_us"] < 2000
    assert 6000 < pinned["completion_us"] < 20000


def test_a_flow_with_no_path_left_is_reported_as_unfinished(tmp_path):
    result = simulate(tmp_path, [(0, 4), (1, 5)], MIB, "--cut", "h0:p0-leaf0@10us", status=1)
    assert (result["unfinished"], result["completion_us"], result["efficiency"]) == (1, None, 0)
    assert [time is None for time in times(result)] == [True, False]


@pytest.mark.parametrize("style", ["un", "ua"])
def test_replay_with_the_pins_loads_exactly_the_planned_links(tmp_path, style):
    clos = {"planes": 2, "pods": 2, "super_spines": 2, "spines": 2, "leaves": 2,
            "hosts_per_leaf": 2}
    fabric = write_fabric(tmp_path / "fabric.yaml", clos, style=style)
    plan = ask("plan", fabric, "--collective", "all-to-all", "--qps", 2, "--out", fabric)
    planned, frames = Counter(), []
    paths = {pair: ask("paths", fabric, *pair)["paths"]
             for pair in {(flow["src"], flow["dst"]) for flow in plan["flows"]}}
    for qp, flow in enumerate(plan["flows"], 100):
        hops = paths[flow["src"], flow["dst"]][flow["ev"]]["hops"]
        planned.update(zip(hops, hops[1:]))
        frames.append(roce(*(f"fd77:1::{int(flow[end][1:]) + 1:x}" for end in ("src", "dst")), qp))
    result = ask("replay", fabric, "--in", write_pcap(tmp_path / "in.pcap", frames),
                 "--out", tmp_path / "out")
    assert {(link["from"], link["to"]): link["packets"] for link in result["links"]} == planned
    assert len(read_pcap(tmp_path / "out" / "delivered.pcap")) == len(frames)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_a_name_stays_text(tmp_path):
    name = "<script>alert('&lt;')</script>"
    result = simulate(tmp_path, [(0, 4), (1, 5)], MIB, "--compare", "--report",
                      tmp_path / "report.html", fabric=name)
    page = Page((tmp_path / "report.html").read_text())
    assert name in page.text and page.tags["svg"] > len(PLACEMENTS)
    assert "script" not in page.tags and page.attributes.isdisjoint({"src", "href"})
    assert all(f"{run['completion_us']:.1f}" in page.text for run in result["runs"])


@pytest.mark.parametrize("flags, cause", [
    ([], "--size"),
    (["--size", "0"], "--size"),
    (["--size", "4 apples"], "--size"),
    (["--size", "9GiB"], "8GiB"),
    (["--size", "1MiB", "--placement", "ecmp"], "ecmp"),
    (["--size", "1MiB", "--placement", "qp", "--compare"], "--compare"),
    (["--size", "1MiB", "--cut", "h0:h1"], "h0"),
    (["--size", "1MiB", "--cut", "h0:p0-leaf0@soon"], "not a time"),
    (["--size", "8GiB", "--qps", "4"], "too many packets"),
])
def test_a_bad_simulation_is_refused(flags, cause):
    assert cause in refusal("sim", HOSTS_64, "--collective", "permutation", *flags)


def test_help_lists_every_placement_that_is_taken():
    taken = refusal("sim", HOSTS_64, "--collective", "ring", "--size", 1, "--placement", "?")
    line, = [line for line in waybill("sim", "--help").stdout.splitlines()
             if line.startswith("  --placement")]
    assert set(taken.split("one of ")[1].strip().split(", ")) <= set(line.replace(",", "").split())


def test_the_manual_shows_a_real_comparison():
    command, shown = (ROOT / "docs" / "sim.md").read_text().split("```")[1].split("\n", 2)[1:]
    assert waybill(*command.split()[2:], cwd=ROOT).stdout == shown
