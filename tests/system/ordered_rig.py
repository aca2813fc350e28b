"""What live tests of `placement: ordered` share: one queue pair, and two placers on cables."""
import select
import socket
import struct
import threading
from contextlib import contextmanager

import yaml

from live_rig import PATIENCE, Stream, accounts_balance, port, until
from rig import ask, write_yaml
from test_run import placer

BURST = 16
SO_RCVBUFFORCE = 33
ETHER, IPV6 = 14, 40  # header lengths
IN_IPV6, MESSAGE = 41, 253  # next headers


def peer(node, address):
    """Its row of `show peers`, which is empty until there is one."""
    return next((row for row in ask("show", "peers", "--node", node)["peers"]
                 if row["address"].split("/")[0] == address), {})


def settle():
    """Waits until no placer keeps a packet, and every packet is accounted for."""
    until(lambda: not any(row["unacked"] or row["waiting"] or row["held"]
                          for row in ask("show", "peers")["peers"]))
    until(lambda: ask("show")["queued"] == 0)
    until(accounts_balance)


def set_placement(node_file, placement):
    node = yaml.safe_load(node_file.read_text())
    for policy in node["policies"]:
        policy["placement"] = placement
    return write_yaml(node_file, node)


def on_two_paths(bench, name, uplink, nic=None):
    """A placer of test_run.py, whose paths differ in a uSID that the far uDT ignores."""
    own, far = ("1", "2") if name == "left" else ("2", "1")
    file = placer(bench, name, {"mac": f"02:00:00:00:00:0{own}",
                                "peer_mac": f"02:00:00:00:00:0{far}", **uplink}, nic)
    node = yaml.safe_load(file.read_text())
    for policy in node["policies"]:
        policy["paths"] = [{"port": "up", "usids": f"{far}00:{path}"} for path in ("a", "b")]
    return write_yaml(file, node)


def await_ports(*nodes):
    until(lambda: all(port(node, "up")["up"] for node in nodes))


def frames_from(wire, mac):
    """What has reached a raw socket from that address, but for probes and hellos."""
    frames = []
    while select.select([wire], [], [], 0)[0]:
        frames.append(wire.recv(1 << 16))
    return [frame for frame in frames if frame[6:12].hex(":") == mac
            and frame[12:14] == b"\x86\xdd" and frame[ETHER + 6] not in (MESSAGE, 58, 0)]


def are_plain(frames, packets):
    """Whether they are those RoCE packets, on one path, in IPv6 in IPv6 with nothing between."""
    return ([frame[ETHER + 2 * IPV6 + 8:] for frame in frames] == packets
            and {frame[ETHER + 6] for frame in frames} == {IN_IPV6}
            and len({frame[:ETHER + IPV6] for frame in frames}) == 1)


class QueuePair(Stream):
    """`pump` wants each packet once and in order, so a stray one fails the next burst."""

    def __init__(self, source, sink, address, size=4096):
        super().__init__(source, sink, address, [16], size)
        try:
            self.receiver.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 25)
        except PermissionError:
            self.receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 25)

    def pump(self, bursts=1, length=BURST):
        """Returns the packets."""
        sent = []
        for _ in range(bursts):
            sent += self.send(length)
            self.expect(sent[-length:])
        return sent

    def pump_until(self, condition):
        return until(lambda: self.pump(4) and condition())

    def pump_during(self, process):
        """With no pause, so that whatever the command does meets packets."""
        done = threading.Thread(target=process.wait, args=[PATIENCE])
        done.start()
        while done.is_alive():
            self.pump()
        assert process.returncode == 0
        self.pump(4)

    def numbers(self):
        """Of the packets that have arrived by now."""
        arrived = []
        while select.select([self.receiver], [], [], 0)[0]:
            arrived.append(struct.unpack_from("!I", self.receiver.recv(1 << 16), 8)[0])
        return arrived

    @contextmanager
    def flowing(self, gap=0.001):
        """
        Sends a packet after each gap, come what may. Gives the numbers that have arrived, which
        must only ever rise. On leaving, it waits for the last.
        """
        arrived, stop = [], threading.Event()

        def flow():
            while not stop.wait(gap):
                self.send(1)
                arrived.extend(self.numbers())
        thread = threading.Thread(target=flow)
        thread.start()
        try:
            yield arrived
        finally:
            stop.set()
            thread.join()
        until(lambda: arrived.extend(self.numbers()) or self.sent - 1 in arrived)
        falls = [at for at in range(1, len(arrived)) if arrived[at - 1] >= arrived[at]]
        assert not falls, arrived[max(falls[0] - 10, 0):falls[0] + 20]

    def await_flow(self, arrived):
        """Until a packet that is yet to be sent has arrived."""
        first = self.sent
        until(lambda: arrived and arrived[-1] > first)
