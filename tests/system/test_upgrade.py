"""What the first release stored opens whole. tests/upgrade runs its programs beside these."""
import fcntl
import json
import shutil

from live_rig import bench_fixture  # noqa: F401
from live_rig import instance, until
from rig import DATA, ask, waybill
from service_rig import Service, digest

RELEASED = DATA / "released" / "node"


def upgraded_node(bench):
    """It was started with fabric.yaml, and then given applied.yaml and a drain."""
    node = Service(bench)
    shutil.copy(RELEASED / "fabric.yaml", node.file)
    written = node.file.stat().st_ctime_ns
    (bench.run_dir / "h0").mkdir(parents=True)
    shutil.copy(RELEASED / "table", bench.run_dir / "h0")
    # Files are dated by a coarse clock.
    until(lambda: shutil.copyfile(RELEASED / "config.json", bench.run_dir / "h0" / "config.json")
          .stat().st_mtime_ns > written)
    return node


def test_a_node_that_is_upgraded_in_place_resumes(bench):
    node = upgraded_node(bench)
    generation = json.loads((RELEASED / "config.json").read_text())["generation"]
    node.start_dataplane()
    assert (node.mtu(), instance()["generation"], instance()["daemon"]) == (8000, generation, None)
    for restart in node.restart_daemon, node.reboot:
        assert restart()
        assert (node.mtu(), *node.record()) == (8000, digest(RELEASED / "applied.yaml"),
                                                ["p0-spine1"])
    waybill("rollback")
    assert node.runs() == (9000, ["p0-spine1"])


def test_a_file_that_was_edited_before_the_upgrade_wins(bench):
    node = upgraded_node(bench)
    node.file.write_text(node.file.read_text().replace("9000", "7000"))
    assert node.boot()
    assert node.runs() == (7000, ["p0-spine1"])


def test_show_tells_of_a_process_from_an_earlier_release(bench):
    upgraded_node(bench)
    with open(bench.run_dir / "h0" / "daemon.lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)  # of the whole file, as that release takes it
        assert ask("show")["instances"][0]["outdated"]
        assert "earlier release" in waybill("show").stdout
