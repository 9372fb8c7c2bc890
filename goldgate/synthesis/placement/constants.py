"""Gives each region of a placed design its own constant 0 and 1.

nextpnr's packer makes one LUT for each constant. Its router then searches much of the chip for each
of their thousands of loads, and does so last, when the wires are nearly all taken.
"""

from __future__ import annotations

import copy
import itertools
import re
from collections import defaultdict

import numpy as np

from .packed import CONSTANTS, DEDICATED_PIN, Floats, PackedDesign, connections

_REGION = 8  # tiles on a side
_SHARED_PIN = re.compile(r"(CE|RST)\d")  # the multipliers of a DSP block must agree on these nets


def split_constants(design: PackedDesign, positions: Floats) -> dict[str, Floats]:
    """Adds LUTs to the design's module, and gives the position of each by its name."""
    cells, added = design.module["cells"], {}
    new_nets = itertools.count(max((*design.drivers, *design.loads), default=0) + 1)
    originals = {connections(cells[n], "output")["F"]: n for n in CONSTANTS if n in cells}
    regions = defaultdict(list)
    for name, cell in cells.items():
        position = positions[design.number[name]]
        for pin, net in connections(cell, "input").items():
            if net in originals and not (
                DEDICATED_PIN.fullmatch(pin) or _SHARED_PIN.fullmatch(pin)
            ):
                regions[originals[net], *position // _REGION].append((cell, pin, position))
    for (original, *_), loads in regions.items():
        net = next(new_nets)
        name = f"{original}_{net}"
        cells[name] = lut = copy.deepcopy(cells[original])
        lut["connections"]["F"] = [net]
        for cell, pin, _ in loads:
            cell["connections"][pin] = [net]
        added[name] = np.mean([position for *_, position in loads], axis=0)
    return added
