"""Reading a design into Yosys, and asking ABC about it."""

import re
import subprocess
from pathlib import Path

from goldgate.tools.programs import require, run
from goldgate.tools.sources import Design, stage, without_comments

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


def elaborate(
    design: Design, script: str, directory: Path, flags: str = "", seconds: float = 600
) -> None:
    """Run `script` in `directory` on the flattened design."""
    values = [f"-G {name}={value}" for name, value in design.literals().items()]
    arguments = "\n".join([*values, *stage(design.files(), directory)])
    (directory / "slang.f").write_text(re.sub("['\"]", r"\\\g<0>", arguments))
    read = f"read_slang -j 1 --unroll-limit 100000 {flags} --top {design.top} -f slang.f\n"
    (directory / "script.ys").write_text(read + script)
    # With -q, slang's errors would not be printed.
    command = ["timeout", str(seconds), str(require("yosys").path), "-s", "script.ys"]
    run(command, directory, f"Yosys on {design.top}")


def has_several_clocks(design: Design) -> bool:
    header = without_comments(list(design.sources().values())[-1]).split(");")[0]
    return len(set(re.findall(r"\b\w*clk\b", header))) > 1


def to_gates(design: Design, directory: Path) -> str:
    """The script that readies a design for `write_aiger`."""
    (directory / "clocks.v").write_text(_CLOCK_AS_ENABLE)
    return _TO_GATES.format(clocks="techmap -map clocks.v" if has_several_clocks(design) else "")


def abc(commands: str, directory: Path, seconds: float) -> str:
    """What ABC printed, or nothing if it outlasted `seconds`."""
    command = [str(require("yosys").path.with_name("yosys-abc")), "-c", commands]
    try:
        return subprocess.check_output(command, cwd=directory, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return ""
