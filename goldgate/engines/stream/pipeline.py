"""A whole chain of sections: its FIFOs, its latency and its area."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldgate.golden.graph import Wide
from goldgate.targets.area import Area

from . import costs, stages, timing
from .layout import Layout
from .sections import Section
from .stages import Stage

_ENTRY_CYCLES, _EXIT_CYCLES = 2, 2  # in the digit reader; the exit counts both ends of the span
_STEADY_FRAMES = 4
_SPARE_DEPTH = 4


@dataclass(frozen=True)
class Pipeline:
    source: Layout
    sections: tuple[Section, ...]

    @property
    def interval(self) -> int:
        return max(self.source.beats, *(section.period for section in self.sections))

    @cached_property
    def bare_area(self) -> Area:
        """Without the FIFOs and the reader."""
        return sum((section.area for section in self.sections), Area())

    @cached_property
    def quick_latency(self) -> int:
        """With every FIFO taken as shallow."""
        return self._latency([stage for section in self.sections for stage in section.stages], 1)

    @property
    def latency(self) -> int:
        return self._latency([stage for row in self.stages for stage in row], 0)

    @property
    def area(self) -> Area:
        counters = [costs.WORK_COUNTER] * len(self.sections)
        return sum([*counters, *(stage.area for row in self.stages for stage in row)], costs.READER)

    @property
    def stages(self) -> list[list[Stage]]:
        """For each section, with FIFOs deep enough that no stage ever waits for a later one."""
        return self._steady_state[0]

    @property
    def frames_in_flight(self) -> int:
        return self._steady_state[1] // self.interval + 3

    @cached_property
    def _steady_state(self) -> tuple[list[list[Stage]], int]:
        """The input is spread evenly over the interval: a faster source can be held back."""
        beats = np.arange(_STEADY_FRAMES * self.source.beats).reshape(_STEADY_FRAMES, -1)
        offered = start = beats * self.interval // self.source.beats
        bits, rows = self.source.beat_bits, []
        for section in self.sections:
            row = []
            for stage in section.stages:
                if stage.stalls:
                    row.append(stages.fifo(bits, _depth(stage, offered)))
                    offered = row[-1].schedule(offered)[1]
                row.append(stage)
                offered, bits = stage.schedule(offered)[1], stage.beat_bits
            rows.append(row)
        return rows, int((offered[:, -1] - start[:, 0]).max())

    def _latency(self, chain: Sequence[Stage], fifo_cycles: int) -> int:
        offered = np.arange(self.source.beats)[None]
        for stage in chain:
            offered = stage.schedule(offered + fifo_cycles * stage.stalls)[1]
        return max(int(offered[0, -1]), self.source.beats - 1) + _ENTRY_CYCLES + _EXIT_CYCLES


def _depth(stage: Stage, offered: Wide) -> int:
    return timing.most_waiting(offered, stage.schedule(offered + 1)[0]) + _SPARE_DEPTH
