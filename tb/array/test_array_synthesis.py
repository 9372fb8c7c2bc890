"""Each named configuration fits and meets timing, and its netlist equals the golden model."""

import pytest

from goldgate.engines.array.area import estimate_area
from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.sim.session import Session
from goldgate.synthesis import gate_level, synthesize
from tb.array.cases import BUILDS, check
from tb.networks import Network

pytestmark = [pytest.mark.nightly, pytest.mark.parametrize("name", ENGINE.configurations)]

FLIP_FLOPS = ("FDRE", "FDSE")


def test_fit_delay_and_fan_out(name):
    config = BUILDS[name]
    found = synthesize(ENGINE.design(config))
    assert found.fits
    assert found.logic_delay_ns <= 4.0
    # The weights of the default array alone have 2,048 flip-flops.
    assert found.fan_outs[-1]["loads"] < 1024
    assert all(net["driver"] in FLIP_FLOPS for net in found.fan_outs if net["loads"] >= 1024)

    estimate = estimate_area(geometry_of(config), config["TWIN_DSPS"])
    assert (estimate.dsp, estimate.bram36) == (found.area.dsp, found.area.bram36)
    assert estimate.lut == pytest.approx(found.area.lut, rel=0.03)
    assert estimate.ff == pytest.approx(found.area.ff, rel=0.05)


def test_netlist(name):
    """One short program that uses every multiplier and every unit: gates are slow to simulate."""
    config = BUILDS[name]
    net = Network(1, config.format)
    x = net.conv(net.input((3, 4, 16)), 16, (1, 2))
    y = net.multiply(net.add(x, net.depthwise(x, (1, 5))), x)
    graph = net.graph(x, y, net.lookup(net.max_pool(x)))
    with Session(gate_level(ENGINE.design(config), compacted=True), "icarus") as bus:
        check(bus, config, graph, 1)
