"""Picks each block's parallelism: first the shortest interval, then the shortest latency."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import product

from goldgate.errors import UnsupportedError

from .blocks import Block
from .fabric import StreamFabric
from .layout import BeatLayout, ceil_div
from .lowering import ELSEWHERE
from .pipeline import Pipeline
from .sections import Parallelism, Section
from .upgrades import Upgrader
from .widths import Widths

_LONGEST_INTERVAL = 1 << 31


def assemble(
    fabric: StreamFabric,
    blocks: Sequence[Block],
    widths: Sequence[Widths],
    source: BeatLayout,
    plan: Sequence[Parallelism],
) -> Pipeline:
    """The pipeline for a parallelism that is already decided."""
    sections: list[Section] = []
    for block, width, parallelism in zip(blocks, widths, plan, strict=True):
        sections.append(
            Section(fabric, block, width, sections[-1].out if sections else source, parallelism)
        )
    return Pipeline(source, tuple(sections))


class Balancer:
    """`budget` is the most DSPs. `fixed` has the user's parallelism, by block index."""

    def __init__(
        self,
        fabric: StreamFabric,
        blocks: Sequence[Block],
        widths: Sequence[Widths],
        source: BeatLayout,
        budget: int,
        fixed: Mapping[int, Parallelism],
    ) -> None:
        self.blocks, self.widths, self.source = blocks, widths, source
        self.fabric, self.budget, self.fixed = fabric, budget, fixed
        self.options = cache(self._options)

    @cached_property
    def slowest(self) -> Pipeline:
        """The pipeline with the fewest DSPs. Raises `UnsupportedError` if it is too slow."""
        if pipeline := self._cheapest(_LONGEST_INTERVAL):
            return pipeline
        raise UnsupportedError([f"a frame would take over 2**31 cycles; {ELSEWHERE}"])

    def best(self, dsps: int) -> Pipeline:
        """With at most so many DSPs, which is between what `slowest` has and the budget."""

        def affordable(interval: int) -> bool:
            pipeline = self._cheapest(interval)
            return pipeline is not None and pipeline.bare_area.dsp <= dsps

        intervals = range(self.source.beats, self.slowest.interval + 1)
        interval = intervals[bisect_left(intervals[:-1], True, key=affordable)]
        pipeline = self._cheapest(interval) if affordable(interval) else self.slowest
        assert pipeline
        return Upgrader(pipeline, dsps, self.options).best()

    def _cheapest(self, interval: int) -> Pipeline | None:
        sections: list[Section] = []
        for index in range(len(self.blocks)):
            options = self.options(index, sections[-1].out if sections else self.source)
            if not (found := next((o for o in options if o.period <= interval), None)):
                return None
            sections.append(found)
        return Pipeline(self.source, tuple(sections))

    def _options(self, index: int, source: BeatLayout) -> list[Section]:
        """Every sensible form of a block, with the fewest DSPs first."""
        block, widths = self.blocks[index], self.widths[index]
        scores = index == len(self.blocks) - 1 and block.shape[:2] == (1, 1)
        section, sections = partial(Section, self.fabric, block, widths, source), []
        for parallelism in self._shapes(index, source):
            sections.append(section(parallelism))
            for lanes in [] if scores else _divisors(sections[-1].sum_lanes)[1:]:
                sections.append(section(replace(parallelism, lanes=lanes)))
        return sorted(sections, key=lambda each: (each.area.dsp, self.fabric.price(each.area)))

    def _shapes(self, index: int, source: BeatLayout) -> list[Parallelism]:
        block, packing = self.blocks[index], 1 + self.widths[index].packs
        if index in self.fixed or not block.multiplies:
            return [self.fixed.get(index, Parallelism())]
        dense = block.kind == "dense"
        taps = 1 if dense else block.window.kernel[0] * block.window.kernel[1]
        shapes = product(
            [1] if dense else _divisors(source.pixels),
            _shares(source.values if dense else block.weights.shape[3]),
            sorted({1, *(packing * share for share in _shares(ceil_div(block.filters, packing)))}),
        )
        limit = max(packing * self.budget, taps)
        whole = [Parallelism(w, i, o) for w, i, o in shapes if w * i * o * taps <= limit]
        values = _shares(block.weights[0].size) if block.kind == "conv" else []
        return whole + [Parallelism(1, i, packing, serial=True) for i in values if i < taps]


def _divisors(count: int) -> list[int]:
    return [part for part in range(1, count + 1) if count % part == 0]


def _shares(count: int) -> list[int]:
    """The least parallelism for each number of passes over `count` maps."""
    return sorted({ceil_div(count, passes) for passes in range(1, count + 1)})
