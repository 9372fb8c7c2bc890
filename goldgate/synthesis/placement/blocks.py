"""Gives the block RAMs and the multipliers their sites."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from .fabric import Fabric
from .packed import BLOCK_TYPES, Floats, Indices, PackedDesign, connections

_SHARED_LINES = 4  # the four multipliers of a DSP block share this many clocks, enables and resets


class HardBlocks:
    """The design's blocks of one kind."""

    def __init__(self, design: PackedDesign, fabric: Fabric, kind: int) -> None:
        cells = np.flatnonzero(design.cells.kind == kind)
        self.units: Indices = design.cells.unit[cells]
        names = fabric.block_sites[BLOCK_TYPES[kind]]
        self._sites: Indices = np.array(list(names))
        # The digit of a site's name is how far it is from the start of its DSP block.
        starts = [(x - int(name[-1]), y) for (x, y), name in names.items()]
        self._groups = np.unique(starts, axis=0, return_inverse=True)[1]
        self._lines = [
            {
                (line[1], net)
                for pin, net in connections(design.cell(cell), "input").items()
                if (line := re.fullmatch(r"(CLK|CE|RST)\d", pin))
            }
            for cell in cells
        ]

    def sites_near(self, positions: Floats) -> Indices:
        """A site for each, with the least sum of squared distances that the shared lines allow."""
        distances = np.square(positions[:, None] - self._sites).sum(axis=2)
        chosen: Indices = linear_sum_assignment(distances)[1]
        for block in range(len(chosen)) if any(self._lines) else ():
            if not self._is_legal(chosen, chosen[block]):
                chosen = self._mended(chosen, chosen[block], distances)
        return self._sites[chosen]

    def are_legal_at(self, sites: Floats) -> bool:
        """Whether every DSP block has lines enough. `sites_near` may find no such sites."""
        chosen = (sites[:, None] == self._sites).all(axis=2).argmax(axis=1)
        return all(self._is_legal(chosen, site) for site in chosen)

    def _mended(self, chosen: Indices, faulty_site: int, distances: Floats) -> Indices:
        """After the cheapest swap of two sites that leaves this site's DSP block legal, if any."""
        sharing = self._sharing(chosen, faulty_site)
        own = distances[np.arange(len(chosen)), chosen]
        costs = distances[sharing] - own[sharing, None]
        costs[:, chosen] += distances[:, chosen[sharing]].T - own
        for swap in np.argsort(costs, axis=None, kind="stable"):
            row, site = divmod(int(swap), len(self._sites))
            trial = np.where(chosen == site, chosen[sharing[row]], chosen)
            trial[sharing[row]] = site
            if self._is_legal(trial, site) and self._is_legal(trial, faulty_site):
                return trial
        return chosen

    def _sharing(self, chosen: Indices, site: int) -> Indices:
        return np.flatnonzero(self._groups[chosen] == self._groups[site])

    def _is_legal(self, chosen: Indices, site: int) -> bool:
        lines = {line for block in self._sharing(chosen, site) for line in self._lines[block]}
        return max(Counter(kind for kind, _ in lines).values(), default=0) <= _SHARED_LINES
