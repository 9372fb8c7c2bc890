"""What the vector unit runs by itself, in int8 and int16 side by side: RTL against golden model."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate.engines.array.engine import ENGINE
from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.graph import INT8, INT16
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, CRAMPED, check
from tb.bench import SEED, SIM, count
from tb.networks import Network

WIDE_BUILDS = {
    "default": BUILDS["default"],
    "8x4-twin": BUILDS["8x4-twin"],
    "8x16-int16": BUILDS["8x16-int16"],
}
SHAPES = [(1, 1, 1), (3, 5, 16), (2, 3, 37), (1, 131, 3), (67, 2, 20)]


@pytest.fixture(params=WIDE_BUILDS, scope="module")
def session(request):
    config = WIDE_BUILDS[request.param]
    with Session(ENGINE.design(config), SIM, seed=SEED) as bus:
        yield bus, config


class MixedNetwork(Network):
    """On an 8-bit build, `either()` gives the next tensor one of the two formats."""

    def __init__(self, seed, config):
        super().__init__(seed, config.format, extremes=seed % 3 == 0)
        self.formats = [INT8, INT16] if config.format == INT8 else [INT16]

    def either(self):
        self.format = self.formats[self.rng.integers(len(self.formats))]
        return self

    def any_input(self, shape):
        """An int16 one may have a zero point."""
        wide = self.either().format == INT16 and self.rng.random() < 0.5
        return self.input(shape, int(self.rng.integers(-20000, 20000)) if wide else None)


def networks(config, repeats=2):
    for number, shape in enumerate((SHAPES * repeats)[: count(len(SHAPES) * repeats, icarus=2)]):
        print("network", number)
        yield MixedNetwork(100 * SEED + number, config), shape


def test_operands_and_results_of_either_width(session):
    for net, shape in networks(session[1]):
        x = net.any_input(shape)
        thin = [size if net.rng.random() < 0.5 else 1 for size in shape]
        other = net.any_input(thin)
        total = net.either().add(x, other, subtract=net.rng.random() < 0.5)
        product = net.either().multiply(other, x)
        tables = net.either().lookup(product), net.either().lookup(x)
        check(*session, net.graph(total, *tables, net.extremum(x, x)))


@pytest.mark.parametrize("function", ["sigmoid", "tanh"])
def test_every_int16_code_of_sigmoid_and_tanh(session, function):
    net, size = Network(SEED, INT16), count(1 << 16, icarus=64, nightly=1 << 16)
    size = size if session[1] is BUILDS["default"] else min(size, 1024)
    x = net.input((1, 1, size))
    codes = np.linspace(INT16.lowest, INT16.highest, size).astype(np.int16).reshape(1, 1, 1, -1)
    check(*session, net.graph(net.sigmoid_or_tanh(x, function)), codes=[codes])


@pytest.mark.parametrize("function", ["sigmoid", "tanh"])
def test_a_plain_sum_takes_its_sigmoid_or_tanh_along(session, function):
    """As in an LSTM's gate. The sum saturates before the function sees it."""
    net, one = Network(SEED, INT16), double_rescale(1)
    left, right = net.input((1, 3, 20)), net.input((1, 3, 20))
    total = replace(net.add(left, right), scale=2.0**-12)
    plain = {"left_shift": 0, "input_rescales": (one, one), "rescale": one}
    net.layers[0] = replace(net.layers[0], output=total, **plain)
    batch = check(*session, net.graph(net.sigmoid_or_tanh(total, function)))
    assert len(batch.layers) == 1


def test_softmax(session):
    for net, shape in networks(session[1]):
        x = net.any_input(shape)
        net.format = INT16 if x.format == INT16 else net.either().format
        shares = net.inner_softmax(x)
        check(*session, net.graph(net.add(shares, shares)), extremes=net.extremes)


def test_normalization(session):
    for net, shape in networks(session[1]):
        x = net.any_input(shape)
        check(*session, net.graph(net.either().normalize(x)), extremes=net.extremes)


def test_a_sum_of_squares_that_rounds_up_to_a_power_of_four(session):
    net = Network(SEED, INT16)
    net.normalize(net.input((1, 1, 1)), kind="L2")
    code = 1 << 8
    square = (code << net.layers[0].headroom) ** 2 >> net.layers[0].square_shift
    net.layers[0] = replace(net.layers[0], epsilon=(1 << 20) - 1 - square, bias=np.zeros(1, int))
    check(*session, net.graph(), codes=[np.full((1, 1, 1, 1), code, np.int16)])


@pytest.mark.parametrize("session", sorted(WIDE_BUILDS.keys() - {"default"}), indirect=True)
def test_rows_that_are_too_long_for_the_chip(session):
    """The cramped builds reach this with far shorter rows than `default`."""
    net = MixedNetwork(SEED, session[1])
    x = net.input((1, 2, count(5, icarus=1, nightly=5) * CRAMPED["ACTIVATION_DEPTH"] - 9))
    shares = net.inner_softmax(x)
    check(*session, net.graph(net.add(shares, shares), net.normalize(x)), 1)


@pytest.mark.parametrize("build", ["large", "4x4"])
def test_a_build_without_wide_codes_says_which_has_them(build):
    net = Network()
    x = net.input((1, 2, 8))
    narrow = net.normalize(x)
    net.format = INT16
    refusals = ENGINE.refusals(net.graph(net.add(narrow, x)), BUILDS[build])
    assert len(refusals) == 2
    assert all(reason.endswith("use --config default") for reason in refusals)


@pytest.mark.parametrize("session", ["default"], indirect=True)
def test_rows_keep_their_rates(session):
    """The sizes of a keyword transformer's layer. docs/reference/vector-unit.md has the figures."""
    tokens, net = count(98, icarus=3, nightly=98), Network(1)
    x = net.conv(net.input((1, tokens, 64)), 64, 1)
    shares = net.inner_softmax(net.conv(net.normalize(x, kind="layer"), tokens, 1))
    graph = net.graph(net.conv(shares, 16, 1))
    counted, estimated = check(*session, graph).layers, ENGINE.estimate(graph, session[1]).layers
    for layer, vectors in ((graph.layers[1], 4), (graph.layers[3], -(-tokens // 16))):
        cycles = counted[layer.name]["cycles"]
        print(layer.kind, cycles)
        assert cycles <= 4 * vectors * tokens + 450
        assert estimated[layer.name] == pytest.approx(cycles, rel=0.03, abs=20)
