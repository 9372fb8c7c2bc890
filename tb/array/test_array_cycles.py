"""Cycle counts: the estimate against the RTL, and the public models against their targets."""

import pytest

from goldgate.engines.array.engine import ENGINE
from goldgate.engines.array.geometry import WORD_BYTES
from goldgate.models import quantize, read_model
from goldgate.sim.sdram import on_sdram
from goldgate.sim.session import Session
from goldgate.targets.boards import COLORLIGHT_I9, ULX3S_85F
from tb.array import zoo
from tb.array.cases import BUILDS, check
from tb.array.public import MODELS, compare_with_tflite_micro, measure
from tb.bench import SIM

pytestmark = [pytest.mark.nightly] * (SIM == "icarus")

NETWORKS = {
    "lenet": zoo.lenet,
    "resnet": lambda: zoo.resnet(1, (8, 16, 24), 12),
    "mobilenet": lambda: zoo.mobilenet_v1(0.125, 32, 10),
}


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize(
    "build",
    [
        "default",
        *(
            pytest.param(b, marks=pytest.mark.nightly)
            for b in ("large", "small", "32x32", "ecp5-85f")
        ),
    ],
)
def test_the_estimate_is_within_3_percent(build, network):
    config, graph = BUILDS[build], NETWORKS[network]()
    with Session(ENGINE.design(config), SIM) as bus:
        _, later = measure(bus, config, graph)
    estimate = ENGINE.estimate(graph, config)
    assert estimate.latency == pytest.approx(later.cycles, rel=0.03)
    cycles = {name: layer["cycles"] for name, layer in later.layers.items()}
    assert estimate.layers == pytest.approx(cycles, rel=0.03, abs=0.01 * later.cycles)


@pytest.mark.nightly
@pytest.mark.parametrize("board", [ULX3S_85F, COLORLIGHT_I9], ids=lambda board: board.name)
def test_the_estimate_is_within_3_percent_on_a_boards_sdram(data_dir, board):
    config = ENGINE.configure(platform=board)
    graphs = [quantize(read_model(model.path(data_dir))).graph for model in MODELS]
    with Session(on_sdram(ENGINE.design(config), board.sdram, 100), SIM) as bus:
        counted = [measure(bus, config, graph)[1].cycles for graph in graphs]
    estimated = [ENGINE.estimate(graph, config).latency for graph in graphs]
    assert estimated == pytest.approx(counted, rel=0.03)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_the_ulx3s_meets_its_targets_at_the_full_clock(data_dir, model):
    """By the estimate, which the test above compares with the RTL."""
    graph = quantize(read_model(model.path(data_dir))).graph
    cycles = ENGINE.estimate(graph, ENGINE.configure(platform=ULX3S_85F)).latency
    assert ULX3S_85F.device.milliseconds(cycles) <= model.ecp5_target_ms


def test_on_an_sdram_weights_become_resident_until_the_program_fits():
    graph, sizes = zoo.resnet(1, (16, 32), 16), {"PROGRAM_DEPTH": 512}
    on_board = ENGINE.compile(graph, ENGINE.configure(None, sizes, platform=ULX3S_85F))
    on_chip = ENGINE.compile(graph, ENGINE.configure(None, sizes, platform=ULX3S_85F.device))
    assert 256 < len(on_board.code) // WORD_BYTES <= 512 < len(on_chip.code) // WORD_BYTES


@pytest.mark.parametrize(
    ("network", "expected"),
    [("resnet", [2006, 82, 93, 648]), ("mobilenet", [1885, 1129, 95, 733])],
)
def test_each_cycle_is_booked_to_its_cause(network, expected):
    """A change to the schedule moves these, and one to the booking should not."""
    config = BUILDS["default"]
    with Session(ENGINE.design(config), SIM) as bus:
        _, later = measure(bus, config, NETWORKS[network]())
    causes = ("compute", "weights", "activations", "drain")
    assert [sum(layer[cause] for layer in later.layers.values()) for cause in causes] == expected
    assert sum(expected) == later.cycles


def test_a_dense_convolution_keeps_the_multipliers_busy():
    config, graph = BUILDS["default"], zoo.resnet(1, (32,), 16)
    with Session(ENGINE.design(config), SIM) as bus:
        layers = check(bus, config, graph, 1).layers
    conv = graph.layers[1]
    assert layers[conv.name]["cycles"] <= 1.01 * conv.macs / 256


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
@pytest.mark.parametrize("build", ["default", pytest.param("large", marks=pytest.mark.nightly)])
def test_public_model_equals_tflite_micro_within_its_target(data_dir, build, model):
    config, path = BUILDS[build], model.path(data_dir)
    graph = quantize(read_model(path)).graph
    with Session(ENGINE.design(config), SIM) as bus:
        cold, later = measure(bus, config, graph)
        samples, _ = model.samples(data_dir, graph, 2)
        compare_with_tflite_micro(bus, config, path, samples, every_tensor=True)
    assert later.cycles <= model.targets[build]
    assert cold.cycles <= model.cold_targets[build]
