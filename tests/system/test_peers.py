"""What `show`, `doctor` and the metrics say of ordered placement, in a lab."""
from live_rig import bench_fixture  # noqa: F401
from live_rig import Stream, until
from rig import A6, B6, ask, waybill


def peers(node):
    return {row["address"]: row for row in ask("show", "peers", "--node", node)["peers"]}


def ordered_stream(bench, *flags, **settings):
    """One queue pair from h0 to h1. Its first packets may go as in `qp`, if the lab is slow."""
    fabric = bench.fabric(placement="ordered", **settings)
    stream = Stream(*bench.lab(*flags, fabric=fabric), B6, pairs=[16])
    until(lambda: stream.pump() or peers("h0")[B6]["mode"] == "ordered")
    stream.pump()
    return stream


def test_show_counts_what_each_end_of_a_sequence_has_done(bench):
    stream = ordered_stream(bench)
    before = peers("h0")[B6]["sent"]
    stream.expect(stream.send(40))
    sender, receiver = peers("h0")[B6], peers("h1")[A6]
    assert sender["sent"] == receiver["received"] == before + 40
    assert (sender["host"], sender["paths"], sender["given_up"]) == ("h1", 4, 0)
    assert (receiver["host"], receiver["mode"], receiver["rtt_ns"]) == ("h0", "receiving", None)
    heading, first, second = waybill("show", "peers").stdout.splitlines()
    for column in "MODE", "RTT", "REPAIRED", "REORDERED", "HELD", "AT MOST", "GIVEN UP":
        assert column in heading
    assert first.split()[:4] == ["h0", "h1", B6, "ordered"]
    assert second.split()[:4] == ["h1", "h0", A6, "receiving"]
    assert "as qp" not in waybill("show").stdout
    assert "`waybill show peers`" in waybill("show", "flows").stdout
