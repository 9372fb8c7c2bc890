"""The repulsion that spreads one kind of cell evenly: an electric field, with cells as charges."""

from __future__ import annotations

import numpy as np
from scipy.fft import dctn, idctn
from scipy.sparse import csr_array

from .fabric import SLOTS, Fabric
from .packed import Floats

_SPARE_DENSITY = 0.03
_FILLER_AREA = 4  # in slots


class DensityField:
    """Fillers are charges with no nets. They take the room that a small design does not need."""

    def __init__(self, fabric: Fabric, cells: int, least_density: float) -> None:
        slots = fabric.has_logic * float(SLOTS)
        self._room = slots * min(1, max(least_density, cells / slots.sum() + _SPARE_DENSITY))
        self._cells = cells
        fillers = max(0, int((self._room.sum() - cells) / _FILLER_AREA))
        self.areas: Floats = np.repeat([1.0, _FILLER_AREA], [cells, fillers])
        waves = [2 - 2 * np.cos(np.pi * np.arange(size) / size) for size in slots.shape]
        self._laplacian = np.add.outer(*waves)
        self._laplacian[0, 0] = np.inf

    def measure(self, points: Floats) -> tuple[Floats, float]:
        """For the cells' positions and then the fillers': the gradient of the energy at each point,
        and the overflow, which is the share of the cells that have no room where they are."""
        shares, room = self._shares(points), self._room.ravel()
        is_cell = np.arange(len(points)) < self._cells
        charges = shares.T @ np.column_stack([is_cell, self.areas])
        overflow = (charges[:, 0] - room).clip(0).sum() / max(self._cells, 1)
        potential = idctn(dctn((charges[:, 1] - room).reshape(self._room.shape)) / self._laplacian)
        slopes = np.stack(np.gradient(potential / SLOTS), axis=-1).reshape(-1, 2)
        return (shares @ slopes) * self.areas[:, None], overflow

    def _shares(self, points: Floats) -> csr_array:
        """A row for each point, which shares it between the four tiles around it."""
        height, corners = self._room.shape[1], points.astype(np.int32)
        right, below = (points - corners).T
        left, above = 1 - right, 1 - below
        shares = np.column_stack([left * above, left * below, right * above, right * below])
        around = np.array([0, 1, height, height + 1], np.int32)
        tiles = (corners[:, 0] * height + corners[:, 1])[:, None] + around
        starts = np.arange(0, shares.size + 1, 4, dtype=np.int32)
        return csr_array((shares.ravel(), tiles.ravel(), starts), (len(points), self._room.size))
