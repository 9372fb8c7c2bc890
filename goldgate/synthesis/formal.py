"""A design as a netlist of gates, and questions about it for ABC."""

from __future__ import annotations

import subprocess
from pathlib import Path

from goldgate.tools.programs import require
from goldgate.tools.sources import Design

# A register with no initial value starts at any, an X is any value in every step. Of several
# clocks, each ticks in the steps in which it is high, so they keep no order among themselves.
_TO_GATES = """
memory_collect
memory_map -formal
async2sync
opt -fast -keepdc
techmap
dffunmap
{clocks}
opt_clean
setundef -undriven -anyseq
aigmap
opt_clean
"""
_CLOCK_AS_ENABLE = r"""
module \$_DFF_P_ (input C, D, output Q);
  wire next;
  \$_MUX_ hold (.A(Q), .B(D), .S(C), .Y(next));
  \$_FF_ _TECHMAP_REPLACE_ (.D(next), .Q(Q));
endmodule
"""


def to_gates(design: Design, directory: Path) -> str:
    """The script that readies a design for `write_aiger`."""
    (directory / "clocks.v").write_text(_CLOCK_AS_ENABLE)
    return _TO_GATES.format(clocks="techmap -map clocks.v" if len(design.clocks()) > 1 else "")


def abc(commands: str, directory: Path, seconds: float) -> str:
    """What ABC printed, or nothing if it outlasted `seconds`."""
    command = [str(require("yosys").path.with_name("yosys-abc")), "-c", commands]
    try:
        return subprocess.check_output(command, cwd=directory, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return ""
