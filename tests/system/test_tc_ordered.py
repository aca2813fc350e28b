"""
The tc placer has no `ordered`, so both it and its peer place as in `qp`.

    A: wb0, tc placer, up0 ------ up0, DPDK placer, to-nic ------ eth0: B
"""
from live_rig import bench_fixture  # noqa: F401
from live_rig import drops, kill, until
from ordered_rig import QueuePair, are_plain, frames_from, peer, set_placement
from rig import A6, waybill
from test_tc import Pair, needs_the_first_user_namespace  # noqa: F401


def test_it_refuses_a_sequence_and_gets_plain_packets(bench):
    placers = Pair(bench)
    placers.start()
    waybill("apply", set_placement(bench.folder / "b.yaml", "ordered"))
    wire, pair = placers.a.raw("up0"), QueuePair(placers.b, placers.a, A6, size=256)

    def is_refused():
        packets = pair.pump()
        assert are_plain(frames_from(wire, Pair.MACS[1]), packets)
        return peer("b", A6)["mode"] == "refused"
    until(is_refused)
    assert is_refused() and peer("b", A6)["sent"] == 0 and drops() == {}


def test_with_ordered_in_its_own_file_it_forwards_in_the_kernel(bench):
    placers = Pair(bench)
    loader = bench.start(placers.a, set_placement(placers.file(), "ordered"), "--placer", "tc")
    kill(loader.pid)
    loader.wait()
    wire, stream = placers.a.raw("up0"), placers.stream()
    stream.pairs = [16]
    packets = stream.send(16)
    stream.expect(packets)
    assert are_plain(frames_from(wire, Pair.MACS[0]), packets) and peer("b", A6) == {}
