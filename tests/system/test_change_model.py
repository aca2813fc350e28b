"""
Random sequences of verbs, failures, kills and reboots, against a model of what the manual promises.

WAYBILL_MODEL_SEEDS=100 tries more sequences than the suite has time for.
"""
import os
import random
import time
from collections import namedtuple
from copy import copy

import pytest

from live_rig import bench_fixture  # noqa: F401
from live_rig import freeze, until
from rig import refusal, waybill
from service_rig import Service, digest

STEPS = 60
PLANES = {"p0", "p1"}

Version = namedtuple("Version", "mtu drained digest")


class Model:
    """Each method makes the change if the manual allows it, and tells whether it does."""

    def __init__(self, first):
        self.current = self.on_disk = self.overridden = first
        self.previous, self.drains = None, frozenset()
        self.pending = self.undone = False

    def bears(self, version, drains=None):
        return version.drained | (self.drains if drains is None else drains) != PLANES

    def apply(self, version, window=False):
        if self.pending or not self.bears(version):
            return False
        if version != self.current:
            self.previous, self.current, self.pending = self.current, version, window
        self.overridden, self.undone = self.on_disk, False
        return True

    def roll_back(self):
        if not self.previous or not self.bears(self.previous):
            return False
        if self.on_disk == self.current:
            self.overridden = self.on_disk
        self.current, self.previous = self.previous, None
        self.pending, self.undone = False, self.undone or self.pending
        return True

    def confirm(self):
        self.pending = False
        return not self.undone

    def drain(self, plane):
        drains = self.drains | {plane}
        if not self.bears(self.current, drains) or (
                self.pending and not self.bears(self.previous, drains)):
            return False
        self.drains = drains
        return True

    def undrain(self, plane):
        if plane in self.current.drained - self.drains:
            return False
        self.drains -= {plane}
        return True

    def start(self):
        """The daemon starts, with its file."""
        if self.on_disk not in (self.overridden, self.current):
            if not self.bears(self.on_disk):
                return False
            if not self.pending:
                self.previous = self.current
            self.current = self.on_disk
            self.pending, self.undone = False, self.undone or self.pending
        self.overridden = self.on_disk
        return True

    def boot(self):
        if self.pending:
            assert self.roll_back()
        return self.start()

    def looks(self):
        return self.current.mtu, self.current.digest, sorted(self.drains), self.pending


class Run:
    """Each step acts on the node and on the model, and holds the one's answer to the other's."""

    def __init__(self, bench, seed):
        self.bench, self.random, self.node = bench, random.Random(seed), Service(bench)
        self.model, self.mtu = Model(Version(9000, frozenset(), digest(self.node.file))), 9000
        assert self.node.boot()

    def write(self, name=None):
        self.mtu -= 1
        drained = self.random.choice([[], [], ["p0"], ["p1"]])
        path = self.node.version(self.mtu, name, **({"drained": drained} if drained else {}))
        return path, Version(self.mtu, frozenset(drained), digest(path))

    def edit(self):
        path, self.model.on_disk = self.write("fabric")
        return path, self.model.on_disk

    def some_file(self):
        return self.random.choice([self.write, self.write, self.edit,
                                   lambda: (self.node.file, self.model.on_disk)])()

    def expect(self, allowed, *args):
        waybill(*args, status=0 if allowed else 2)

    def apply(self):
        path, version = self.some_file()
        self.expect(self.model.apply(version), "apply", path)

    def apply_with_a_window(self, length="1h"):
        path, version = self.some_file()
        allowed = self.model.apply(version, window=True)
        self.expect(allowed, "apply", path, "--confirm-within", length)
        return allowed and self.model.pending

    def let_a_window_pass(self):
        if not self.apply_with_a_window("100ms"):
            return
        fate, thaw = self.random.choice(["lives", "dies", "freezes"]), None
        if fate == "dies":
            self.node.kill_daemon()
        elif fate == "freezes":
            thaw = freeze(self.bench, self.node.holder("daemon"))
        assert self.model.roll_back()
        until(lambda: self.looks() == self.model.looks())
        if thaw:
            thaw()

    def apply_what_the_dataplane_refuses(self):
        path = self.write()[0]
        path.write_text(path.read_text().replace("{port}", "missing-{port}"))
        refusal("apply", path)

    def kill_the_daemon_in_an_apply(self):
        waybill("drain")  # so that there is a daemon
        (path, version), after = self.write(), copy(self.model)
        after.apply(version)
        with self.bench.begin_apply("h0", path):
            time.sleep(self.random.random() * 0.001)
            self.node.kill_daemon()
        waybill("drain")  # the next one finishes what it finds
        if self.looks() == after.looks():
            self.model = after

    def confirm(self):
        waybill("confirm", status=0 if self.model.confirm() else 1)

    def roll_back(self):
        self.expect(self.model.roll_back(), "rollback")

    def drain(self):
        plane = self.random.choice(sorted(PLANES))
        self.expect(self.model.drain(plane), "drain", plane)

    def undrain(self):
        plane = self.random.choice(sorted(self.model.drains or PLANES))
        self.expect(self.model.undrain(plane), "undrain", plane)

    def kill_the_daemon(self):
        self.node.kill_daemon()

    def restart_the_daemon(self):
        assert self.node.restart_daemon() == self.model.start()

    def restart_the_dataplane(self):
        self.node.kill_daemon()
        self.node.kill_dataplane()
        self.node.start_dataplane()

    def reboot(self):
        assert self.node.reboot() == self.model.boot()

    def looks(self):
        return self.node.mtu(), *self.node.record(), self.node.is_pending()


WEIGHTS = {Run.apply: 5, Run.apply_with_a_window: 5, Run.let_a_window_pass: 2, Run.edit: 3,
           Run.apply_what_the_dataplane_refuses: 1, Run.kill_the_daemon_in_an_apply: 2,
           Run.confirm: 4, Run.roll_back: 5, Run.drain: 4, Run.undrain: 3, Run.kill_the_daemon: 2,
           Run.restart_the_daemon: 5, Run.restart_the_dataplane: 0.5, Run.reboot: 1.5}


@pytest.mark.parametrize("seed", range(int(os.environ.get("WAYBILL_MODEL_SEEDS", 2))))
def test_a_change_is_kept_or_undone_as_the_user_was_told(bench, seed):
    run = Run(bench, seed)
    for step in run.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        print(step.__name__, vars(run.model))
        step(run)
        assert run.looks() == run.model.looks()
