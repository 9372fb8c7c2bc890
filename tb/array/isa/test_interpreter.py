"""Compiled programs have no hazard, and give the golden values in the interpreter."""

import pytest

from goldgate.engines.array.engine import ENGINE
from goldgate.sim.scoreboard import assert_matches
from tb.array.cases import BUILDS, CORNERS, corner, random_layer, random_network
from tb.array.zoo import resnet
from tb.bench import SEED
from tb.networks import random_codes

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


def test_resnet_8():
    check(BUILDS["default"], resnet(blocks=1))
