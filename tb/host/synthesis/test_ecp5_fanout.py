"""A flip-flop with many loads is copied for each block, if its own input comes early."""

import pytest

from goldgate.synthesis.ecp5_fanout import FEWEST_LOADS, copy_loaded_flip_flops

CLOCK, INPUT, SOURCE, CONTROL = 2, 3, 4, 5
LANES = 4


def cell(kind, output, **inputs):
    output_pin = "Q" if kind == "TRELLIS_FF" else "Z"
    return {
        "type": kind,
        "parameters": {"REGSET": "SET"},
        "connections": {pin: [net] for pin, net in {output_pin: output, **inputs}.items()},
        "port_directions": {output_pin: "output", **dict.fromkeys(inputs, "input")},
    }


def improved(loads_in_a_lane, luts_before):
    """The cells of a control bit that enables each lane's register, and one more register."""
    nets = iter(range(10, 1000))
    cells, net = {"source": cell("TRELLIS_FF", SOURCE, CLK=CLOCK, DI=INPUT)}, SOURCE
    for number in range(luts_before):
        cells[f"lut{number}"] = cell("LUT4", output := next(nets), A=net, B="0")
        net = output
    cells["control"] = cell("TRELLIS_FF", CONTROL, CLK=CLOCK, DI=net)
    names = [f"lane[{n}].value/{bit}" for n in range(LANES) for bit in range(loads_in_a_lane)]
    for name in ["state", *names]:
        cells[name] = cell("TRELLIS_FF", next(nets), CLK=CLOCK, DI=INPUT, CE=CONTROL)
    copy_loaded_flip_flops({"cells": cells, "netnames": {}}, lambda name: name.split("/")[0])
    return cells


def enables(cells, prefix):
    return {c["connections"]["CE"][0] for name, c in cells.items() if name.startswith(prefix)}


@pytest.mark.parametrize("luts_before", [0, 1])
def test_each_lane_gets_an_equal_flip_flop_of_its_own(luts_before):
    cells = improved(FEWEST_LOADS // LANES, luts_before)
    drivers = {c["connections"].get("Q", [None])[0]: c for c in cells.values()}
    nets = [net for lane in range(LANES) for net in enables(cells, f"lane[{lane}]")]
    assert len(nets) == len({*nets} - {CONTROL}) == LANES
    assert enables(cells, "state") == {CONTROL}
    original = cells["control"]
    for net in nets:
        assert drivers[net] == original | {"connections": original["connections"] | {"Q": [net]}}


@pytest.mark.parametrize(("fewer_loads", "luts_before"), [(1, 0), (0, 2)])
def test_a_small_net_or_a_late_flip_flop_is_left_alone(fewer_loads, luts_before):
    cells = improved(FEWEST_LOADS // LANES - fewer_loads, luts_before)
    assert enables(cells, "lane") == {CONTROL}
