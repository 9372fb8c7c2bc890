"""What the compiler saves: maps that stay on chip in stripes, and shuffles that need no copy."""

import pytest

from goldgate.engines.array.assembly import marks
from goldgate.engines.array.compiler import Compilation
from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.registers.array_isa import Opcode, Region
from goldgate.golden.graph import INT8, INT16
from goldgate.sim.session import Session
from tb.array import zoo
from tb.array.cases import BUILDS, check
from tb.array.zoo import channel_shuffle
from tb.bench import SEED, SIM
from tb.networks import Network

pytestmark = [pytest.mark.nightly] * (SIM == "icarus")

DEFAULT = BUILDS["default"]
FORMATS = pytest.mark.parametrize("format", [INT8, INT16], ids=lambda format: format.name)


@pytest.fixture(scope="module")
def bus():
    with Session(ENGINE.design(DEFAULT), SIM, seed=SEED) as session:
        yield session


def spilled_bytes(graph):
    stores = [
        each.fields
        for each in Compilation(graph, geometry_of(DEFAULT)).instructions
        if each.opcode == Opcode.STORE and each.fields["region"] == Region.WORK
    ]
    return sum(fields["rows"] * fields["row_bytes"] for fields in stores)


def moving_share(graph, cycles):
    moves = {layer.name for layer in graph.layers if not layer.macs}
    return sum(count for name, count in cycles.items() if name in moves) / sum(cycles.values())


@pytest.mark.parametrize(("format", "stride"), [(INT8, 1), (INT16, 2)], ids=["int8", "int16"])
def test_maps_too_large_for_the_chip_never_leave_it(bus, format, stride):
    net = Network(SEED, format, weight_format=INT8)
    x = net.input((55, 53, 8))
    wide = net.conv(x, 96 // stride, 1)
    y = net.conv(net.depthwise(net.lookup(wide), stride=stride), 8, 1)
    graph = net.graph(net.add(x, y) if stride == 1 else y)
    assert wide.size * format.bits // 8 > DEFAULT["ACTIVATION_DEPTH"]
    assert spilled_bytes(graph) == 0
    batch = check(bus, DEFAULT, graph, 2)
    later = batch.cycles - batch.first_result_cycles
    assert ENGINE.estimate(graph, DEFAULT).latency == pytest.approx(later, rel=0.03)


def test_stripes_leave_sets_of_counters_for_the_layers_after_them(bus, monkeypatch):
    monkeypatch.setattr(marks, "COUNTED_LAYERS", 4)
    net = Network()
    first = net.conv(net.input((55, 53, 8)), 96, 1)
    pooled = net.max_pool(net.conv(net.depthwise(first), 8, 1), 8)
    graph = net.graph(last := net.conv(pooled, 4))
    counted = check(bus, DEFAULT, graph, 1).layers
    assert list(counted) == [first.name, pooled.name, last.name]
    assert list(ENGINE.estimate(graph, DEFAULT).layers) == [layer.name for layer in graph.layers]


def test_the_mean_of_a_map_off_the_chip_takes_no_longer_than_its_load():
    net = Network()
    mean = net.mean(x := net.input((56, 56, 96)))
    assert ENGINE.estimate(net.graph(), DEFAULT).layers[mean.name] < 1.15 * x.size / 8


def test_mobilenet_v2_at_224_keeps_most_multipliers_busy():
    graph = zoo.mobilenet_v2(1.0, 224, 1000)
    assert graph.macs / 256 / ENGINE.estimate(graph, DEFAULT).latency >= 0.7


def pixel_shuffle(net, x, factor):
    """In PyTorch's order, by the transposes that the importer makes of it."""
    height, width, channels = x.shape
    depth = channels // factor**2
    x = net.transpose(net.reshape(x, (height, width * depth, factor**2)), (0, 2, 1))
    x = net.transpose(net.reshape(x, (height * factor, factor, width * depth)), (0, 2, 1))
    x = net.transpose(net.reshape(x, (height * factor * width, depth, factor)), (0, 2, 1))
    return net.reshape(x, (height * factor, width * factor, depth))


@pytest.mark.parametrize("widths", [(48, 96, 192), (116, 232, 464)], ids=["0.5", "1.0"])
def test_all_the_copies_of_a_shufflenet_take_under_a_tenth(widths):
    graph = zoo.shufflenet_v2(widths, 96)
    copies = {x.name for x in graph.layers if x.kind in ("Slice", "Concat", "Transpose", "Reshape")}
    estimate = ENGINE.estimate(graph, DEFAULT)
    assert 0 < sum(estimate.layers.get(name, 0) for name in copies) < estimate.latency / 10


@FORMATS
def test_a_shufflenet_spends_little_on_its_shuffles(bus, format):
    net = Network(SEED, format, weight_format=INT8)
    x = channel_shuffle(net, net.conv(net.input((9, 9, 64)), 116, 1))
    for _ in range(3):
        kept, y = (net.slice(x, (0, 0, first), (9, 9, 58)) for first in (0, 58))
        y = net.conv(net.depthwise(net.conv(y, 58, 1)), 58, 1)
        x = channel_shuffle(net, net.concat([kept, y]))
    graph = net.graph(net.conv(x, 128, 1))
    cycles = {name: layer["cycles"] for name, layer in check(bus, DEFAULT, graph).layers.items()}
    assert moving_share(graph, cycles) < 0.11  # for all three copies of the half that is kept
    check(bus, DEFAULT, graph, 1, expose=True)


@pytest.mark.parametrize(("depth", "factor", "most"), [(16, 2, 0), (3, 3, 0.2)])
def test_a_pixel_shuffle_is_written_in_place(bus, depth, factor, most):
    net = Network(SEED)
    x = pixel_shuffle(net, net.conv(net.input((5, 7, 16)), depth * factor**2), factor)
    graph = net.graph(net.conv(x, 4))
    cycles = {name: layer["cycles"] for name, layer in check(bus, DEFAULT, graph).layers.items()}
    assert moving_share(graph, cycles) <= most


@pytest.mark.parametrize("axes", [(0, 2, 1), (2, 0, 1), (1, 2, 0), (2, 1, 0)], ids=str)
def test_a_transpose_of_the_channels_moves_many_codes_a_cycle(bus, axes):
    net = Network(SEED, extremes=True)
    x = net.transpose(net.max_pool(net.input((18, 31, 45)), 1), axes)
    assert check(bus, DEFAULT, net.graph(), extremes=True).layers[x.name]["compute"] < x.size / 8


@FORMATS
def test_shuffles_of_a_tensor_that_others_read(bus, format):
    net = Network(SEED, format, weight_format=INT8)
    x = net.conv(given := net.input((4, 6, 20)), 24)
    shuffled = channel_shuffle(net, x, 3)
    outputs = x, pixel_shuffle(net, x, 2), net.depthwise(shuffled), pixel_shuffle(net, given, 2)
    check(bus, DEFAULT, net.graph(*outputs, net.conv(shuffled, 5), pixel_shuffle(net, shuffled, 2)))
