"""Spends a pipeline's spare DSPs on latency, one block at a time, the best bargain first.

The time that this takes grows in step with the depth. A change to one block soon shows downstream
only as a constant shift in time, so each is timed only that far, and is timed again only when
another change has touched those blocks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from goldgate.golden.graph import Wide
from goldgate.targets.area import Area

from .layout import BeatLayout
from .pipeline import Pipeline, frame_latency, pass_through
from .sections import Section

_WORTHWHILE = 0.0005  # of the latency, for each DSP or its worth in LUTs
_TRIALS = 8  # faster forms of a block that are timed
_FARTHEST = 32  # blocks over which a change is timed; after them it counts as a constant shift


@dataclass(frozen=True)
class _SectionTiming:
    """A frame's first beat leaves a section `delay` cycles after its first beat came in."""

    delay: int
    beats: Wide  # the cycle of each output beat, counted from the first


@dataclass(frozen=True)
class _Upgrade:
    """`sections` replace those from `first` on, which changes the timing up to block `end`."""

    first: int
    end: int
    sections: Sequence[Section]
    dsps: int  # more than before
    cost: float
    saved: int  # cycles, until the last output


@dataclass(frozen=True)
class _BlockUpgrades:
    """One block's upgrades. They hold while `dsps` are spare and no block up to `end` changes."""

    upgrades: Sequence[_Upgrade]
    dsps: int
    end: int


class Upgrader:
    """`options` gives a block's forms for its index and its input's layout, the cheapest first."""

    def __init__(
        self, pipeline: Pipeline, budget: int, options: Callable[[int, BeatLayout], list[Section]]
    ) -> None:
        self.source, self.sections, self.options = pipeline.source, [*pipeline.sections], options
        self.fabric = pipeline.fabric
        self.interval, self.spare = pipeline.interval, budget - pipeline.bare_area.dsp
        self.timings: list[_SectionTiming] = []
        self.timings += self._timed(0, self.sections, len(self.sections))
        self.trials: dict[int, _BlockUpgrades] = {}

    def best(self) -> Pipeline:
        """The pipeline after every upgrade that is worth its price."""
        while upgrade := self._best_bargain():
            self._apply(upgrade)
        return self._pipeline()

    def _pipeline(self) -> Pipeline:
        return Pipeline(self.source, tuple(self.sections))

    def _best_bargain(self) -> _Upgrade | None:
        last = _last_cycle(self.timings)
        latency = frame_latency(self.source, last)

        def gain(upgrade: _Upgrade) -> float:
            return (1 - frame_latency(self.source, last - upgrade.saved) / latency) / upgrade.cost

        upgrades: list[_Upgrade] = []
        for index in range(len(self.sections)):
            if index not in self.trials:
                self.trials[index] = self._tried(index)
            upgrades += self.trials[index].upgrades
        best = max(upgrades, key=gain, default=None)
        return best if best and gain(best) >= _WORTHWHILE else None

    def _apply(self, upgrade: _Upgrade) -> None:
        first = upgrade.first
        timings = self._timed(first, upgrade.sections, len(self.sections))
        end = first + len(timings)
        self.timings[first:end] = timings
        self.sections[first : first + len(upgrade.sections)] = upgrade.sections
        self.spare -= upgrade.dsps
        interval = self._pipeline().interval
        if interval != self.interval or upgrade.dsps < 0:  # other forms may now be in or out
            self.interval, self.trials = interval, {}
        self.trials = {
            index: trials
            for index, trials in self.trials.items()
            if trials.dsps <= self.spare and (trials.end <= first or index >= end)
        }

    def _tried(self, index: int) -> _BlockUpgrades:
        """The cheapest few forms of a block that are each faster in some way than those before."""
        current, upgrades = self.sections[index], []
        seen, dsps, end = [_pace(current)], 0, index + 1
        for option in self.options(index, self.sections[index - 1].out if index else self.source):
            if option.period > self.interval or option.area.dsp - current.area.dsp > self.spare:
                continue
            work, output = _pace(option)
            if len(seen) > _TRIALS or any(work >= w and output >= o for w, o in seen):
                continue
            seen.append((work, output))
            upgrade = self._upgrade(index, option)
            dsps, end = max(dsps, option.area.dsp - current.area.dsp), max(end, upgrade.end)
            keeps_pace = all(section.period <= self.interval for section in upgrade.sections)
            if keeps_pace and upgrade.dsps <= self.spare:
                upgrades.append(upgrade)
                dsps = max(dsps, upgrade.dsps)
        return _BlockUpgrades(upgrades, dsps, end)

    def _upgrade(self, first: int, option: Section) -> _Upgrade:
        """`option` in place of a block's form, and later blocks adapted to their new inputs."""
        sections = [option]
        for index in range(first + 1, len(self.sections)):
            if (source := sections[-1].out) == self.sections[index - 1].out:
                break
            old = self.sections[index]
            sections.append(Section(self.fabric, old.block, old.widths, source, old.parallelism))
        area = sum((section.area for section in sections), Area())
        area += sum((old.area for old in self.sections[first : first + len(sections)]), Area()) * -1
        timings = self._timed(first, sections, max(_FARTHEST, len(sections)))
        end = first + len(timings)
        saved = _last_cycle(self.timings[first:end]) - _last_cycle(timings)
        return _Upgrade(first, end, sections, area.dsp, max(self.fabric.price(area), 1), saved)

    def _timed(self, first: int, sections: Sequence[Section], most: int) -> list[_SectionTiming]:
        """Of `sections` from block `first`, and of the blocks after them until one is as it was.

        Every queue is taken as shallow.
        """
        beats = self.timings[first - 1].beats if first else np.arange(self.source.beats)[None]
        timings = []
        chain = [*sections, *self.sections[first + len(sections) : first + most]]
        for index, section in enumerate(chain, first):
            cycles = pass_through(section.stages, beats, self.fabric.queue_cycles)
            beats = cycles - cycles[0, 0]
            timings.append(_SectionTiming(int(cycles[0, 0]), beats))
            past_the_change = len(timings) >= len(sections) and index < len(self.timings)
            if past_the_change and np.array_equal(beats, self.timings[index].beats):
                break
        return timings


def _last_cycle(timings: Sequence[_SectionTiming]) -> int:
    return sum(timing.delay for timing in timings) + int(timings[-1].beats[0, -1])


def _pace(section: Section) -> tuple[int, int]:
    return section.worker.period, section.stages[-1].period
