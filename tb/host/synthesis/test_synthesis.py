"""Synthesis counts what is there, and its netlist behaves as the RTL does."""

from pathlib import Path

import cocotb
import numpy as np
import pytest
from cocotb.triggers import FallingEdge

from goldgate.errors import ToolError
from goldgate.synthesis import synthesize
from goldgate.synthesis.netlist import Netlist
from goldgate.synthesis.routing import RouteSettings, route, routed_level
from goldgate.targets.area import Area
from goldgate.targets.devices import ECP5_25F, KRIA_KV260
from goldgate.tools.sources import RTL, Design
from tb.bench import rng, start

ROM = np.random.default_rng(0).integers(1 << 18, size=1024).tolist()
RAMS = {  # port: depth, lanes, bits in a lane
    "wide": (512, 8, 9),
    "half": (512, 1, 36),
    "bytes": (2048, 2, 8),
    "narrow": (8192, 1, 2),
    "shallow": (32, 1, 8),
}


def assorted_cells():
    return Design(
        "assorted_cells",
        {"ROM_FILE": "rom.hex"},
        {"rom.hex": "".join(f"{word:x}\n" for word in ROM)},
        (RTL, Path(__file__).parent),
    )


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


@cocotb.test()
async def stores_and_multiplies(dut):
    random = rng()
    addresses = random.integers(8192, size=12).tolist()
    contents = {name: {} for name in RAMS}
    dut.write_enable.value = 0
    await start(dut, watch=False)
    await FallingEdge(dut.clk)
    product = None
    for step in range(200):
        filling = step < len(addresses)
        written = addresses[step] if filling else int(random.choice(addresses))
        lanes = 255 if filling else int(random.integers(256))
        read, data = int(random.choice(addresses)), int.from_bytes(random.bytes(9))
        dut.write_address.value, dut.read_address.value = written, read
        dut.write_enable.value, dut.write_data.value = lanes, data
        await FallingEdge(dut.clk)
        for name, (depth, count, bits) in RAMS.items():
            words = contents[name]
            if not filling:
                assert int(getattr(dut, name).value) == words[read % depth], name
            mask = sum((1 << bits) - 1 << bits * i for i in range(count) if lanes >> i & 1)
            words[written % depth] = words.get(written % depth, 0) & ~mask | data & mask
        assert int(dut.constant.value) == ROM[read % 1024]
        if product is not None:
            assert dut.sum.value.to_signed() == product + (signed(data >> 32, 40) >> 17)
        product = signed(data, 16) * signed(data >> 16, 16)


def test_area_is_counted_by_block():
    result = synthesize(assorted_cells())
    assert (result.area.dsp, result.area.bram36) == (1, 3.5)
    assert (result.blocks["wide_ram"].bram36, result.blocks["half_ram"].bram36) == (1, 0.5)
    assert result.blocks["shallow_ram"] == Area(lut=8, ff=8)
    assert sum(result.blocks.values(), Area()) == result.area
    assert result.fits
    assert 2 < result.logic_delay_ns < 5
    assert result.worst_path[-1].startswith(f"{result.logic_delay_ns:.2f} ns")
    assert result.fan_outs[0]["driver"] == "port"


def test_the_netlist_passes_the_bench_of_its_rtl(bench):
    bench(assorted_cells())
    bench(assorted_cells(), netlist=True)


def test_the_routed_netlist_passes_the_bench_of_its_rtl(bench):
    design = assorted_cells()
    routed = route(design, RouteSettings(ECP5_25F, out_of_context=True))
    bench(routed_level(design, routed), simulator="icarus")


@pytest.mark.parametrize(("device", "least_luts"), [(KRIA_KV260, 8), (ECP5_25F, 4 * 6 + 8)])
def test_each_family_counts_its_own_cells(device, least_luts):
    """On an ECP5, the shallow RAM is four LUT RAMs of 16 x 4 and a multiplexer."""
    result = synthesize(assorted_cells(), device=device)
    assert (result.area.dsp, result.area.bram36, result.fits) == (1, 3.5, True)
    assert least_luts <= result.blocks["shallow_ram"].lut <= least_luts + 2
    assert sum(result.blocks.values(), Area()) == result.area
    assert "leaves out paths through" in result.warnings[-1]


def test_a_product_register_that_yosys_would_miscompile_is_refused():
    with pytest.raises(ToolError, match="has no driver"):
        synthesize(Design("wide_product", roots=(Path(__file__).parent,)))


def test_a_pin_named_c_is_a_clock_only_on_a_flip_flop():
    cells = {
        kind: {"type": kind, "connections": {"C": [bit]}, "port_directions": {"C": "input"}}
        for bit, kind in enumerate(("FDRE", "DSP48E1", "LUT4"))
    }
    names = {kind: {"hide_name": 0, "bits": [bit]} for bit, kind in enumerate(cells)}
    found = Netlist({"cells": cells, "netnames": names}, set(), {}).fan_outs(3)
    assert {each["net"] for each in found} == {"DSP48E1", "LUT4"}
