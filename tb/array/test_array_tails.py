"""Convolutions whose last few output channels share a strip with those of other pixels."""

import numpy as np
import pytest

from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.array.isa.decode import decode
from goldgate.engines.registers.array_isa import Opcode, VectorKind
from goldgate.golden.graph import INT8, INT16
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, check
from tb.bench import SEED, SIM, count
from tb.networks import Network, random_codes

pytestmark = [pytest.mark.nightly] * (SIM == "icarus")

DEFAULT = BUILDS["default"]


@pytest.fixture(scope="module")
def bus():
    with Session(ENGINE.design(DEFAULT), SIM, seed=SEED) as session:
        yield session


def spreads_a_tail(program):
    """That is an add which ignores its right operand."""
    vectors = (each for each in decode(program.code) if each.opcode == Opcode.VECTOR)
    return any(each["kind"] == VectorKind.ADD and not each["right_multiplier"] for each in vectors)


def random_tail(seed, config):
    """Over a row, a column or a map, often with a table, an add or a concat after it."""
    is_wide = geometry_of(config).mixed and seed % 4 == 0
    net = Network(seed, INT16 if is_wide else config.format, seed % 3 == 0, INT8)

    def between(low, high):
        return int(net.rng.integers(low, high, endpoint=True))

    size, kernel = (between(1, 3), between(20, 70)), (between(1, 2), between(3, 9))
    stride, dilation = (1, between(1, 2)), (1, 1 + (seed % 7 == 0))
    if size[0] == 1 and between(0, 1):
        size, kernel, stride, dilation = (each[::-1] for each in (size, kernel, stride, dilation))
    x = net.input((*size, between(3, 40)))
    channels = config["COLS"] * between(1, 3) + between(1, config["COLS"] // 2)
    y = net.conv(x, channels, kernel, stride, dilation=dilation)
    endings = [
        lambda: y,
        lambda: net.lookup(y),
        lambda: net.add(net.conv(x, channels, 1, stride), y),
        lambda: net.concat([y, net.constant(y.shape)], between(0, 1)),
    ]
    return net.graph(endings[between(0, 3)]())


@pytest.mark.parametrize("build", ["default", "large", "small", "int16", "ecp5-85f"])
def test_random_tails_are_exact_and_have_their_waits(build):
    config, used = BUILDS[build], []
    for seed in range(count(20, nightly=300)):
        print("seed", seed)
        graph = random_tail(seed, config)
        program, codes = ENGINE.compile(graph, config), random_codes(graph, 1)
        assert_matches(graph, codes, ENGINE.instruction_model.run(program, codes))
        used.append(spreads_a_tail(program))
    assert np.mean(used) > 0.25


def test_random_tails_on_the_rtl(bus):
    for seed in range(1000 * SEED, 1000 * SEED + count(20)):
        print("seed", seed)
        check(bus, DEFAULT, random_tail(seed, DEFAULT), 1, extremes=seed % 3 == 0)


def test_a_short_sequence_with_a_small_tail_uses_most_multipliers(bus):
    net = Network(SEED)
    x = net.conv(net.conv(net.input((49, 1, 1)), 36, 1), 36, (9, 1))
    counted = check(bus, DEFAULT, net.graph(net.conv(x, 1, 1)), 1).layers[x.name]
    assert counted["compute"] < 1.08 * net.layers[1].macs / 256
    assert counted["drain"] < 60
