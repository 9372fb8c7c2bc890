"""What a placement costs in wire: the weighted half-perimeters of the nets' bounding boxes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from .packed import Floats, Indices

_LARGEST_BOX = 4  # cells in a net whose bounding box is still a fair measure of its wire
_STEINER_SHARE = 0.88  # of the length of a spanning tree, which is what a router needs


@dataclass(frozen=True)
class Nets:
    """`members` has a row for each net, with a 1 in the column of each of its cells."""

    members: csr_array
    weights: Floats

    @classmethod
    def of(cls, nets: list[list[int]], cells: int) -> Nets:
        """A large net weighs more, because its wire is longer than its half-perimeter."""
        sizes = np.array([len(net) for net in nets], int)
        members = _rows(np.array([cell for net in nets for cell in net], int), sizes, cells)
        return cls(members, np.maximum(1, 0.35 * np.sqrt(sizes) + 0.38))

    def with_pairs(self, pairs: Indices, weights: Floats) -> Nets:
        """These nets, and one more for each pair of cells."""
        added = _rows(pairs.ravel(), np.full(len(pairs), 2), self.members.shape[1])
        return Nets(vstack([self.members, added], "csr"), np.append(self.weights, weights))

    def as_trees(self, positions: Floats) -> Nets:
        """Each large net becomes the branches of its shortest spanning tree at these positions."""
        starts, sizes = self.members.indptr[:-1, None], np.diff(self.members.indptr)
        small = sizes <= _LARGEST_BOX
        widths = 2 ** np.ceil(np.log2(sizes)).astype(int)
        branches = [np.empty((0, 2), int)]
        for width in np.unique(widths[~small]):
            alike = ~small & (widths == width)  # and padded to one size, with their last cell
            pins = starts[alike] + np.minimum(np.arange(width), sizes[alike, None] - 1)
            branches.append(_spanning_trees(self.members.indices[pins], positions))
        pairs = np.concatenate(branches)
        boxes = Nets(self.members[small], self.weights[small])
        return boxes.with_pairs(pairs, np.full(len(pairs), _STEINER_SHARE))

    def length(self, positions: Floats) -> float:
        """The total, in tiles."""
        pins, starts = positions[self.members.indices], self.members.indptr[:-1]
        spans = np.maximum.reduceat(pins, starts) - np.minimum.reduceat(pins, starts)
        return float((spans.sum(axis=1) * self.weights).sum())

    def gradient(self, positions: Floats, smoothing: float) -> Floats:
        """Of the length by each cell's position, with each maximum smoothed to a log-sum-exp."""
        rising = np.exp((positions - positions.mean()) / smoothing)
        powers = np.hstack([rising, 1 / rising])
        shares: Floats = powers * (
            self.members.T @ (self.weights[:, None] / (self.members @ powers))
        )
        return shares[:, :2] - shares[:, 2:]


def _rows(members: Indices, sizes: Indices, cells: int) -> csr_array:
    starts = np.append(0, np.cumsum(sizes))
    return csr_array((np.ones(len(members)), members, starts), (len(sizes), cells))


def _spanning_trees(nets: Indices, positions: Floats) -> Indices:
    """The branches, as pairs of cells. This is Prim's algorithm, on every row of `nets` at once."""
    rows = np.arange(len(nets))
    x, y = positions.T[:, nets]
    distance, nearest = np.full(nets.shape, np.inf), nets.copy()
    is_outside, joined = np.ones(nets.shape, bool), np.zeros(len(nets), int)
    for _ in range(nets.shape[1] - 1):
        is_outside[rows, joined], distance[rows, joined] = False, np.inf
        apart = np.abs(x - x[rows, joined, None]) + np.abs(y - y[rows, joined, None])
        is_nearer = is_outside & (apart < distance)
        np.copyto(distance, apart, where=is_nearer)
        np.copyto(nearest, nets[rows, joined, None], where=is_nearer)
        joined = distance.argmin(axis=1)
    is_branch = nearest != nets
    return np.column_stack([nearest[is_branch], nets[is_branch]])
