"""goldgate's placer between nextpnr's packer and its router, which checks every site."""

import json
import re
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge

from goldgate.errors import InputError
from goldgate.synthesis import placement
from goldgate.synthesis.routing import RouteSettings, nextpnr, route, routed_level, router
from goldgate.synthesis.routing.blocks import between_registers
from goldgate.targets.devices import ECP5_25F
from goldgate.tools.sources import Design
from tb.bench import rng

# Block RAMs, a LUT RAM, carry chains, multipliers with several enables, and both clock edges.
DESIGN = between_registers(Design("registered_blocks", roots=(Path(__file__).parents[1],)))
LPF = """LOCATE COMP "clk" SITE "G2";
LOCATE COMP "serial_in" SITE "M1";
LOCATE COMP "serial_out" SITE "L4";
FREQUENCY PORT "clk" 80 MHZ;
"""
CYCLES = 500  # enough for every output to pass through the signature
BY_NEXTPNR = RouteSettings(ECP5_25F, lpf=LPF)
BY_GOLDGATE = replace(BY_NEXTPNR, own_placer=True)
ODD_PORTS = """module odd_ports (
    input wire clk, unused, input wire [3:0] a,
    output logic [3:0] square, output wire [1:0] constant, output wire passed, twice);
  assign {constant, passed, twice} = {2'b10, a[1], square[2]};
  always_ff @(posedge clk) square <= a * a + 4'd3;
endmodule
"""


@cocotb.test()
async def records_its_output(dut):
    dut.serial_in.value, bits = 0, []
    Clock(dut.clk, 10, "ns").start(start_high=False)
    for bit in rng().integers(2, size=CYCLES).tolist():
        await FallingEdge(dut.clk)
        dut.serial_in.value = bit
        bits.append(str(dut.serial_out.value))
    Path("bits.txt").write_text("".join(bits))


@cocotb.test()
async def has_its_odd_ports(dut):
    Clock(dut.clk, 10, "ns").start(start_high=False)
    for a in range(16):
        dut.a.value, square = a, (a * a + 3) % 16
        await RisingEdge(dut.clk)
        await FallingEdge(dut.clk)
        outputs = [int(port.value) for port in (dut.square, dut.constant, dut.passed, dut.twice)]
        assert outputs == [square, 0b10, a >> 1 & 1, square >> 2 & 1]


def module_of(routed):
    [module] = json.loads((routed.directory / nextpnr.ROUTED_FILE).read_text())["modules"].values()
    return module


def settings_in(routed):
    """What the bitstream sets, less the router's part: wires, and the order of a LUT's inputs."""
    found, tile = set(), ""
    for line in (routed.directory / nextpnr.CONFIGURATION_FILE).read_text().splitlines():
        if line.startswith((".tile", ".bram_init")):
            tile = line
        elif line and not re.match(
            r"arc:|word: SLICE.\.K.\.INIT|enum: (SLICE.\.[A-D].|LSR|CLK)", line
        ):
            found.add((tile, line))
    return found


@pytest.fixture
def uncached(monkeypatch, tmp_path):
    return lambda: monkeypatch.setattr(router, "entry_path", lambda *_: tmp_path / "route")


def test_it_routes_at_least_as_fast_as_nextpnrs_placement_and_keeps_the_constraint():
    ours, theirs = route(DESIGN, BY_GOLDGATE), route(DESIGN, BY_NEXTPNR)
    assert (ours.area.ff, ours.clocks[0].required_mhz) == (theirs.area.ff, 80)
    assert ours.mhz > max(80, 0.9 * theirs.mhz)


def test_its_routed_netlist_computes_the_same(bench):
    def output(settings):
        netlist = routed_level(DESIGN, route(DESIGN, settings))
        return (bench(netlist, simulator="icarus", tests="records") / "bits.txt").read_text()

    ours, theirs = output(BY_GOLDGATE), output(BY_NEXTPNR)
    assert ours == theirs and min(ours.count("0"), ours.count("1")) > CYCLES / 5


def test_out_of_context_it_keeps_every_kind_of_port(bench):
    design = Design("odd_ports", generated={"odd_ports.sv": ODD_PORTS})
    routed = route(design, RouteSettings(ECP5_25F, out_of_context=True, own_placer=True))
    bench(routed_level(design, routed), simulator="icarus", tests="odd_ports")


def test_with_the_same_sites_the_bitstream_has_the_same_settings(monkeypatch, uncached):
    """Two runs of nextpnr must lose nothing, such as the constants on a hard block's pins."""
    theirs, progress = route(DESIGN, BY_NEXTPNR), Mock()
    cells = module_of(theirs)["cells"]

    def copy_sites(module, *_):
        for name, cell in module["cells"].items():
            if "NEXTPNR_BEL" not in cell["attributes"]:
                cell["attributes"]["BEL"] = cells[name]["attributes"]["NEXTPNR_BEL"]

    uncached()
    monkeypatch.setattr(placement, "place", copy_sites)
    ours = settings_in(route(DESIGN, BY_GOLDGATE, progress))
    assert ours == settings_in(theirs)
    assert any(line.startswith("enum: CIB.") for _, line in ours)
    assert [call.args[0].split()[0] for call in progress.stage.call_args_list] == [
        "Placing",
        "Routing",
    ]


def test_the_router_swaps_only_those_inputs_of_a_lut_that_its_mode_allows():
    module = module_of(route(DESIGN, BY_GOLDGATE))
    modes = {
        c["attributes"]["NEXTPNR_BEL"]: c["parameters"].get("MODE")
        for c in module["cells"].values()
    }
    wires = ";".join(net["attributes"].get("ROUTING", "") for net in module["netnames"].values())
    swaps = {}
    for tile, source, lut, pin in re.findall(
        r"(X\d+/Y\d+)/0_0_([A-D])(\d)->0_0_([A-D])\d_SLICE", wires
    ):
        mode = modes[f"{tile}/SLICE{'ABCD'[int(lut) // 2]}.K{int(lut) % 2}"]
        swaps.setdefault(mode, set()).add("".join(sorted({source, pin})))
    assert swaps["DPRAM"] | swaps["RAMW_BLOCK"] == {*"ABCD"}
    assert swaps["CCU2"] <= {*"ABCD", "AB", "CD"}
    assert "AD" in swaps[None]


def test_a_pin_with_no_site_is_named(uncached):
    uncached()
    with pytest.raises(InputError, match=r"(clk|serial_\w+).* has no site.*constrain every pin"):
        route(DESIGN, replace(BY_GOLDGATE, lpf=""))
