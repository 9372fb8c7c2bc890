"""A small model runs bit for bit on each engine's routed netlist, through the usual driver."""

import pytest

from goldgate.engines.array.engine import ENGINE as ARRAY
from goldgate.engines.stream.engine import ENGINE as STREAM
from goldgate.sim.harness import stream_bytes
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from goldgate.synthesis.routing import RouteSettings, route, routed_level
from goldgate.targets.devices import ECP5_25F, ECP5_45F
from tb.array.cases import BUILDS, check
from tb.networks import Network, random_codes
from tb.stream.programs import compiled

pytestmark = pytest.mark.nightly


def test_the_streaming_cnn_behind_its_pins():
    net = Network(1)
    x = net.conv(net.input((3, 81, 1)), 2, kernel=2, relu=True)  # so wide as to need block RAM
    graph = net.graph(net.dense(net.max_pool(x, 2), 4))
    program, codes = compiled(graph, ECP5_25F, DSP=16), random_codes(graph, 2)
    routed = route(program.design, RouteSettings(ECP5_25F))
    assert routed.area.dsp and routed.area.bram36
    netlist = routed_level(program.design, routed)
    with Session(netlist, "icarus", stream_bytes=stream_bytes(program.design)) as bus:
        assert_matches(graph, codes, STREAM.driver(bus, program).run(codes).outputs)


def test_the_array():
    """By the steps that `build` takes for a large array. It has more ports than a chip has pins."""
    config, net = BUILDS["8x4-ecp5"], Network(1)
    x = net.conv(net.input((3, 3, 8)), 4, (1, 2))
    y = net.add(x, net.depthwise(x, (1, 2)))
    graph = net.graph(y, net.lookup(net.max_pool(x)))
    design = ARRAY.design(config)
    settings = RouteSettings(ECP5_45F, out_of_context=True, long_wires=True, own_placer=True)
    with Session(routed_level(design, route(design, settings)), "icarus") as bus:
        check(bus, config, graph, 1)
