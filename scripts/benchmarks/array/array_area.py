"""Area and logic delay of the array's named configurations, from Yosys, beside the estimate."""

from pathlib import Path

from goldgate.engines.array.area import estimate_area
from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.golden.graph import INT8, INT16
from goldgate.synthesis import synthesize
from scripts.benchmarks import table


def main(data: Path | None) -> str:
    rows = []
    for name in ENGINE.configurations:
        config = ENGINE.configure(name, format=INT16 if name == "int16" else INT8)
        found = synthesize(ENGINE.design(config))
        used, estimate = found.area, estimate_area(geometry_of(config), config["TWIN_DSPS"])
        verdict = ["yes" if found.fits else "no", f"{found.logic_delay_ns:.2f} ns"]
        rows.append([name, used.lut, used.ff, used.dsp, used.bram36, *verdict, estimate.lut])
    headings = ["LUT", "FF", "DSP", "BRAM36", "Fits", "Logic delay", "Estimated LUT"]
    return table(["Configuration", *headings], rows)
