"""Pairs of layers with a scratch buffer between them, and the quads that it may hold."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate.engines.array.engine import ENGINE
from goldgate.engines.array.isa.decode import decode
from goldgate.engines.bus import HardwareError
from goldgate.golden.graph import INT8, INT16
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, check, with_weights
from tb.bench import SIM, count
from tb.networks import Network, random_codes

pytestmark = [pytest.mark.nightly] * (SIM == "icarus")

DEFAULT = BUILDS["default"]


@pytest.fixture(scope="module")
def bus():
    with Session(ENGINE.design(DEFAULT), SIM) as session:
        yield session


def expanded(net, shape, channels):
    """A map whose producer's own input is on chip."""
    return net.conv(net.conv(net.input((*shape[:2], 1)), shape[2], 1), channels, 1, relu=True)


CASES = {
    "padding after": lambda net: net.depthwise(expanded(net, (12, 10, 8), 32), stride=2),
    "padding before": lambda net: net.depthwise(
        expanded(net, (12, 10, 8), 32), stride=2, padding=(1, 1, 1, 1)
    ),
    "odd sizes and channels": lambda net: net.depthwise(expanded(net, (25, 9, 20), 43), stride=2),
    "several pieces": lambda net: net.depthwise(expanded(net, (58, 70, 2), 16), stride=2),
    "a table on each side": lambda net: net.lookup(
        net.depthwise(net.lookup(expanded(net, (40, 40, 3), 16)), stride=2)
    ),
    "a producer that walks down the columns": lambda net: net.max_pool(
        net.conv(net.input((21, 19, 1)), 16), padding="same"
    ),
    "a depthwise producer": lambda net: net.max_pool(net.depthwise(expanded(net, (14, 14, 4), 16))),
    "a pool of one row": lambda net: net.max_pool(expanded(net, (1, 301, 4), 16), (1, 2)),
    "an average": lambda net: net.average_pool(expanded(net, (13, 15, 4), 32), 3, 2),
    "a mean": lambda net: net.mean(expanded(net, (13, 9, 4), 40)),
    "the maximum of a map": lambda net: net.max_pool(expanded(net, (9, 12, 4), 32), (9, 12)),
}


def reads_quads(program):
    return any(each.fields.get("quads") for each in decode(program.code))


def graph_of(name):
    net = Network(3, extremes=len(name) % 2 == 0)
    return net.graph(CASES[name](net))


@pytest.mark.parametrize("name", CASES)
def test_quads_are_exact_and_faster(bus, name):
    graph = graph_of(name)
    assert reads_quads(ENGINE.compile(graph, DEFAULT))
    check(bus, DEFAULT, graph)
    without = ENGINE.configure(overrides={"QUADS": 0})
    assert ENGINE.estimate(graph, DEFAULT).latency < ENGINE.estimate(graph, without).latency


@pytest.mark.nightly
@pytest.mark.parametrize("sizes", [{"ROWS": 32}, {"MIXED": 0, "MATMUL": 0}], ids=["tall", "plain"])
def test_quads_on_other_arrays(sizes):
    config = ENGINE.configure(overrides=sizes)
    with Session(ENGINE.design(config), SIM) as session:
        for name in CASES:
            graph = graph_of(name)
            assert reads_quads(ENGINE.compile(graph, config)), name
            check(session, config, graph)


def test_a_depthwise_layer_of_stride_2_takes_one_pass(bus):
    net = Network()
    layer = net.depthwise(expanded(net, (32, 32, 8), 32), stride=2)
    counted = check(bus, DEFAULT, net.graph(layer), 1).layers[layer.name]
    assert counted["compute"] <= 2 * 18 * 17


@pytest.mark.parametrize("channels", [24, 64])
def test_a_map_that_would_not_fit_beside_its_readers_output_stays_on_chip(bus, channels):
    net = Network()
    x = net.depthwise(net.conv(net.input((2400 // channels, 60, 3)), channels))
    graph = net.graph(net.mean(net.conv(x, 8, 1)))
    check(bus, DEFAULT, graph, 1)
    assert 2 * x.size > DEFAULT["ACTIVATION_DEPTH"]
    assert ENGINE.compile(graph, DEFAULT).work_bytes == 0


def test_maps_that_fill_the_memory_in_turn_stay_on_chip():
    """Placed largest first, the two large ones would leave no room for the one between them."""
    net = Network()
    x = net.input((32, 32, 1))
    for channels in (128, 128, 64, 128, 8):
        x = net.conv(x, channels, 1)
    assert ENGINE.compile(net.graph(), DEFAULT).work_bytes == 0


def random_pair(seed):
    """With memories from roomy to so small that the scratch buffer is staged, or in stripes."""
    is_wide = seed % 7 == 0
    net = Network(seed, INT16 if is_wide else INT8, seed % 3 == 0, weight_format=INT8)

    def between(low, high, count=None):
        return net.rng.integers(low, high, count, endpoint=True).tolist()

    x = net.input((*between(3, 44, 2), between(1, 20)))
    x = net.conv(x, between(8, 24), 1) if between(0, 1) else x
    x = net.conv(x, between(12, 50), between(1, 3), relu=True)
    x = x if between(0, 3) else net.lookup(x)
    readers = [
        lambda: net.depthwise(x, between(2, 3, 2), stride=2, padding=between(0, 1, 4)),
        lambda: net.max_pool(x, padding=between(0, 1, 4)),
        lambda: net.depthwise(x, between(1, 5, 2), stride=between(1, 2, 2)),
        lambda: net.max_pool(x, 3, 2, "same"),
        lambda: net.mean(x),
    ]
    y = readers[seed % len(readers)]()
    depth = 1 << net.rng.choice([14, 15, 15, 16, 18])
    config = ENGINE.configure(overrides={"ACTIVATION_DEPTH": int(depth)})
    return net.graph(net.conv(y, 9, 1) if between(0, 2) else y), config


def test_random_pairs_are_exact_and_have_their_waits():
    used = []
    for seed in range(count(30, nightly=600)):
        print("seed", seed)
        graph, config = random_pair(seed)
        program, codes = ENGINE.compile(graph, config), random_codes(graph, 1)
        assert_matches(graph, codes, ENGINE.instruction_model.run(program, codes))
        used.append(reads_quads(program))
    assert np.mean(used) > 0.15


def test_a_uniform_filter_does_not_count_the_padding_of_its_last_quads(bus):
    net = Network(3)
    net.depthwise(net.conv(net.input((13, 11, 1)), 32), (13, 11), padding="valid")
    with_weights(net, np.ones_like)
    check(bus, DEFAULT, net.graph())


def test_a_program_without_quads_runs_on_an_array_with_them(bus):
    without, graph = ENGINE.configure(overrides={"QUADS": 0}), graph_of("padding after")
    assert not reads_quads(ENGINE.compile(graph, without))
    check(bus, without, graph)


def test_a_program_with_quads_is_refused_by_an_array_without_them():
    config = BUILDS["4x4"]
    program = ENGINE.compile(graph_of("an average"), config)
    program = replace(program, geometry=replace(program.geometry, quads=1))
    with (
        Session(ENGINE.design(config), SIM) as session,
        pytest.raises(HardwareError, match=r"quads=1.*quads=0"),
    ):
        ENGINE.driver(session, program)
