"""The whole array in the throughput harness against the golden model, at every size."""

import numpy as np
import pytest

from goldgate.engines.array.engine import ENGINE
from goldgate.engines.bus import HardwareError
from goldgate.golden.graph import Format
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, CORNERS, check, corner, random_layer, random_network
from tb.bench import SEED, SIM, count
from tb.networks import Network, random_codes
from tb.random_graphs import random_graph

USUAL = ("default", "8x4-twin", "4x4", "8x4-ecp5", "8x16-int16")
EVERY_BUILD = [
    pytest.param(name, marks=[] if name in USUAL else pytest.mark.nightly) for name in BUILDS
]
FIRST_SEED = 1000 * SEED
LARGEST = 11 if SIM == "verilator" else 4


@pytest.fixture
def session(request):
    config = BUILDS[request.param]
    with Session(ENGINE.design(config), SIM, seed=SEED) as bus:
        yield bus, config


def on(*builds):
    return pytest.mark.parametrize("session", builds, indirect=True)


@on(*EVERY_BUILD)
def test_random_layers(session):
    bus, config = session
    for seed in range(FIRST_SEED, FIRST_SEED + count(42, icarus=7)):
        print("seed", seed)
        check(bus, config, random_layer(seed, config.format, LARGEST), extremes=seed % 3 == 0)


@on(*EVERY_BUILD)
def test_random_graphs(session):
    bus, config = session
    for seed in range(FIRST_SEED, FIRST_SEED + count(25, icarus=2)):
        print("seed", seed)
        graph = random_network(seed, config)
        check(bus, config, graph, count(2, nightly=2), expose=seed % 3 == 0, extremes=seed % 4 == 0)


@on(*EVERY_BUILD)
def test_corners(session):
    bus, config = session
    for name in list(CORNERS)[: count(len(CORNERS), icarus=1)]:
        print(name)
        check(bus, config, corner(name, config.format), 1)


@on("8x16-int16")
@pytest.mark.parametrize("format", [Format(16, 9), Format(12, 6), Format(8, 4)], ids=str)
def test_fixed_point_formats(session, format):
    bus, config = session
    for seed in range(FIRST_SEED, FIRST_SEED + count(8)):
        print("seed", seed)
        check(bus, config, random_graph(seed, format, steps=count(4, icarus=1, nightly=4)), 1)


@on("default")
def test_add_subtract_and_multiply_on_every_pair(session):
    bus, config = session
    side = count(256, icarus=16, nightly=256)
    codes = np.linspace(-128, 127, side).astype(np.int8)
    net = Network(SEED)
    left, right = net.input((side, 1, 1)), net.input((1, 1, side))
    outputs = net.add(left, right), net.add(right, left, subtract=True), net.multiply(left, right)
    inputs = [codes.reshape(1, side, 1, 1), codes.reshape(1, 1, 1, side)]
    check(bus, config, net.graph(*outputs), codes=inputs)


@on("default", "8x16-int16")
def test_maximum_and_minimum_from_the_lowest_code_to_the_highest(session):
    """In int8, every pair. The second convolution's result is read after it is subtracted."""
    bus, config = session
    format, side = config.format, count(256, icarus=16, nightly=256)
    codes = np.linspace(format.lowest, format.highest, side).astype(format.dtype)
    net = Network(SEED, format)
    left, right = net.input((side, 1, 1)), net.input((1, 1, side))
    outputs = [net.extremum(left, right, smallest) for smallest in (False, True)]
    outputs.append(net.extremum(net.conv(right, 20, 1), net.conv(right, 20, 1)))
    inputs = [codes.reshape(1, side, 1, 1), codes.reshape(1, 1, 1, side)]
    check(bus, config, net.graph(*outputs), codes=inputs)


@on("default", "8x4-twin")
def test_nothing_carries_over_between_runs(session):
    """A, B, A with no reset, as batches of one and as one batch, with another program between."""
    bus, config = session
    graphs = [corner("joined in place"), corner("tables in turn")]
    first, other = (ENGINE.driver(bus, ENGINE.compile(graph, config)) for graph in graphs)
    (samples,), others = random_codes(graphs[0], 2), random_codes(graphs[1], 1)
    for picked in ([0], [1], [0], [0, 1, 0]):
        assert_matches(graphs[0], [samples[picked]], first.run([samples[picked]]).outputs)
        if picked == [1]:
            assert_matches(graphs[1], others, other.run(others).outputs)


@on("default")
def test_a_new_program_at_the_same_address_is_fetched(session):
    bus, config = session
    for seed in (1, 2):
        net = Network(seed)
        check(bus, config, net.graph(net.dense(net.input((1, 1, 20)), 5)))


@on("default")
def test_counters_split_every_cycle_among_the_layers(session):
    bus, config = session
    net = Network()
    x = net.conv(net.input((4, 5, 16)), 32, 1)
    net.mean(net.add(x, net.conv(x, 32)))
    graph = net.graph()
    before = bus.cycle
    batch = check(bus, config, graph, 1)
    assert list(batch.layers) == [layer.name for layer in graph.layers]
    assert sum(layer["cycles"] for layer in batch.layers.values()) == batch.cycles
    assert batch.cycles == batch.first_result_cycles < bus.cycle - before
    # One vector a cycle: two strips of 20 pixels, for 1 pass and for 2 passes of each of 9 taps.
    # Of a 3 x 3 kernel's taps, 130 are inside the image, and 16 passes take a step to centre.
    computed = [layer["compute"] for layer in batch.layers.values()]
    assert computed == [2 * 20, 2 * (2 * 130 + 16), 0, 2 * 20]


@on("4x4")
def test_layers_beyond_the_counters_share_the_last_set(session):
    bus, config = session
    net = Network()
    x = net.input((1, 1, 2))
    layers = count(520, icarus=5, nightly=520)
    for _ in range(layers):
        x = net.max_pool(x, 1)
    batch = check(bus, config, net.graph(), 1)
    assert len(batch.layers) == min(layers, 512)
    assert sum(layer["cycles"] for layer in batch.layers.values()) == batch.cycles


@on("default")
def test_a_batch_left_running_does_not_answer_for_the_next(session):
    bus, config = session
    graph = corner("tables in turn")
    program, codes = ENGINE.compile(graph, config), random_codes(graph, 1)
    driver = ENGINE.driver(bus, program)
    driver.start(9, bus.allocate(9 * program.input_bytes), bus.allocate(9 * program.output_bytes))
    assert_matches(graph, codes, driver.run(codes).outputs)


@pytest.mark.nightly
@on("default")
def test_a_window_longer_than_a_loop_is_split(session):
    net = Network()
    check(*session, net.graph(net.mean(net.input((1, count(70_000, 9, 70_000), 1)))), 1)


@on("4x4")
def test_a_program_for_another_size_is_refused(session):
    bus, _ = session
    program = ENGINE.compile(random_layer(0), BUILDS["default"])
    with pytest.raises(HardwareError, match=r"program is for .*rows=16.* hardware is .*rows=4"):
        ENGINE.driver(bus, program)
