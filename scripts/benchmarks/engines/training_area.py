"""Area and logic delay of one MLP node and of one link, from Yosys.

`make NIGHTLY=1 TEST=test_node_as_a_netlist` runs the node's bench on the same netlist.
"""

from pathlib import Path

from goldgate.engines.mlp.engine import ENGINE
from goldgate.synthesis import synthesize
from goldgate.tools.sources import Design
from scripts.benchmarks import table


def main(data: Path | None) -> str:
    rows = []
    for design in (ENGINE.design(ENGINE.configure()), Design("gg_link")):
        found = synthesize(design)
        used, delay = found.area, f"{found.logic_delay_ns:.2f} ns"
        fits = "yes" if found.fits else "no"
        rows.append([f"`{design.top}`", used.lut, used.ff, used.dsp, used.bram36, fits, delay])
    return table(["Top", "LUT", "FF", "DSP", "BRAM36", "Fits", "Logic delay, unrouted"], rows)
