"""What the compiler hides: pools and gates behind convolutions, and the fetch of late weights."""

from contextlib import closing

import pytest

from goldgate.engines.array import compiler
from goldgate.engines.array.engine import ENGINE
from goldgate.golden.graph import INT8, INT16
from goldgate.sim.session import Session
from tb.array import zoo
from tb.array.cases import BUILDS, check
from tb.array.public import measure
from tb.bench import SEED, SIM
from tb.networks import Network, random_codes

pytestmark = [pytest.mark.nightly] * (SIM == "icarus")

DEFAULT = BUILDS["default"]


@pytest.fixture(scope="module")
def bus():
    with Session(ENGINE.design(DEFAULT), SIM, seed=SEED) as session:
        yield session


@pytest.mark.parametrize(
    ("format", "shape", "kernel"),
    [(INT8, (16, 17), (2, 2)), (INT16, (13, 12), (3, 2)), (INT8, (1, 200), (1, 2))],
    ids=["int8", "int16", "1-D"],
)
def test_a_max_pool_hides_behind_a_long_convolution(bus, format, shape, kernel):
    net = Network(SEED, format, extremes=True, weight_format=INT8)
    x = net.conv(net.conv(net.input((*shape, 3)), 48, 1), 48, (min(shape[0], 3), 3))
    pool = net.max_pool(x, kernel)
    layers = check(bus, DEFAULT, net.graph(net.mean(pool)), extremes=True).layers
    assert layers[pool.name]["compute"] < x.size / 16 / 3


@pytest.mark.parametrize("adds", [False, True], ids=["alone", "with a residual"])
def test_a_gate_hides_behind_the_convolution_that_reads_it(bus, adds, monkeypatch):
    net = Network(SEED)
    x = net.conv(residual := net.conv(net.input((14, 14, 3)), 64, 1), 240, 1)
    x = net.conv(net.multiply(x, net.lookup(net.dense(net.mean(x), 240))), 64, 1)
    graph = net.graph(net.conv(net.add(residual, x) if adds else x, 1, 1))
    later = measure(bus, DEFAULT, graph)[1].cycles
    assert ENGINE.estimate(graph, DEFAULT).latency == pytest.approx(later, rel=0.03)
    monkeypatch.setattr(compiler, "hidden_gate", lambda *_: None)
    assert later < ENGINE.estimate(graph, DEFAULT).latency - 14 * 14 * 8


@pytest.mark.parametrize(
    ("shape", "kernel"), [((16, 16, 40), (3, 3)), ((96, 1, 24), (9, 1))], ids=["map", "column"]
)
def test_a_convolution_of_a_strip_and_a_half_uses_most_multipliers(bus, shape, kernel):
    net = Network(SEED)
    x = net.conv(net.conv(net.input((*shape[:2], 1)), shape[2], 1), shape[2], kernel)
    computing = check(bus, DEFAULT, net.graph(), 1).layers[x.name]["compute"]
    assert computing < 1.15 * net.layers[-1].macs / 256


def test_an_add_hides_behind_a_layer_whose_last_strip_is_not_full(bus):
    net = Network(SEED)
    x = net.conv(net.input((7, 7, 1)), 72, 1)
    total = net.add(x, net.conv(net.conv(x, 96, 1), 72, 1))
    layers = measure(bus, DEFAULT, net.graph(net.conv(total, 1, 1)))[1].layers
    assert layers[total.name]["cycles"] < 3 * total.size / 16 / 2


def test_a_short_sequence_of_many_channels_is_computed_as_it_arrives(bus):
    net = Network(SEED)
    x = net.conv(source := net.input((98, 1, 40)), 16, (3, 1))
    layers = measure(bus, DEFAULT, net.graph())[1].layers
    assert layers[x.name]["activations"] < source.size / 8 / 2


def test_a_first_layer_in_stripes_soon_has_large_tiles():
    net = Network(SEED)
    net.conv(net.conv(net.input((80, 80, 3)), 48), 48)
    program = ENGINE.compile(net.graph(), DEFAULT)
    assert program.cycles < 1.15 * net.graph().macs / 256


@pytest.mark.parametrize("channels", [4, 6, 8])
def test_a_pool_of_few_channels_uses_most_lanes(bus, channels):
    net = Network(SEED)
    pool = net.max_pool(x := net.conv(net.input((20, 32, 1)), channels))
    assert check(bus, DEFAULT, net.graph()).layers[pool.name]["compute"] <= 1.2 * x.size / 16


def test_a_layer_starts_before_its_last_input_channels_are_written(bus):
    net = Network(SEED)
    middle = net.conv(net.conv(net.input((8, 8, 16)), 64, 1), 64, 1)
    graph = net.graph(net.conv(middle, 16, 1))
    assert measure(bus, DEFAULT, graph)[1].layers[middle.name]["cycles"] <= 8 * 8 * 16 + 4


def test_late_weights_are_loaded_into_memory_that_early_maps_have_left(bus, monkeypatch):
    net = Network(SEED)
    x = net.conv(net.input((48, 48, 4)), 96, 1)
    x = net.conv(net.conv(net.conv(x, 32, 3, 3), 64), 64, 3, 4)
    graph = net.graph(net.dense(x, 256))
    later = measure(bus, DEFAULT, graph)[1].cycles
    assert ENGINE.estimate(graph, DEFAULT).latency == pytest.approx(later, rel=0.03)
    monkeypatch.setattr(compiler, "prefetch_tiles", lambda *_: None)
    assert later < ENGINE.estimate(graph, DEFAULT).latency - 3000


def test_late_weights_fill_the_memory_beside_the_last_map():
    net = Network(SEED)
    x = net.conv(net.conv(net.input((20, 20, 16)), 64), 64, 3, 4)
    last_map = net.conv(net.conv(x, 64), 1280, 1)
    graph = net.graph(net.dense(net.mean(last_map), 400))
    stored = sum(len(data) for _, data in ENGINE.compile(graph, DEFAULT).constants)
    strip = 1280 * DEFAULT["COLS"]
    assert DEFAULT["ACTIVATION_DEPTH"] - last_map.size - stored < strip


def test_a_strip_with_more_weights_than_the_memory_has_some_of_them_on_chip(bus):
    net = Network(SEED)
    layer = net.dense(x := net.conv(net.input((18, 18, 2)), 64, 1), 12)
    counted = measure(bus, DEFAULT, net.graph())[1].layers[layer.name]
    assert x.size * 16 > DEFAULT["ACTIVATION_DEPTH"]
    assert counted["cycles"] < 0.5 * x.size  # its tiles take a cycle for each input to fetch


def test_passes_over_one_pixel_get_their_tiles_ahead_though_the_ring_has_them(bus):
    net = Network(SEED)
    x = net.conv(net.input((64, 62, 1)), 64, 1)  # it leaves no memory for resident tiles
    x = net.conv(net.conv(net.max_pool(x, 8), 64), 256)
    layer = net.dense(net.mean(x), 128)
    counted = measure(bus, DEFAULT, net.graph())[1].layers[layer.name]
    assert counted["cycles"] < 7 * 128 * 256 / 256


def test_the_first_sample_computes_while_its_resident_weights_arrive(bus):
    graph = zoo.lenet()
    program = ENGINE.compile(graph, DEFAULT)
    with closing(ENGINE.driver(bus, program)) as driver:
        cold = driver.run(random_codes(graph, 1)).cycles
    fetched = sum(len(data) for _, data in program.constants) + len(program.code)
    assert cold < 1.3 * fetched / 16 < fetched / 16 + program.cycles
