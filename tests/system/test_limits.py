"""Memory and size at scale. Time is judged only as CPU time, by ratios within one run."""
import json
import resource
import subprocess

import pytest

from rig import (A6, B6, BUILD, ROOT, TWO_PLANE, ask, measures_memory, roce, waybill, write_fabric,
                 write_pcap)

LARGE = ROOT / "conf" / "131072-hosts.yaml"
MB = 10**6


def measure(*args, feed=()):
    """The JSON result, and the peak memory of the largest process."""
    with subprocess.Popen(["time", "-f", "%M", BUILD / "waybill", *map(str, args), "--json"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as run:
        for chunk in feed:
            run.stdin.write(chunk)
        output, usage = run.communicate()
    assert run.returncode == 0, usage
    return json.loads(output), 1024 * int(usage)


@measures_memory
def test_131072_hosts_are_checked_and_listed_in_200_mb():
    size, memory = measure("check", LARGE)
    assert (size["hosts"], size["switches"]) == (512 * 256, 8 * (256 + 512))
    assert size["links"] == 8 * 512 * (256 + 256) and memory < 200 * MB
    listing, memory = measure("paths", LARGE, "h0", "h131071")
    assert len(listing["paths"]) == 8 * 256 and memory < 200 * MB


def test_a_table_for_131072_hosts_is_under_8_mb():
    table = waybill("config", LARGE, "h70000", "--format", "table", text=False).stdout
    assert 131072 * 20 < len(table) < 8 * MB


def test_trace_crosses_131072_hosts():
    path = ask("paths", LARGE, "h5", "h131071")["paths"][2047]
    trace = ask("trace", LARGE, "h5", "h131071", "--ev", 2047)
    assert trace["delivered"] and [hop["node"] for hop in trace["hops"]] == path["hops"]


@measures_memory
def test_memory_is_flat_as_a_capture_grows_tenfold(tmp_path):
    frames = [roce(A6, B6, 2 + n, payload=bytes(900)) for n in range(1000)]
    capture = write_pcap(tmp_path / "in.pcap", frames).read_bytes()
    peaks = []
    for megabytes in 10, 100:
        result, memory = measure("replay", TWO_PLANE, "--in", "-", "--out", tmp_path / "out",
                                 feed=[capture[:24]] + [capture[24:]] * megabytes)
        assert result["out"] == 1000 * megabytes
        peaks.append(memory)
    (tmp_path / "out" / "links.pcapng").unlink()
    assert peaks[1] < peaks[0] + 5 * MB


@measures_memory
def test_3072_busy_hosts_replay_in_under_500_mb(tmp_path):
    fabric = write_fabric(tmp_path / "fabric.yaml",
                          {"planes": 4, "spines": 16, "leaves": 96, "hosts_per_leaf": 32})
    frames = [roce(f"fd77:1::{n + 1:x}", f"fd77:1::{(n + 321 * qp) % 3072 + 1:x}", qp)
              for n in range(3072) for qp in range(2, 6)]
    result, memory = measure("replay", fabric, "--in", write_pcap(tmp_path / "in.pcap", frames),
                             "--out", tmp_path / "out")
    assert (result["out"], result["drops"]) == (4 * 3072, {}) and memory < 500 * MB


def cpu_seconds(*args):
    """The least of two runs, since noise only adds."""
    times = []
    for _ in range(2):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        waybill(*args)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def test_700_drains_cost_check_little(tmp_path):
    drains = "".join(f"  - p{n % 8}-leaf{n % 512}:p{n % 8}-spine{n % 251}\n" for n in range(700))
    (tmp_path / "f.yaml").write_text(LARGE.read_text() + "drained:\n" + drains)
    assert cpu_seconds("check", tmp_path / "f.yaml") < 15 * cpu_seconds("check", LARGE)


# What the file says for host n, and the verb that has to go through all of it.
GROWTH = {
    "rules by node": ("devices", "- {{node: h{n}, port: p0, device: e{n}}}",
                      "config --format cabling"),
    "rules by pattern": ("devices", "- {{node: 'p*-leaf{leaf}', port: '[h]{n}', device: e{n}}}",
                         "config --format containerlab"),
    "unplugged cables": ("devices", "- {{node: h{n}, port: p1, device: none}}",
                         "plan --collective ring"),
    "listed hosts": ("hosts", "h{n}: {{addresses: ['2001:db8::1:{n}']}}", "config h0"),
    "tenants": ("drained: [p0-spine0]\ntenants", "t{n}: h{n}", "check"),
    "pins": ("pins", "h{n}: {{h{other}: [1]}}", "config h0"),
}


@pytest.mark.parametrize("kind", GROWTH)
def test_ten_times_the_file_takes_about_ten_times_as_long(tmp_path, kind):
    key, entry, command = GROWTH[kind]
    verb, *flags = command.split()
    times = []
    for leaves in 100, 1000:
        file = write_fabric(tmp_path / "f.yaml",
                            {"planes": 2, "spines": 2, "leaves": leaves, "hosts_per_leaf": 8})
        with open(file, "a") as out:
            out.write(f"{key}:\n")
            out.writelines(f"  {entry.format(n=n, leaf=n // 8, other=n ^ 8 if n < 800 else 0)}\n"
                           for n in range(8 * leaves))
        times.append(cpu_seconds(verb, file, *flags))
    assert times[1] < 30 * times[0]
