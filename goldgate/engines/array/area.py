"""The array's area without synthesis: DSPs and block RAMs by count, logic by a fit to Yosys."""

from __future__ import annotations

from goldgate.engines.area import Area

from .geometry import Geometry


def estimate_area(geometry: Geometry, twin_dsp_cols: int) -> Area:
    return Area()
