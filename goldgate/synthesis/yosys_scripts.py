"""How Yosys synthesizes for each device family, and what the cells that it leaves count as."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from goldgate.targets.area import Area
from goldgate.targets.families import ECP5, SERIES_7, ULTRASCALE_PLUS


@dataclass(frozen=True)
class YosysScripts:
    """The scripts are templates. `areas` is by a pattern for the type of a cell."""

    primitives: str  # declares the family's cells, which a design may instantiate
    synthesis: str
    timing: str
    areas: Mapping[str, Area]
    slang_flags: str = ""
    defines: Mapping[str, str] = field(default_factory=dict)


# The check between the two halves catches a known miscompile: Yosys leaves undriven the top bits
# of a signed product register that is wider than the product. In a user's design it only warns.
_SYNTHESIS = """
delete t:$print
tee -q -o registers.txt select -list c:$driver$*
%s -run :coarse
opt_clean
tee -o check.txt check {strictness}
%s
hierarchy -purge_lib
write_json {netlist}
"""
# In the process that synthesized, the cells have lost their timing arcs.
_TIMING = """
read_json {netlist}
delete =A:blackbox =A:whitebox
read_verilog -lib -specify %s
hierarchy -top {top}
sta
"""
# `sta` never ends on a loop. Yosys's flip-flop has an arc from its reset, which closes one in any
# counter that reloads itself, and the ECP5 builds a latch as a loop through a LUT.
_WITHOUT_LOOPS = """
read_verilog -lib -specify -overwrite <<END
module TRELLIS_FF (input CLK, LSR, CE, DI, M, output Q);
  parameter GSR = "", CEMUX = "", CLKMUX = "", LSRMUX = "", SRMODE = "", REGSET = "", LSRMODE = "";
  specify
    $setup(DI, posedge CLK, 0);
    $setup(CE, posedge CLK, 0);
    $setup(LSR, posedge CLK, 0);
    (posedge CLK => (Q : DI)) = 0;
  endspecify
endmodule
END
scc -specify -set_attr in_loop 1
delete a:in_loop"""
_SYNTH_XILINX = "synth_xilinx -family {family} -top {top} -flatten -noiopad -noclkbuf"
# Wide LUTs tie several LUT4s to one slice, which costs area and makes the design harder to route.
_SYNTH_ECP5 = "synth_ecp5 -top {top} -nowidelut -latches warn"
# ABC lets every path grow as long as the slowest, a block RAM's. With its default of 300 ps for a
# wire, that is eight LUTs. A large design's wires take far longer, and this keeps it to about four.
_MAP_FOR_LONG_WIRES = f"""{_SYNTH_ECP5} -run coarse:map_luts
techmap -map +/lattice/latches_map.v
abc9 -maxlut 4 -W 1500
clean
{_SYNTH_ECP5} -run map_cells:check
blackbox =A:whitebox"""
_ECP5_LOGIC, _ECP5_BLOCKS = "+/lattice/cells_sim_ecp5.v", "+/lattice/cells_bb_ecp5.v"

_XILINX = YosysScripts(
    primitives="read_verilog -lib +/xilinx/cells_sim.v +/xilinx/cells_xtra.v\n",
    synthesis=_SYNTHESIS % (_SYNTH_XILINX, f"{_SYNTH_XILINX} -run coarse:"),
    timing=_TIMING % "+/xilinx/cells_sim.v",
    areas={
        r"LUT\d|INV|SRL16E|SRLC32E|RAM(32|64)X1S": Area(lut=1),
        r"RAM(32|64)X1D|RAM128X1S": Area(lut=2),
        r"RAM(32|64)M|RAM128X1D|RAM256X1S": Area(lut=4),
        r"RAM32M16|RAM64M8|RAM256X1D|RAM512X1S|RAM32X16DR8|RAM64X8SW": Area(lut=8),
        r"FD[RSCP]E(_1)?|LD[CP]E": Area(ff=1),
        r"DSP48E[12]": Area(dsp=1),
        r"RAMB18E[12]": Area(bram36=0.5),
        r"RAMB36E[12]": Area(bram36=1),
        r"CARRY[48]|MUXF[789]|\$scopeinfo|\$_TBUF_|BUFG\w*|(I|O|IO)BUF\w*": Area(),
    },
)
_LATTICE = YosysScripts(
    # slang sees the cells that Yosys has loaded, but not their parameters. So it reads the
    # declarations of the PLL and the like by itself.
    primitives=f"read_verilog -lib {_ECP5_LOGIC}\nwrite_file blocks.v {_ECP5_BLOCKS}\n",
    slang_flags="-v blocks.v",
    synthesis=_SYNTHESIS % (_SYNTH_ECP5, f"{_SYNTH_ECP5} -run coarse:check\nblackbox =A:whitebox"),
    timing=_TIMING % f"{_ECP5_LOGIC} {_ECP5_BLOCKS}{_WITHOUT_LOOPS}",
    areas={
        r"LUT4": Area(lut=1),
        r"CCU2C": Area(lut=2),
        r"TRELLIS_DPR16X4": Area(lut=6),  # four hold the words, and the write port takes two
        r"TRELLIS_FF": Area(ff=1),
        r"MULT18X18D": Area(dsp=1),
        r"DP16KD|PDPW16KD": Area(bram36=0.5),
        r"PFUMX|L6MUX21|\$scopeinfo|\$_TBUF_|TRELLIS_IO|[IO]DDRX\w+|DELAY[FG]": Area(),
        r"EHXPLLL|DCCA|DCSC|CLKDIVF|OSCG|GSR|USRMCLK|JTAGG": Area(),
    },
    defines={"GG_ECP5": "1"},
)

ECP5_SYNTHESIS_FOR_LONG_WIRES = _SYNTHESIS % (_SYNTH_ECP5, _MAP_FOR_LONG_WIRES)
SCRIPTS = {SERIES_7: _XILINX, ULTRASCALE_PLUS: _XILINX, ECP5: _LATTICE}
