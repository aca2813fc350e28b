"""The node h0 as the systemd units run it: waybilld with its file, and a dataplane beside it."""
import hashlib
import os
import shutil
import socket
import subprocess
from contextlib import suppress

from live_rig import PATIENCE, cable, ending, instance, port, until
from rig import BUILD, ask


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Service:
    def __init__(self, bench, *flags):
        self.bench, self.flags, self.build, self.wrapper = bench, flags, BUILD, []
        self.daemon = self.dataplane = None
        self.log, self.room = bench.folder / "daemon.log", bench.namespace()
        for name in "nic", "p0", "p1":
            cable(self.room, name, self.room, f"far-{name}")
        self.file = self.version(9000, "fabric")
        bench.stack.callback(self.power_off)

    def version(self, mtu, name=None, **settings):
        """Each version of the fabric has an MTU of its own, which the dataplane shows."""
        return self.bench.fabric(name or f"mtu{mtu}", mtu=mtu, probe_interval="off",
                                 devices=[{"node": "h*", "device": "{port}"}], **settings)

    def start_daemon(self):
        """Waits for it as systemd does. False if it failed to start."""
        name = f"waybill-test-{os.getpid()}"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify, open(self.log, "a") as log:
            notify.bind("\0" + name)
            notify.settimeout(0.01)
            self.daemon = subprocess.Popen(
                [*self.wrapper, self.build / "waybilld", self.file, "--node", "h0", "--metrics",
                 "off", *self.flags], stderr=log,
                env={**os.environ, "NOTIFY_SOCKET": "@" + name})

            def is_ready():
                with suppress(TimeoutError):
                    return notify.recv(64) == b"READY=1"
            until(lambda: is_ready() or self.daemon.poll() is not None)
        return self.daemon.poll() is None

    def start_dataplane(self):
        log = self.bench.folder / "dataplane.log"
        with open(log, "w") as errors:
            self.dataplane = subprocess.Popen(
                [*self.room.enter, self.build / "waybill", "run", "--node", "h0"], stderr=errors)
        until(lambda: "is forwarding" in log.read_text() or self.dataplane.poll() is not None)
        assert self.dataplane.poll() is None, log.read_text()

    def kill_daemon(self):
        """The unit's, or the one that a command has started in its place."""
        self.kill("daemon")
        if self.daemon:
            self.daemon.wait(PATIENCE)

    def kill_dataplane(self):
        self.kill("dataplane")
        if self.dataplane:
            self.dataplane.wait(PATIENCE)

    def holder(self, role):
        """By the kernel's list of locks, which needs no working node."""
        with suppress(FileNotFoundError), open("/proc/locks") as locks:
            status = (self.bench.run_dir / "h0" / f"{role}.lock").stat()
            file = f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}:{status.st_ino}"
            return next((int(line.split()[4]) for line in locks if file in line.split()), None)

    def kill(self, role):
        if pid := self.holder(role):
            with ending(pid):
                os.kill(pid, 9)

    def restart_daemon(self):
        self.kill_daemon()
        return self.start_daemon()

    def power_off(self):
        self.kill_daemon()
        self.kill_dataplane()
        shutil.rmtree(self.bench.run_dir, ignore_errors=True)

    def boot(self):
        started = self.start_daemon()
        self.start_dataplane()
        return started

    def reboot(self):
        self.power_off()
        return self.boot()

    def reload(self):
        return subprocess.run([BUILD / "waybilld", "--node", "h0", "--reload"], text=True,
                              capture_output=True, timeout=PATIENCE)

    def mtu(self):
        return port("h0", "p0")["mtu"]

    def record(self):
        (row,) = ask("show", "nodes")["nodes"]
        return row["digest"], sorted(row["drains"])

    def runs(self):
        """The MTU that the dataplane uses, and the drains."""
        return self.mtu(), self.record()[1]

    def is_pending(self):
        return "confirm_within_ms" in instance()
