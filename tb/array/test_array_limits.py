"""What the array refuses, in Python and at elaboration, and how the compiler uses memory."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate.engines.array.compiler import Compilation
from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.registers.array_isa import Opcode, Region
from goldgate.errors import InputError, ToolError, UnsupportedError
from goldgate.golden.fixed_point import reciprocal, requantize
from goldgate.golden.graph import Format
from goldgate.targets.devices import ZYNQ_7020
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from tb.array import zoo
from tb.array.cases import BUILDS
from tb.bench import SIM
from tb.networks import Network

ILLEGAL = [
    ("ROWS", 12),
    ("COLS", 2),
    ("PIXELS", 3),
    ("ACTIVATION_DEPTH", 3000),
    ("SUM_DEPTH", 8),
    ("PROGRAM_DEPTH", 100),
]


@pytest.mark.parametrize(("name", "value"), ILLEGAL)
def test_an_illegal_parameter_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"{name} must be .*, not {value}"):
        ENGINE.configure(overrides={name: value})


@pytest.mark.parametrize(("name", "value"), [*ILLEGAL, ("DATA_W", 12)])
def test_an_illegal_parameter_stops_elaboration(name, value):
    parameters = {**ENGINE.design(BUILDS["4x4"]).parameters, name: value}
    with pytest.raises(ToolError, match=f"gg_array_soc: .*{name}.* must be"):
        build(Design("gg_array_soc", parameters), SIM)


def test_a_wide_format_is_sent_to_the_streaming_engine():
    with pytest.raises(InputError, match=r"q23\.8 has 32; use --engine stream"):
        ENGINE.configure(format=Format(32, 8))


def test_every_obstacle_is_listed_with_its_layer():
    net = Network()
    x = net.input((2, 2, 1))
    net.max_pool(net.average_pool(x, 2), 1)
    average, pool = net.layers
    average = replace(average, window=replace(average.window, kernel=(2000, 2000)))
    pool = replace(pool, output=replace(pool.output, shape=(6000, 6000, 1)))
    reasons = ENGINE.refusals(replace(net.graph(), layers=(average, pool)), BUILDS["default"])
    assert [reason.split(":")[0] for reason in reasons] == [average.name, pool.name]
    assert "4,000,000 codes" in reasons[0]
    assert "36,000,000 elements" in reasons[1]


@pytest.mark.parametrize("verb", [ENGINE.compile, ENGINE.estimate])
def test_padding_too_far_for_a_coordinate_is_refused(verb):
    net = Network()
    x = net.max_pool(net.input((2, 256, 256)), 1)
    net.conv(x, 1, 1, stride=(8, 64), padding=(0, 63, 0, 0))
    with pytest.raises(UnsupportedError, match=f"{net.layers[1].name}: .*its window reaches"):
        verb(net.graph(), BUILDS["default"])


@pytest.mark.parametrize(
    ("shape", "kernel", "dilation"), [((33, 33, 320), 3, 12), ((1, 6000, 64), (1, 3), (1, 600))]
)
def test_a_window_wider_than_the_memory_keeps_the_multipliers_busy(shape, kernel, dilation):
    net = Network()
    graph = net.graph(net.conv(net.input(shape), 16, kernel, dilation=dilation))
    assert ENGINE.estimate(graph, BUILDS["default"]).latency < 3 * graph.macs / 256


def test_sums_that_could_overflow_are_refused():
    net = Network()
    net.dense(net.input((1, 1, 4)), 1)
    layer = replace(net.layers[0], bias=np.array([2**31 - 1]), weights=np.full((1, 1, 1, 4), 127))
    (reason,) = ENGINE.refusals(replace(net.graph(), layers=(layer,)), BUILDS["large"])
    assert "33 bits" in reason


@pytest.mark.parametrize(("bits", "most"), [(8, 1 << 20), (16, 1 << 12)])
def test_the_reciprocal_divides_exactly_up_to_the_limit(bits, most):
    for taps in [*range(1, 70), 289, most // 2 + 1, most - 2, most - 1, most]:
        codes = np.arange(-(1 << bits - 1), 1 << bits - 1)
        ties = np.add.outer(codes * taps + taps // 2, [-1, 0, 1]).ravel()
        expected = np.sign(ties) * ((abs(ties) + taps // 2) // taps)
        assert (requantize(ties, reciprocal(taps)) == expected).all(), taps


def transfers(graph, config):
    instructions = Compilation(graph, geometry_of(config)).instructions
    return [each for each in instructions if each.opcode in (Opcode.LOAD, Opcode.STORE)]


def test_a_small_network_moves_only_its_input_and_output():
    moved = transfers(zoo.resnet(blocks=1), BUILDS["default"])
    assert {Region(each.fields["region"]) for each in moved} == {Region.INPUTS, Region.OUTPUTS}
    assert sum(each.fields["rows"] * each.fields["row_bytes"] for each in moved) == 32 * 32 * 3 + 10


def test_external_memory_is_reused_by_lifetime():
    net = Network()
    x = net.input((16, 16, 8))
    for _ in range(10):
        x = net.max_pool(x, 1)
    assert ENGINE.compile(net.graph(), BUILDS["4x4"]).work_bytes == 2 * x.size


@pytest.mark.parametrize(
    ("overrides", "short_of"),
    [({"ROWS": 32}, "dsp"), ({"PIXELS": 2}, "bram36"), ({"ROWS": 8, "COLS": 4}, None)],
)
def test_the_estimate_names_what_does_not_fit(overrides, short_of):
    area = ENGINE.estimate(zoo.lenet(), ENGINE.configure(overrides=overrides)).area
    assert (None if ZYNQ_7020.fits(area) else ZYNQ_7020.limiting_resource(area)) == short_of
