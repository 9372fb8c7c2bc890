"""Lets an operator on four or more axes work on three, by merging those that it treats alike."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .views import TensorView

if TYPE_CHECKING:
    from .graph_builder import GraphBuilder


@dataclass(frozen=True)
class AxisGroups:
    """Each group of the operands' axes becomes one axis."""

    builder: GraphBuilder
    groups: list[list[int]]
    rank: int

    @classmethod
    def needed(
        cls,
        builder: GraphBuilder,
        operands: Sequence[TensorView | NDArray[Any]],
        apart: Collection[int] = (),
    ) -> AxisGroups | None:
        """None unless the operands have too many axes, and merging leaves few enough.

        The axes in `apart` stay as they are. Two others merge if the same operands vary along both.
        """

        def kind(axis: int) -> tuple[int, ...]:
            varying = (operand.shape[axis] > 1 for operand in operands)
            return (-1, axis) if axis in apart else tuple(varying)

        lead = max(builder.views_among(operands), key=lambda view: view.index.size)
        used = [axis for axis in lead.stored_order() if any(kind(axis))]
        # Neighbours in memory merge without moving any data.
        for order in (used, sorted(used, key=kind)):
            groups = [list(group) for _, group in groupby(order, kind)]
            if len(groups) <= 3 < len(used):
                return cls(builder, groups, len(lead.shape))
        return None

    @property
    def _order(self) -> list[int]:
        used = [axis for group in self.groups for axis in group]
        return used + [axis for axis in range(self.rank) if axis not in used]

    def place(self, axis: int) -> int:
        """Where an axis that stays apart is now."""
        return self.groups.index([axis])

    def merged(self, operand: Any) -> Any:
        """A view or a constant, with an axis for each group."""
        shape = [prod(operand.shape[axis] for axis in group) for group in self.groups]
        if isinstance(operand, TensorView):
            return self.builder.transpose(operand, self._order).reshaped(shape)
        return operand.transpose(self._order).reshape(shape)

    def restored(self, view: TensorView, shape: Sequence[int]) -> TensorView:
        """A result with the original axes, which have `shape`."""
        spread = view.reshaped([shape[axis] for axis in self._order])
        return self.builder.transpose(spread, np.argsort(self._order).tolist())
