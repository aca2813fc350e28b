"""Fabric and node files of the first release give the paths and packets that they gave then.

released/files/results.json is what that release made of them. To record it for a new sample, run
this file as a program, with WAYBILL_BUILD naming that release's build.
"""
import hashlib
import json
import tempfile
from pathlib import Path

import pytest

from rig import DATA, ask

FILES = DATA / "released" / "files"
CAPTURES = [DATA / "soft-roce" / f"{name}.pcap" for name in ("v6-write-4qp-4096",
                                                             "v4-read-4qp-1024")]
SAMPLES = ["two-tier.yaml", "three-tier.yaml", "node.yaml"]


def digest(content):
    return hashlib.sha256(content).hexdigest()[:16]


def replayed(file, out, *flags):
    result = ask("replay", file, "--out", out, *flags)
    return {"in": result["in"], "out": result["out"], "drops": result["drops"],
            **{path.name: digest(path.read_bytes()) for path in sorted(out.iterdir())}}


def results(name, folder):
    file = FILES / name
    if name == "node.yaml":
        captures = [*CAPTURES, DATA / "linux-reference" / "in.pcap"]
        return {"replay": replayed(file, folder, *(f"--in=p0={path}" for path in captures))}
    found = {}
    for pair in "h0 h7", "h7 h0", "h0 h2":
        found[pair] = [f"{path['ev']} {path['address']} {' '.join(path['hops'])}"
                       + " drained" * path["drained"]
                       for path in ask("paths", file, *pair.split())["paths"]]
    # In the other placements, bulk queue pairs have since got their own round robin.
    for placement in "hash", "entropy":
        found[placement] = replayed(file, folder, "--placement", placement,
                                    *(f"--in={path}" for path in CAPTURES))
    found["first queue pair"] = ask("trace", file, "h0", "h7", "--size", 1100)["hops"][0]["address"]
    return found


@pytest.mark.parametrize("name", SAMPLES)
def test_a_released_file_gives_the_same_paths_and_packets(tmp_path, name):
    assert results(name, tmp_path) == json.loads((FILES / "results.json").read_text())[name]


if __name__ == "__main__":
    recorded = {}
    for sample in SAMPLES:
        with tempfile.TemporaryDirectory() as scratch:
            recorded[sample] = results(sample, Path(scratch))
    (FILES / "results.json").write_text(json.dumps(recorded, indent=1) + "\n")
