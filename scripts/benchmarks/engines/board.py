"""Area and logic delay of what a bundle's top adds to an engine, from Yosys."""

from pathlib import Path

from goldgate.synthesis import synthesize
from goldgate.tools.sources import Design
from scripts.benchmarks import table


def main(data: Path | None) -> str:
    rows = []
    for design in (Design("gg_board_shell"), Design("gg_stream_mover")):
        found = synthesize(design)
        used, delay = found.area, f"{found.logic_delay_ns:.2f} ns"
        rows.append([design.top, used.lut, used.ff, used.dsp, used.bram36, delay])
    return table(["Block", "LUT", "FF", "DSP", "BRAM36", "Logic delay"], rows)
