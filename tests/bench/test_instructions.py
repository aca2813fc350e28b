"""
Instructions a packet on the fast path, as callgrind counts them: the same on every run.

After a change that is meant to move them, run this file as a program to record them again.
"""
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("WAYBILL_BUILD", HERE.parents[1] / "build"))
RECORD = HERE / "instructions.json"
CASES = ["floor", "un", "ua", "place", "decap"]


def build_kind():
    """What the counts depend on, besides the code."""
    has_avx2 = " avx2 " in Path("/proc/cpuinfo").read_text()
    return (BUILD / "tests/bench/kind").read_text().strip() + (", avx2" if has_avx2 else "")


def count(case, function=None):
    function = function or f"wb_{'floor' if case == 'floor' else 'forward'}_avx2"
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            ["valgrind", "--tool=callgrind", "--trace-children=yes",
             f"--callgrind-out-file={scratch}/%p",
             f"--toggle-collect={function}",
             BUILD / "waybill", "bench", case, "--rounds=1", "--variant=avx2", "--json"],
            capture_output=True, text=True, check=True)
    instructions = sum(map(int, re.findall(r"Collected : (\d+)", done.stderr)))
    return instructions / json.loads(done.stdout)["cases"][0]["packets"]


@pytest.fixture
def record():
    record = json.loads(RECORD.read_text())
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    if record["build"] != build_kind():
        pytest.skip(f"the counts are for {record['build']}, and this is {build_kind()}")
    return record


def test_the_compiler_keeps_the_prefetching_of_large_tables(record):
    assert count("place-13k-hosts", "warm_burst*") > 1


@pytest.mark.parametrize("case", CASES)
def test_the_fast_path_has_not_grown_by_over_a_tenth(record, case):
    # Far fewer would mean that callgrind has missed the function.
    assert 0.5 * record[case] < count(case) <= 1.1 * record[case]


if __name__ == "__main__":
    counts = {"build": build_kind(), **{case: round(count(case), 1) for case in CASES}}
    RECORD.write_text(json.dumps(counts, indent=2) + "\n")
    print(counts)
