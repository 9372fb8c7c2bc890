"""The comparison of two tensors, which makes a mask."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..fixed_point import Rescale, double_rescale
from ..graph import Integers
from ..schema import stored
from .elementwise import Add
from .output_stage import Clamped


@stored("compare", "or_equal left_shift input_rescales clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Compare(Clamped):
    """The upper code of `clamp` where the first input is greater, `or_equal`, and else the lower.

    The inputs broadcast and are rescaled as those of `Add` are.
    """

    or_equal: bool
    left_shift: int
    input_rescales: tuple[Rescale, Rescale]

    @property
    def as_difference(self) -> Add:
        """The same codes, from a difference that is magnified until it meets the clamp."""
        return Add(
            name=self.name,
            inputs=self.inputs,
            output=replace(self.output, zero_point=self.clamp[self.or_equal]),
            subtract=True,
            left_shift=self.left_shift,
            input_rescales=self.input_rescales,
            rescale=double_rescale(max(self.clamp[1] - self.clamp[0], 1)),
            clamp=self.clamp,
        )

    def compute(self, *inputs: Integers) -> Integers:
        return self.as_difference.compute(*inputs)

    def check(self) -> None:
        super().check()
        self.as_difference.check()
