"""The matrix unit's ways to lay out a layer: 16x8, products, resident tiles and what it skips."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.array.isa.decode import decode
from goldgate.engines.registers.array_isa import Opcode, TileSource
from goldgate.golden.graph import INT8, INT16
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, CORNERS, check, corner, with_weights
from tb.bench import SEED, SIM, count
from tb.networks import Network, random_codes

DEFAULT = BUILDS["default"]
FIRST_SEED = 1000 * SEED


@pytest.fixture(params=["default", "8x4-twin"], scope="module")
def session(request):
    config = BUILDS[request.param]
    with Session(ENGINE.design(config), SIM, seed=SEED) as bus:
        yield bus, config


def random_window(seed, formats=(INT8, INT16), largest=14):
    """One window over either format, with any zero point, stride, dilation and padding."""
    net = Network(seed, formats[seed % len(formats)], seed % 5 == 0, INT8)

    def pick(*choices):
        return choices[net.rng.integers(len(choices))]

    size = [pick(1, 2, *range(3, largest), 3 * largest) for _ in "yx"]
    zero_point = int(net.rng.integers(net.format.lowest, net.format.highest)) * pick(0, 1, 1)
    x = net.input((*size, pick(1, 1, 2, 3, 6, 8, 16, 21, 40)), zero_point)
    kernel = [pick(1, 2, 3, 3, 3, 4, 5, 7) for _ in "yx"]
    window = {"stride": [pick(1, 1, 1, 2, 2, 3) for _ in "yx"], "padding": "same"}
    kind = pick("conv", "conv", "depthwise", "depthwise", "max", "average", "mean")
    if kind in ("max", "average"):
        return net.graph((net.max_pool if kind == "max" else net.average_pool)(x, kernel, **window))
    net.format = pick(*formats)
    if kind == "mean":
        return net.graph(net.mean(x))
    window["dilation"] = [pick(1, 1, 1, 1, 2, 3) for _ in "yx"]
    if pick(0, 1):
        spans = (np.subtract(kernel, 1) * window["dilation"] + 1).tolist()
        before = [pick(*range(span + 1)) for span in spans]
        after = [max(pick(0, 1, 2), span - b - n) for span, b, n in zip(spans, before, size)]  # noqa: B905
        window["padding"] = before[0], after[0], before[1], after[1]
    if kind == "depthwise":
        return net.graph(net.depthwise(x, kernel, **window))
    return net.graph(net.conv(x, pick(1, 3, 8, 16, 17, 40), kernel, **window))


@pytest.mark.parametrize("build", ["default", "large", "small", "8x4-twin", "32x32"])
def test_random_windows_in_the_interpreter(build):
    config = BUILDS[build]
    formats = (INT8, INT16) if geometry_of(config).mixed else (INT8,)
    for seed in range(FIRST_SEED, FIRST_SEED + count(15 if "twin" in build else 100, icarus=5)):
        print("seed", seed)
        graph = random_window(seed, formats)
        codes, program = random_codes(graph, 1), ENGINE.compile(graph, config)
        assert_matches(graph, codes, ENGINE.instruction_model.run(program, codes))


def test_random_windows(session):
    for seed in range(FIRST_SEED, FIRST_SEED + count(30, icarus=2)):
        print("seed", seed)
        check(*session, random_window(seed, largest=count(6, icarus=4)), 1, extremes=seed % 5 == 0)


def test_corners_in_16x8(session):
    for name in list(CORNERS)[: count(len(CORNERS), icarus=1)]:
        print(name)
        check(*session, corner(name, INT16, INT8), 1)


def dense_layers(widths, seed=0):
    net = Network(seed)
    x = net.input((1, 1, widths[0]))
    for width in widths[1:]:
        x = net.dense(x, width)
    return net.graph()


def test_resident_weights_are_loaded_once_and_again_after_another_program():
    graphs = [dense_layers([100, 96, 70], seed) for seed in (1, 2)]
    programs = [ENGINE.compile(graph, DEFAULT) for graph in graphs]
    passes = [each for each in decode(programs[0].code) if each.opcode == Opcode.MATRIX]
    assert {each["tile_source"] for each in passes} == {TileSource.RESIDENT}
    cycles = []
    with Session(ENGINE.design(DEFAULT), SIM) as bus:
        drivers = [ENGINE.driver(bus, program) for program in programs]
        for turn in (0, 0, 1, 0):
            codes = random_codes(graphs[turn], 2, seed=len(cycles))
            batch = drivers[turn].run(codes)
            assert_matches(graphs[turn], codes, batch.outputs)
            cycles.append((batch.first_result_cycles, batch.cycles - batch.first_result_cycles))
    (cold, second), (warm, _), _, (cold_again, _) = cycles
    assert cold == cold_again > 72 * 256 / 16  # 72 tiles, at two beats a cycle
    assert cold < 72 * 256 / 8
    assert max(warm, second) < 72 * 5 + 300
    assert warm == pytest.approx(programs[0].cycles, rel=0.03)


@dataclass
class Measured:
    """Runs one layer on `default`, behind one that has brought its input on chip."""

    bus: Session

    def __call__(self, shape, add_layer, format=INT8):
        net = Network(0, format, weight_format=INT8)
        add_layer(net, net.max_pool(net.input(shape), 1))
        return check(self.bus, DEFAULT, net.graph(), 1).layers[net.layers[-1].name]["compute"]


@pytest.fixture(scope="module")
def steps():
    if SIM == "icarus":
        pytest.skip("these layers are too large for Icarus")
    with Session(ENGINE.design(DEFAULT), SIM) as bus:
        yield Measured(bus)


@pytest.mark.parametrize(
    ("kernel", "stride", "format", "most"),
    [
        (3, 1, INT8, 1.1),
        (3, 1, INT16, 2.2),
        (3, 2, INT8, 4.5),
        (5, 1, INT8, 3.4),
        (5, 2, INT8, 5.3),
    ],
)
def test_depthwise_steps_for_each_vector_of_outputs(steps, kernel, stride, format, most):
    taken = steps((20, 20, 32), lambda net, x: net.depthwise(x, kernel, stride=stride), format)
    assert taken <= most * 2 * (20 // stride) ** 2


def test_taps_on_padding_take_no_steps(steps):
    assert steps((8, 8, 32), lambda net, x: net.conv(x, 16)) == 2 * (22 * 22 + 8)


def test_segments_of_a_run_that_are_all_padding_take_no_steps(steps):
    """Nine taps of 24 channels make 14 segments, in place of 18 passes."""
    assert steps((1, 20, 24), lambda net, x: net.conv(x, 16, (1, 9))) < 0.95 * 14 * 20


def test_a_tall_kernel_of_stride_2_stacks_the_rows_of_each_phase(steps):
    taken = steps((60, 20, 1), lambda net, x: net.conv(x, 16, (6, 5), 2))
    assert taken == 2 * (30 + 2) * 10


def test_three_input_channels_take_two_passes(steps):
    assert steps((16, 16, 3), lambda net, x: net.conv(x, 16)) == 2 * 18 * 16


def test_tiles_of_zeros_take_no_steps(steps):
    def pruned(net, x):
        net.conv(x, 16, 1)
        with_weights(net, lambda weights: weights * (np.arange(64) // 16 % 2))

    assert steps((6, 6, 64), pruned) == 2 * 36


@pytest.mark.parametrize("format", [INT8, INT16], ids=lambda format: format.name)
@pytest.mark.parametrize("step", [1, 16])
def test_weights_of_4_bits_take_half_the_program(format, step):
    net = Network(0, format, weight_format=INT8)
    net.conv(net.input((4, 4, 256)), 32, 1)
    whole = len(ENGINE.compile(net.graph(), DEFAULT).code)
    narrow = replace(net.layers[0], weights=net.layers[0].weights // 16 * step)
    packed = len(ENGINE.compile(replace(net.graph(), layers=(narrow,)), DEFAULT).code)
    assert 256 * 32 < whole == packed + 256 * 32 // 2
