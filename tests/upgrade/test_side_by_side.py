"""The last release's programs beside this build's. `./dev upgrade` builds them, and runs this."""
import os
import subprocess
from pathlib import Path

import pytest

from live_rig import bench_fixture  # noqa: F401
from live_rig import instance, until
from rig import BUILD, refusal, waybill
from service_rig import Service, digest
from test_fleet import cluster_fixture, fleet_fixture  # noqa: F401

RELEASED = Path(os.environ.get("WAYBILL_RELEASED", "unset"))

pytestmark = pytest.mark.skipif(not (RELEASED / "waybilld").exists(),
                                reason="WAYBILL_RELEASED does not name a build directory")


def test_a_node_is_upgraded_one_process_at_a_time(bench):
    node = Service(bench)
    node.build = RELEASED
    node.boot()
    assert "earlier release" in waybill("apply", node.version(8000)).stderr
    assert "earlier release" in waybill("drain", "p1").stderr
    assert "earlier release" in waybill("show").stdout

    node.build = BUILD
    assert node.restart_daemon()
    assert node.record() == (digest(node.version(8000)), ["p1"])
    assert "release" in refusal("show", "ports")
    said = waybill("apply", node.version(5000), "--confirm-within", "100ms").stderr
    assert "dataplane is from an earlier release" in said
    until(lambda: instance()["undone"])
    assert "release" in refusal("capture", "p0", "--time", "1ms", "--out", bench.folder / "out")

    node.kill_dataplane()
    node.start_dataplane()
    assert node.runs() == (8000, ["p1"]) and not instance()["outdated"]


def test_old_and_new_nodes_work_in_one_fleet(fleet):
    first, stream = fleet.go_live()
    for name in "h1", "p0-leaf0", "p1-spine0":
        machine = fleet.machines[name]
        machine.stop(machine.dataplane)
        machine.stop(machine.daemon)
        machine.build = RELEASED
        machine.join().forward(fleet.netns)
    fleet.await_step()
    until(lambda: all(row["forwarding"] for row in fleet.nodes().values()))
    second = fleet.file("second", mtu=8000)
    steps = [(["apply", second, "--canary", "h0-h1", "--canary-time", "1s"], (second, [])),
             (["drain", "p1"], (second, ["p1"])), (["rollback"], (first, ["p1"])),
             (["undrain", "p1"], (first, []))]
    for operator in RELEASED, BUILD:
        for command, expected in steps:
            subprocess.run([operator / "waybill", *command, *fleet.cluster.flags], check=True)
            assert fleet.all_run(*expected)
            stream.pump()
        subprocess.run([operator / "waybill", "doctor", *fleet.cluster.flags], check=True)
    # The release has no `rebalance`, and replies to that query with a health report.
    assert fleet.ask("rebalance", status=1)["unheard"] == ["h1", "p0-leaf0", "p1-spine0"]
