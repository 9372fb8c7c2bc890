"""Layers of stride 2 that read four pixels in a cycle, on the RTL and in the instruction model."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate.engines.array.engine import ENGINE
from goldgate.engines.array.isa.decode import decode
from goldgate.engines.array.isa.hazards import HazardCheck
from goldgate.engines.array.isa.interpreter import interpret
from goldgate.engines.bus import HardwareError
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, check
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


def test_a_depthwise_layer_of_stride_2_takes_one_pass(bus):
    net = Network()
    layer = net.depthwise(expanded(net, (32, 32, 8), 32), stride=2)
    counted = check(bus, DEFAULT, net.graph(layer), 1).layers[layer.name]
    assert counted["compute"] <= 2 * 18 * 17


def random_pair(seed):
    """With memories from roomy to so small that the scratch buffer is staged, or in stripes."""
    net = Network(seed, extremes=seed % 3 == 0)

    def between(low, high, count=None):
        return net.rng.integers(low, high, count, endpoint=True).tolist()

    x = net.input((*between(3, 44, 2), between(1, 20)))
    x = net.conv(x, between(8, 24), 1) if seed % 2 else x
    x = net.conv(x, between(12, 50), between(1, 3), relu=True)
    padding = between(0, 1, 4)
    if seed % 5:
        x = net.depthwise(x, between(2, 3, 2), stride=2, padding=padding)
    else:
        x = net.max_pool(x, padding=padding)
    config = ENGINE.configure(overrides={"ACTIVATION_DEPTH": 1 << (14, 15, 18)[seed % 3]})
    return net.graph(net.conv(x, 9, 1) if seed % 4 else x), config


def test_random_pairs_are_exact_and_have_their_waits():
    used = []
    for seed in range(count(30, nightly=600)):
        graph, config = random_pair(seed)
        program, codes = ENGINE.compile(graph, config), random_codes(graph, 1)
        assert_matches(graph, codes, interpret(program, codes, HazardCheck()))
        used.append(reads_quads(program))
    assert np.mean(used) > 0.5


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
