"""Compiled programs have no hazard, and give the golden values in the interpreter."""

from dataclasses import replace
from itertools import product

import pytest

from goldgate import golden
from goldgate.engines.array.engine import ENGINE
from goldgate.golden.graph import INT8, INT16, Carried
from goldgate.sim.scoreboard import assert_matches
from tb.array.cases import BUILDS, CORNERS, corner, random_layer, random_network
from tb.array.zoo import resnet
from tb.bench import SEED
from tb.networks import Network, random_codes

SEEDS = range(1000 * SEED, 1000 * SEED + 14)
every_build = pytest.mark.parametrize("config", BUILDS.values(), ids=BUILDS)


def check(config, graph, samples=1, extremes=False):
    codes = random_codes(graph, samples, extremes=extremes)
    assert_matches(graph, codes, ENGINE.instruction_model.run(ENGINE.compile(graph, config), codes))


@every_build
def test_random_layers(config):
    for seed in SEEDS:
        print("seed", seed)
        check(config, random_layer(seed, config.format), extremes=seed % 3 == 0)


@every_build
def test_random_graphs(config):
    for seed in SEEDS:
        print("seed", seed)
        graph = random_network(seed, config)
        check(config, graph, 2, extremes=seed % 4 == 0)


@every_build
def test_corners(config):
    for name in CORNERS:
        print(name)
        check(config, corner(name, config.format))


def test_padding_counts_in_a_strip_that_has_more_groups_than_the_first():
    for size, kernel in product([(6, 6), (1, 1), (1, 9)], [(1, 2), (2, 1), (2, 2)]):
        net = Network(SEED)
        net.conv(net.input((*size, 32), zero_point=37), 48, kernel, groups=2)
        check(BUILDS["default"], net.graph())


SCALE_KEEPERS = {
    "bilinear": lambda net, x: net.bilinear(x, (8, 10)),
    "adaptive pool": lambda net, x: net.adaptive_pool(x, (3, 2)),
    "average pool": lambda net, x: net.average_pool(x),
    "max pool": lambda net, x: net.max_pool(x),
    "upsample": lambda net, x: net.upsample(x),
    "extremum": lambda net, x: net.extremum(x, net.clip(x, (-1, 1))),
}


@pytest.mark.parametrize("function", ["sigmoid", "tanh"])
def test_an_int16_function_whose_rescale_is_a_whole_number(function):
    """The layer before it may then apply that rescale in place of its own."""
    for name, add_layer in SCALE_KEEPERS.items():
        print(name)
        net = Network(SEED, INT16, weight_format=INT8)
        net.inputs[-1] = x = replace(net.input((4, 5, 3)), scale=2**-12)
        net.sigmoid_or_tanh(add_layer(net, x), function)
        check(BUILDS["default"], net.graph())


@pytest.mark.parametrize("delayed", ["step", "state", "sum"])
def test_a_loop_whose_next_state_is_a_reshape(delayed):
    net = Network(SEED)

    def cell(step, first, second):
        total = net.add(step, net.add(first, second))
        return total, net.reshape({"step": step, "state": first, "sum": total}[delayed], step.shape)

    net.loop(net.input((1, 5, 6)), [net.constant((1, 1, 6)) for _ in range(2)], cell)
    check(BUILDS["default"], net.graph())


@pytest.mark.parametrize("size", [6, 900], ids=["on chip", "spilled"])
def test_a_kept_state_that_takes_the_last_value_of_another(size):
    net = Network(SEED)
    x, newer, older = (net.input((1, 1, size)) for _ in range(3))
    states = Carried(newer, net.add(x, older)), Carried(older, net.reshape(newer, newer.shape))
    graph = replace(net.graph(*(state.after for state in states)), states=states)
    codes = random_codes(graph, 3)
    for frame in range(2):
        values = golden.trace(graph, codes)
        for given, state in zip(codes[1:], states, strict=True):
            given[frame + 1] = values[state.after.name][frame]
    program = ENGINE.compile(graph, BUILDS["4x4"])
    assert_matches(graph, codes, ENGINE.instruction_model.run(program, codes))


def test_resnet_8():
    check(BUILDS["default"], resnet(blocks=1))
