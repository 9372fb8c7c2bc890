"""Sharing a strip's passes among instructions, so as to leave out zeros and taps on padding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.registers.array_isa import MATRIX

from ..geometry import CHAIN
from ..views import even_piece

WIDEST_BORDER = MATRIX.fields["sum_skip"].highest
INSTRUCTION_WORDS = 2
WORTH_WHILE = 0.985  # of the cycles with every tap: more instructions take longer to compile

Area = tuple[range, range]  # rows and columns among the outputs of a chunk


class Sweep(NamedTuple):
    """One matrix instruction: a box of the passes, and the outputs that they visit."""

    passes: tuple[range, ...]  # along the kernel's rows, its columns and the segments
    area: Area

    @property
    def size(self) -> int:
        return prod(map(len, self.passes))

    def of(self, by_pass: NDArray[Any]) -> NDArray[Any]:
        """Its part of an array that has an entry for each pass."""
        return by_pass[tuple(slice(each.start, each.stop) for each in self.passes)]

    def along(self, axis: int, passes: range) -> Sweep:
        """The same with another range of passes along one axis."""
        return self._replace(passes=(*self.passes[:axis], passes, *self.passes[axis + 1 :]))

    def parts(self, most: int) -> Iterator[Sweep]:
        """The same passes in order, with at most that many in each part."""
        if self.size <= most:
            yield self
            return
        axis, passes = next(each for each in enumerate(self.passes) if len(each[1]) > 1)
        length = even_piece(len(passes), most * len(passes) // self.size)
        for first in range(0, len(passes), length):
            yield from self.along(axis, passes[first : first + length]).parts(most)


def _pixels(area: Area) -> int:
    return len(area[0]) * len(area[1])


def _loops(offsets: Sequence[int], visits: Sequence[range]) -> Iterator[range]:
    """Passes that one loop can make: they are evenly spaced, and visit the same outputs."""
    first = 0
    for index in range(1, len(offsets) + 1):
        if (
            index == len(offsets)
            or visits[index] != visits[first]
            or offsets[index] - offsets[index - 1] != offsets[first + 1] - offsets[first]
        ):
            yield range(first, index)
            first = index


def _without_zeros(sweep: Sweep, used: NDArray[np.bool_]) -> Iterator[Sweep]:
    own = sweep.of(used)
    if own.all():
        yield sweep
    elif own.any():
        axis = next(axis for axis in range(3) if (own != own.take([0], axis)).any())
        first = sweep.passes[axis].start
        for _, alike in groupby(each.tobytes() for each in np.moveaxis(own, axis, 0)):
            stop = first + len(list(alike))
            yield from _without_zeros(sweep.along(axis, range(first, stop)), used)
            first = stop


def _cover(
    used: NDArray[np.bool_], offsets: Sequence[Sequence[int]], visits: Sequence[Sequence[range]]
) -> list[Sweep]:
    return [
        sweep
        for rows, columns in product(*map(_loops, offsets, visits))
        if _pixels(area := (visits[0][rows[0]], visits[1][columns[0]]))
        for sweep in _without_zeros(Sweep((rows, columns, range(used.shape[2])), area), used)
    ]


def _take_whole_pass(sweeps: list[Sweep], whole: Area) -> Sweep:
    """Remove the pass that gains least from its border, to visit every output after all."""
    sweep = max(sweeps, key=lambda each: _pixels(each.area))
    sweeps.remove(sweep)
    for axis, passes in enumerate(sweep.passes):
        if len(passes) > 1:
            sweeps.append(sweep.along(axis, passes[1:]))
            sweep = sweep.along(axis, passes[:1])
    return sweep._replace(area=whole)


def _shared_pixels(sweeps: Sequence[Sweep]) -> int:
    rows, columns = zip(*(sweep.area for sweep in sweeps), strict=True)
    return prod(
        len(range(max(each.start for each in axis), min(each.stop for each in axis)))
        for axis in (rows, columns)
    )


def plan_sweeps(
    used: NDArray[np.bool_],
    offsets: Sequence[Sequence[int]],
    inside: Sequence[Sequence[range]],
    whole: Area,
    shortest: int,
) -> list[Sweep]:
    """A strip's instructions in order. The first and the last visit the `whole` chunk.

    `used` says which passes have a weight that is not zero. For each axis and each pass along it,
    `offsets` are in pixels, and `inside` are the outputs for which it reads no padding. A pass
    takes at least `shortest` cycles.
    """
    axes = (tuple(map(tuple, each)) for each in (offsets, inside))
    return list(_sweeps(used.tobytes(), used.shape, *axes, whole, shortest))


@lru_cache(maxsize=256)
def _sweeps(
    used_bytes: bytes,
    shape: tuple[int, ...],
    offsets: Sequence[Sequence[int]],
    inside: Sequence[Sequence[range]],
    whole: Area,
    shortest: int,
) -> list[Sweep]:
    """Most strips of a layer have the same."""
    used = np.frombuffer(used_bytes, bool).reshape(shape)
    entire = [[size if each else each for each in axis] for axis, size in zip(inside, whole)]  # noqa: B905
    # A pass that leaves out one pixel spends that step on the zero point.
    inside = [
        [size if each and (len(size) - len(each)) * len(other) <= 1 else each for each in axis]
        for axis, size, other in zip(inside, whole, whole[::-1], strict=True)
    ]
    plain = _cover(used, offsets, entire) or [Sweep((range(1),) * 3, whole)]
    clipped = _cover(used, offsets, inside) if entire != list(map(list, inside)) else []
    if (
        sum(sweep.size for sweep in clipped) < 3
        or _shared_pixels(clipped) < CHAIN  # which keeps two visits to a sum that far apart
        or any(len(whole[1]) - len(sweep.area[1]) > WIDEST_BORDER for sweep in clipped)
    ):
        return plain
    first, last = _take_whole_pass(clipped, whole), _take_whole_pass(clipped, whole)
    clipped = [first, *clipped, last]

    def cycles(sweep: Sweep) -> int:
        """Its first tile follows its own words, which may also have to be fetched."""
        steps = _pixels(sweep.area) + (sweep.area != whole)
        return (
            1 + max(steps, shortest + INSTRUCTION_WORDS) + (sweep.size - 1) * max(steps, shortest)
        )

    return clipped if sum(map(cycles, clipped)) < WORTH_WHILE * sum(map(cycles, plain)) else plain
