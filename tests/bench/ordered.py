"""
Prints the two tables on `ordered` in docs/sim.md. They are in virtual time, so any build on any
machine gives the same figures.
"""
import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

ROOT = Path(__file__).resolve().parents[2]
WAYBILL = Path(os.environ.get("WAYBILL_BUILD", ROOT / "build")) / "waybill"
LINK = "p0-leaf0:p0-spine1"
PERMUTATION = "--collective permutation --size 4MiB"


def fabric(spines=8, leaves=8, hosts_per_leaf=8, keys=(), **clos):
    """With no arguments, it is conf/64-hosts.yaml."""
    return {"fabric": "bench", "block": "fcbb:bb00::/32", **dict(keys),
            "clos": {"spines": spines, "leaves": leaves, "hosts_per_leaf": hosts_per_leaf, **clos}}


def queues(**settings):
    return fabric(keys={"queues": settings})


# Each with the time of its cut, which is 28% of the way through the job.
SHAPES = {
    "`conf/64-hosts.yaml`": (fabric(), "100us"),
    "Three tiers, 32 paths": (fabric(leaves=4, pods=2, super_spines=4), "100us"),
    "Two planes of 4 spines": (fabric(spines=4, planes=2), "100us"),
    "16 spines, 4 leaves": (fabric(16, 4, 16), "100us"),
    "400G": (fabric(keys={"speed": "400G"}), "25us"),
    "MTU 1500, 4 leaves": (fabric(leaves=4, keys={"mtu": 1500}), "100us"),
}
FAULTS = {
    "Healthy": "",
    "Starts over 10 µs": "--stagger 10us",
    "One link cut": f"--cut {LINK}@{{cut}}",
    "One link loses 1%": f"--lossy {LINK}=1%",
}

INCAST = "--pairs incast --size 4MiB"
CASES = {
    "Permutation": (fabric(), PERMUTATION),
    "Incast, 16 to 1": (fabric(), INCAST),
    "All-to-all, 64 KiB a pair": (fabric(), "--collective all-to-all --size 64KiB"),
    "All-to-all of 32 hosts, 256 KiB a pair":
        (fabric(leaves=4), "--collective all-to-all --size 256KiB"),
    "Ring": (fabric(), "--collective ring --size 4MiB"),
    "Ring, with every hop across leaves":
        (fabric(rails=8), "--collective ring --size 4MiB"),
    "Messages of 64 KiB": (fabric(), "--collective permutation --size 64KiB"),
    "Messages of 4 KiB": (fabric(), "--collective permutation --size 4KiB"),
    "The same, `--cold`": (fabric(), "--collective permutation --size 4KiB --cold"),
    "One link at 25G": (fabric(), f"{PERMUTATION} --slow {LINK}=25G"),
    "One link of 20 µs": (fabric(), f"{PERMUTATION} --delay {LINK}=20us"),
    "One link of 200 µs": (fabric(), f"{PERMUTATION} --delay {LINK}=200us"),
    "One link loses 0.1%": (fabric(), f"{PERMUTATION} --lossy {LINK}=0.1%"),
    "A host's link loses 0.1%": (fabric(), f"{PERMUTATION} --lossy h0:p0-leaf0=0.1%"),
    "One link cut, `--timeout 4.3s`":
        (fabric(), f"{PERMUTATION} --cut {LINK}@100us --timeout 4.3s"),
    "25% of the hosts use `qp`": (fabric(), f"{PERMUTATION} --qp-hosts 25%"),
    "75% of the hosts use `qp`": (fabric(), f"{PERMUTATION} --qp-hosts 75%"),
    "Oversubscribed 2 to 1": (fabric(spines=4), PERMUTATION),
    "Permutation, `pfc: []`": (queues(pfc=[], buffer="200kB"), PERMUTATION),
    "Incast, `pfc: []`": (queues(pfc=[], buffer="200kB"), INCAST),
    "Permutation, `trim: true`": (queues(trim=True, buffer="200kB"), PERMUTATION),
    "Incast, `trim: true`": (queues(trim=True, buffer="200kB"), INCAST),
}


def simulate(plan, flags, placement, seed):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "fabric.yaml").write_text(json.dumps(plan))
        Path(folder, "incast").write_text("".join(f"h{8 + 3 * i} h0\n" for i in range(16)))
        done = subprocess.run([WAYBILL, "sim", "fabric.yaml", *flags.split(), "--placement",
                               placement, "--seed", str(seed), "--json"],
                              cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def shares(runs):
    efficiencies = [run["efficiency"] for run in runs]
    return f"{mean(efficiencies):.1%}, {min(efficiencies):.1%}"


def mean_flow(runs):
    return f"{mean(run['mean_efficiency'] for run in runs):.0%}"


def seen_by_nics(runs):
    counts = {name: sum(run[key] for run in runs) for key, name in [
        ("reordered", "reordered"), ("retransmitted", "resent"), ("timeouts", "timeouts"),
        ("unfinished", "unfinished")]}
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "None"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def headings(*cells):
    row(*cells)
    print("|" + "---|" * len(cells))


def print_shapes(over_seeds, word):
    headings("Fabric", *FAULTS, "Trouble at the NICs")
    for name, (plan, cut) in SHAPES.items():
        if word in name:
            cells = [over_seeds(plan, f"{PERMUTATION} {flags.format(cut=cut)}", "ordered")
                     for flags in FAULTS.values()]
            row(name, *map(shares, cells), seen_by_nics(sum(cells, [])))


def print_cases(over_seeds, word):
    headings("Case", "`ordered`", "`qp`", "Mean flow: `ordered`, `qp`",
             "Trouble at the NICs, under `ordered`")
    for name, (plan, flags) in CASES.items():
        if word in name:
            ordered, qp = (over_seeds(plan, flags, placement) for placement in ("ordered", "qp"))
            row(name, shares(ordered), shares(qp), f"{mean_flow(ordered)}, {mean_flow(qp)}",
                seen_by_nics(ordered))


def main():
    tables = {"shapes": print_shapes, "cases": print_cases}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables)
    parser.add_argument("--rows", default="", metavar="TEXT", help="those whose name has this")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        def over_seeds(*run):
            return list(pool.map(lambda seed: simulate(*run, seed), range(1, args.seeds + 1)))

        for name in [args.only] if args.only else tables:
            tables[name](over_seeds, args.rows)
            print()


if __name__ == "__main__":
    main()
