"""What a silent cut costs one queue pair, in a lab of conf/two-plane.yaml in `qp` placement."""
import ctypes
import json
import os
import socket
import struct
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import peers

FABRIC = os.path.join(os.path.dirname(__file__), "..", "..", "conf", "two-plane.yaml")
SINK = "2001:db8:0:2::1", 4791
CLONE_NEWNET = 0x40000000
SO_RCVBUFFORCE = 33
SPACING = 0.00025  # seconds between packets
PATIENCE = 30


class Lab:
    def __init__(self, stack, run_dir):
        self.run_dir, self.env = run_dir, {**os.environ, "WAYBILL_RUN_DIR": str(run_dir)}
        stack.callback(self.ask, "lab", "down")
        fabric = stack.enter_context(tempfile.NamedTemporaryFile("w", suffix=".yaml"))
        with open(FABRIC) as example:
            print(example.read().replace("placement: ordered", "placement: qp"), file=fabric,
                  flush=True)
        self.ask("lab", "up", fabric.name, "--hosts", "h0,h7")
        self.sender, self.receiver = (stack.enter_context(self.socket(host))
                                      for host in ("h0", "h7"))
        self.receiver.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
        self.receiver.bind(SINK)
        self.receiver.setblocking(False)
        self.sent, self.arrived = [], set()  # each packet's time; their numbers

    def ask(self, *args):
        return json.loads(subprocess.run([peers.BUILD / "waybill", *args, "--json"], env=self.env,
                                         stdout=subprocess.PIPE, check=True).stdout)

    def socket(self, host):
        """Made by a thread of its own, which alone enters the host's namespace."""
        def make():
            with open(self.run_dir / "_lab" / "netns" / host) as there:
                if ctypes.CDLL(None).setns(there.fileno(), CLONE_NEWNET) != 0:
                    raise OSError(f"cannot enter {host}")
            return socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(make).result()

    def send_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            header = struct.pack("!BBHII", 4, 0, 0xffff, 16, len(self.sent))
            self.sent.append(time.monotonic())
            self.sender.sendto(header + bytes(64), SINK)
            time.sleep(SPACING)
            try:
                while True:
                    self.arrived.add(int.from_bytes(self.receiver.recv(99)[8:12], "big"))
            except BlockingIOError:
                pass

    def ask_under_traffic(self, *args):
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(self.ask, *args)
            self.send_until(answer.done)
        return answer.result()

    def settle(self):
        """Until a hundred more packets have been sent, and one after them has arrived."""
        mark = len(self.sent) + 100
        self.send_until(lambda: max(self.arrived, default=0) > mark)

    def await_good_paths(self):
        """A path that flaps has to prove itself for longer each time."""
        deadline = time.monotonic() + PATIENCE
        while any(row["state"] != "good"
                  for row in self.ask_under_traffic("show", "paths", "--node", "h0")["paths"]):
            assert time.monotonic() < deadline, "a mended path did not come back"
            self.settle()


def milliseconds_lost(stack, run_dir, cuts):
    """For each cut: from the sending of the first packet lost to that of the next to arrive."""
    lab, costs = Lab(stack, run_dir), []
    paths = lab.ask("paths", FABRIC, "h0", "h7")["paths"]
    for _ in range(cuts):
        lab.settle()
        lab.await_good_paths()
        (flow,) = lab.ask_under_traffic("show", "flows", "--node", "h0")["flows"]
        first = len(lab.sent)
        lab.ask_under_traffic("lab", "cut", ":".join(paths[flow["ev"]]["hops"][2:4]))
        lab.settle()
        lost = [number for number in range(first, max(lab.arrived)) if number not in lab.arrived]
        costs.append(1000 * (lab.sent[lost[-1] + 1] - lab.sent[lost[0]]) if lost else 0)
        lab.ask_under_traffic("lab", "mend")
    return costs
