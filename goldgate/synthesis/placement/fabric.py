"""Where an ECP5 has logic, block RAMs and multipliers, from Project Trellis's list of its tiles."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SLOTS = 8  # of a logic tile: four slices of two. A slot has a LUT4 and a flip-flop.

_BLOCK_SITES = {"DP16KD": r"EBR\d", "MULT18X18D": r"MULT18_\d"}


@dataclass(frozen=True)
class Fabric:
    """`block_sites` gives, for each type of hard block, the name of its site at each (x, y)."""

    has_logic: NDArray[np.bool_]  # by x and y
    block_sites: dict[str, dict[tuple[int, int], str]]

    @classmethod
    def read(cls, tile_grid: Path) -> Fabric:
        tiles = [
            (int(column), int(row), tile)
            for name, tile in json.loads(tile_grid.read_bytes()).items()
            for row, column in re.findall(r"R(\d+)C(\d+):", name)
        ]
        has_logic = np.zeros(np.max([(x, y) for x, y, _ in tiles], axis=0) + 1, bool)
        sites: dict[str, dict[tuple[int, int], str]] = {kind: {} for kind in _BLOCK_SITES}
        for x, y, tile in tiles:
            has_logic[x, y] |= tile["type"] == "PLC2"
            for site in tile["sites"]:
                for kind, pattern in _BLOCK_SITES.items():
                    if re.fullmatch(pattern, site["name"]):
                        sites[kind][int(site["pos_col"]), y] = site["name"]
        return cls(has_logic, sites)
