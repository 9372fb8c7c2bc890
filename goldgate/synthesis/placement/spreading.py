"""Global placement: where each unit belongs, before any has a slot.

This is ePlace (Lu and others, 2015). Cells repel each other, nets pull them together, and
Nesterov's method follows the balance as the repulsion grows. LUTs and flip-flops each have a field
of their own. Block RAMs and multipliers are tied to their sites by springs.
"""

from __future__ import annotations

import copy
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .blocks import HardBlocks
from .density import DensityField
from .descent import Descent
from .fabric import Fabric
from .packed import BLOCK_TYPES, FLIP_FLOP, LUT, Floats, PackedDesign
from .timing import TimingGraph
from .wires import Nets

# A design that needs less of the chip is packed this densely, which leaves the router room.
_LEAST_DENSITY = {LUT: 0.62, FLIP_FLOP: 0.72}
_BLOCK_STIFFNESS = 20.0  # of a hard block's spring, for each unit of repulsion
_FIRST_REPULSION, _GROWTH = 1e-4, 1.02  # it grows in each step
_STEPS_PER_UPDATE, _STEPS_PER_TREE, _MOST_STEPS = 5, 15, 1000
# By the overflow. Until the cells have spread, their distances say little about delays and trees.
_TIMED_BELOW, _TREES_BELOW, _DONE_BELOW = 0.6, 0.5, 0.09
_LEAST_WEIGHT = 0.02  # of a connection that is worth its time


class Spread(NamedTuple):
    """For each cell: its position in tiles, and how hard timing pulls on it."""

    positions: Floats
    urgency: Floats
    has_converged: bool  # the cells are spread evenly enough to find slots nearby
    blocks_are_legal: bool


class Spreader:
    """What it moves are objects: the units, and then the fillers of each field."""

    def __init__(
        self, design: PackedDesign, fabric: Fabric, nets: Nets, timing: TimingGraph
    ) -> None:
        cells, self._nets, self._timing = design.cells, nets, timing
        self._units = objects = cells.unit.max() + 1
        # Points are the cells, and then the fillers. Each is at an offset from its object.
        owners, self._fields = cells.unit, []
        for kind, density in _LEAST_DENSITY.items():
            own = np.flatnonzero(cells.kind == kind)
            field = DensityField(fabric, len(own), density)
            fillers = np.arange(len(field.areas) - len(own))
            self._fields.append((field, np.append(own, len(owners) + fillers)))
            owners, objects = np.append(owners, objects + fillers), objects + len(fillers)
        self._cells, self._owners = len(cells.unit), owners
        self._offsets = np.zeros((len(owners), 2))
        self._offsets[: self._cells, 0] = cells.tile_offset
        self._to_objects = csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))

        self._blocks = [HardBlocks(design, fabric, kind) for kind in BLOCK_TYPES]
        self._stiffness = np.zeros((objects, 1))
        for blocks in self._blocks:
            self._stiffness[blocks.units] = _BLOCK_STIFFNESS
        self._stiffness_and_areas = self._stiffness.copy()
        for field, points in self._fields:
            self._stiffness_and_areas[:, 0] += np.bincount(owners[points], field.areas, objects)

        logic = np.argwhere(fabric.has_logic)
        self._lowest = np.tile(logic.min(axis=0) - 0.49, (objects, 1))
        self._highest = np.tile(logic.max(axis=0) + 0.49, (objects, 1))
        np.minimum.at(self._highest, owners, self._highest[owners] - self._offsets)
        for cell, location in design.fixed_locations().items():
            self._lowest[cells.unit[cell]] = self._highest[cells.unit[cell]] = location

    def run(self, random: np.random.Generator) -> Spread:
        """From a random start. Each hard block ends on a site of its own."""
        shares = random.random(self._lowest.shape)
        shares[: self._units] = 0.5 + 0.02 * (shares[: self._units] - 0.5)  # fillers are everywhere
        descent = Descent(self._lowest, self._highest, shares)
        timing, untimed, overflow = copy.copy(self._timing), self._nets, 1.0
        for count in range(_MOST_STEPS):
            points, repulsion = self._points(descent.ahead), _FIRST_REPULSION * _GROWTH**count
            if count % _STEPS_PER_TREE == 0 and overflow < _TREES_BELOW:
                untimed = self._nets.as_trees(points)
            if is_update := count % _STEPS_PER_UPDATE == 0:
                nets = _with_timing(untimed, timing, points) if overflow < _TIMED_BELOW else untimed
                sites, net_weights = self._sites(descent.ahead), self._net_weights(nets)
            smoothing = 3 * 10 ** ((20 * overflow - 11) / 9)  # in tiles, by ePlace's rule
            gradient, overflow = self._gradient(points, nets, smoothing, repulsion)
            if overflow < _DONE_BELOW:
                break
            gradient += repulsion * self._stiffness * (descent.ahead - sites)
            curvature = net_weights / max(smoothing, 1) + repulsion * self._stiffness_and_areas
            descent.step(gradient / (curvature + 1e-9), same_cost=not is_update)
        points = self._points(np.where(self._stiffness > 0, sites, descent.position))
        urgency = np.zeros(self._cells)
        np.add.at(urgency, timing.links, timing.weights[:, None])
        are_legal = all(blocks.are_legal_at(sites[blocks.units]) for blocks in self._blocks)
        return Spread(points[: self._cells], urgency, overflow < _DONE_BELOW, are_legal)

    def _net_weights(self, nets: Nets) -> Floats:
        """The sum at each object."""
        sums: Floats = self._to_objects[:, : self._cells] @ (nets.members.T @ nets.weights[:, None])
        return sums

    def _points(self, positions: Floats) -> Floats:
        return np.take(positions, self._owners, axis=0) + self._offsets

    def _sites(self, positions: Floats) -> Floats:
        sites = np.zeros_like(positions)
        for blocks in self._blocks:
            sites[blocks.units] = blocks.sites_near(positions[blocks.units])
        return sites

    def _gradient(
        self, points: Floats, nets: Nets, smoothing: float, repulsion: float
    ) -> tuple[Floats, float]:
        """At each object, and the larger of the fields' overflows."""
        gradient, overflows = np.zeros_like(points), []
        for field, own in self._fields:
            gradient[own], overflow = field.measure(np.take(points, own, axis=0))
            overflows.append(overflow)
        gradient *= repulsion
        gradient[: self._cells] += nets.gradient(points[: self._cells], smoothing)
        return self._to_objects @ gradient, max(overflows)


def _with_timing(nets: Nets, timing: TimingGraph, positions: Floats) -> Nets:
    timing.update_weights(positions)
    pulled = timing.weights > _LEAST_WEIGHT
    return nets.with_pairs(timing.links[pulled], timing.weights[pulled])
