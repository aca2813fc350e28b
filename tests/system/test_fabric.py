"""check, paths, config, decode and trace, against a Clos that is built here as a plain graph."""
import itertools
import random
from ipaddress import ip_address

import pytest

from rig import ROOT, TWO_PLANE, ask, refusal, waybill, write_fabric


class Graph:
    def __init__(self, planes, spines, leaves, hosts_per_leaf, pods=1, super_spines=0, rails=1):
        self.hosts = pods * leaves * hosts_per_leaf
        self.up = {}
        seats = [group + rail for group in range(0, pods * leaves, rails)
                 for _ in range(hosts_per_leaf) for rail in range(rails)]
        for host, leaf in enumerate(seats):
            self.up[f"h{host}"] = [f"p{p}-leaf{leaf}" for p in range(planes)]
        for p, pod in itertools.product(range(planes), range(pods)):
            for leaf in range(pod * leaves, (pod + 1) * leaves):
                self.up[f"p{p}-leaf{leaf}"] = [f"p{p}-spine{pod * spines + s}"
                                               for s in range(spines)]
            for s in range(spines):
                group = [f"p{p}-super{s * super_spines + k}" for k in range(super_spines)]
                self.up[f"p{p}-spine{pod * spines + s}"] = group
                self.up.update({name: [] for name in group})

    def shortest_paths(self, src, dst):
        ours, theirs = [[src]], [[dst]]
        while True:
            ours, theirs = ([way + [above] for way in ways for above in self.up[way[-1]]]
                            for ways in (ours, theirs))
            met = [a + b[-2::-1] for a in ours for b in theirs if a[-1] == b[-1]]
            if met:
                return met


def random_fabric(seed, path):
    rng = random.Random(seed)
    rails = rng.choice([1, 1, 2, 3])
    clos = {"planes": rng.randint(1, 5), "spines": rng.randint(1, 5), "rails": rails,
            "leaves": rails * rng.randint(1, 3), "hosts_per_leaf": rng.randint(2, 4)}
    blocks = ["fcbb:bb00::/32", "5f00::/16"]
    if seed % 2:
        clos.update(pods=rng.randint(2, 3), super_spines=rng.randint(1, 3))
    else:
        blocks.append("fc00:0:1::/48")
    write_fabric(path, clos, style=["un", "ua"][seed // 2 % 2], block=rng.choice(blocks))
    return rng, Graph(**clos)


@pytest.mark.parametrize("seed", range(16))
def test_the_dataplane_walks_every_path_that_is_listed(seed, tmp_path):
    fabric = tmp_path / "fabric.yaml"
    rng, graph = random_fabric(seed, fabric)
    size = ask("check", fabric)
    assert size["hosts"] == graph.hosts
    assert size["switches"] == len(graph.up) - graph.hosts
    assert size["links"] == sum(map(len, graph.up.values()))

    for pair in [(0, graph.hosts - 1), rng.sample(range(graph.hosts), 2)]:
        src, dst = (f"h{n}" for n in pair)
        paths = ask("paths", fabric, src, dst)["paths"]
        assert sorted(p["hops"] for p in paths) == sorted(graph.shortest_paths(src, dst))
        assert len({p["address"] for p in paths}) == len(paths)
        traces = ask("trace", fabric, src, dst, "--all", *rng.choice([[], ["--ipv4"]]))["traces"]
        for ev, (path, trace) in enumerate(zip(paths, traces, strict=True)):
            assert path["ev"] == trace["ev"] == ev and trace["delivered"]
            assert [hop["node"] for hop in trace["hops"]] == path["hops"]
            assert trace["hops"][1]["address"] == path["address"]
            assert path["hops"][1].startswith(f"p{ev % size['planes']}-")


@pytest.mark.parametrize("seed", range(8))
def test_a_printed_node_file_gives_the_same_table(seed, tmp_path):
    fabric, node = tmp_path / "fabric.yaml", tmp_path / "node.yaml"
    rng, graph = random_fabric(seed, fabric)
    for name in ["h0", *rng.sample(sorted(graph.up), 4)]:
        table = waybill("config", fabric, name, "--format", "table", text=False).stdout
        for flags in [], ["--json"]:
            node.write_text(waybill("config", fabric, name, *flags).stdout)
            assert waybill("config", node, "--format", "table", text=False).stdout == table


def test_a_large_placer_is_printed_as_shared_sets_and_gives_the_same_table(tmp_path):
    fabric = write_fabric(tmp_path / "fabric.yaml", {"planes": 4, "pods": 3, "super_spines": 4,
                                                     "spines": 6, "leaves": 8, "hosts_per_leaf": 8})
    node = tmp_path / "node.yaml"
    node.write_text(waybill("config", fabric, "h77").stdout)
    assert "path_sets:" in node.read_text()
    assert (waybill("config", node, "--format", "table", text=False).stdout
            == waybill("config", fabric, "h77", "--format", "table", text=False).stdout)


def test_more_leaves_renumber_nothing(tmp_path):
    listings = [ask("paths", write_fabric(tmp_path / "f.yaml", {"planes": 2, "spines": 3,
                                                                "leaves": n, "hosts_per_leaf": 2}),
                    "h1", "h6") for n in (4, 5, 700)]
    assert listings[0] == listings[1] == listings[2]


def test_each_switch_shifts_out_its_own_usids():
    hops = ask("trace", TWO_PLANE, "h0", "h7", "--ev", 3)["hops"]
    first = ip_address(hops[0]["address"]).packed
    for hop, struck in zip(hops, [0, 0, 0, 1, 3], strict=True):
        expected = first[:4] + first[4 + 2 * struck:] + bytes(2 * struck)
        assert ip_address(hop["address"]).packed == expected


@pytest.mark.parametrize("link", ["p1-leaf0:p1-spine1", "p1-spine1:p1-leaf0"])
def test_a_cut_link_ends_a_trace_that_uses_it(link):
    trace = ask("trace", TWO_PLANE, "h0", "h7", "--ev", 3, "--cut", link, status=1)
    assert not trace["delivered"] and trace["drop"] == "link_down"
    assert [hop["node"] for hop in trace["hops"]] == ["h0", "p1-leaf0"]
    assert ask("trace", TWO_PLANE, "h0", "h7", "--ev", 2, "--cut", link)["delivered"]


@pytest.mark.parametrize("name", ["two-plane", "three-tier"])
def test_decode_names_the_nodes_of_a_path(name):
    fabric = ROOT / "conf" / f"{name}.yaml"
    for path in ask("paths", fabric, "h0", "h7")["paths"]:
        text = waybill("decode", fabric, path["address"]).stdout
        assert all(node in text for node in path["hops"][len(path["hops"]) // 2:])


def test_decode_says_no_to_what_is_not_a_path():
    assert "outside the block" in waybill("decode", TWO_PLANE, "2001:db8::1", status=1).stderr
    assert "unknown" in waybill("decode", TWO_PLANE, "fcbb:bb00:1234::", status=1).stdout


@pytest.mark.parametrize("clos, settings, reason", [
    ({"planes": 8, "leaves": 2049}, {}, "uSID space"),
    ({"planes": 8, "leaves": 513}, {"style": "ua"}, "uSID space"),
    ({"planes": 8, "hosts_per_leaf": 513}, {}, "uSID space"),
    ({"planes": 300}, {}, "uSID space"),
    ({"leaves": 70000}, {}, "uSID space"),
    ({"pods": 2, "super_spines": 1}, {"block": "fc00:0:1::/48"}, "6 uSIDs"),
    ({"pods": 2}, {}, "super_spines"),
    ({"leaves": 3, "rails": 2}, {}, "multiple"),
    ({"leaves": 4097}, {}, "ports"),
    ({"leaves": 4096, "hosts_per_leaf": 257}, {}, "hosts"),
    ({}, {"mtu": 1319}, "encapsulated RoCE"),
    ({}, {"mtu": 4215, "roce_mtu": 4096}, "4216"),
])
def test_a_fabric_that_does_not_fit_is_refused_with_the_reason(clos, settings, reason, tmp_path):
    fabric = write_fabric(tmp_path / "f.yaml",
                          {"spines": 2, "leaves": 2, "hosts_per_leaf": 2, **clos}, **settings)
    assert reason in refusal("check", fabric)


@pytest.mark.parametrize("mtu, roce_mtu", [(1500, 1024), (4215, 2048), (4216, 4096)])
def test_check_gives_the_largest_roce_mtu(mtu, roce_mtu, tmp_path):
    fabric = write_fabric(tmp_path / "f.yaml", {"spines": 1, "leaves": 2, "hosts_per_leaf": 3},
                          mtu=mtu)
    result = ask("check", fabric)
    assert (result["roce_mtu"], result["oversubscription"]) == (roce_mtu, 3)


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda p: p.name)
def test_the_examples_are_valid(path):
    assert ask("check", path)["links"] > 0
