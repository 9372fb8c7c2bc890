"""A whole chain of sections: its queues, its latency and its area."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldgate.golden.graph import Wide
from goldgate.targets.area import Area

from .fabric import StreamFabric
from .flow_control import Backpressure, GatedFlow
from .layout import BeatLayout
from .sections import Section
from .stages import PipelineStage

_ENTRY_CYCLES, _EXIT_CYCLES = 2, 2  # in the digit reader, which counts first and last cycle
_STEADY_FRAMES = 4


@dataclass(frozen=True)
class Pipeline:
    """A section for each block, after an input that is laid out as `source`."""

    source: BeatLayout
    sections: tuple[Section, ...]

    @property
    def fabric(self) -> StreamFabric:
        return self.sections[0].fabric

    @property
    def interval(self) -> int:
        return max(self.source.beats, *(section.period for section in self.sections))

    @cached_property
    def bare_area(self) -> Area:
        """Without the queues and the reader."""
        return sum((section.area for section in self.sections), Area())

    @property
    def latency(self) -> int:
        chain = [stage for row in self.stages for stage in row]
        cycles = pass_through(chain, np.arange(self.source.beats)[None], queue_cycles=0)
        return frame_latency(self.source, int(cycles[0, -1]))

    @property
    def area(self) -> Area:
        reader = self.fabric.reader + self.fabric.work_counter * len(self.sections)
        return sum((stage.area for row in self.stages for stage in row), reader)

    @property
    def stages(self) -> list[list[PipelineStage]]:
        """For each section, with queues deep enough that no stage ever waits for a later one."""
        return self._steady_state[0]

    @property
    def frames_in_flight(self) -> int:
        return self._steady_state[1] // self.interval + 3

    @cached_property
    def _steady_state(self) -> tuple[list[list[PipelineStage]], int]:
        """The input is spread evenly over the interval: a faster source can be held back."""
        beats = np.arange(_STEADY_FRAMES * self.source.beats).reshape(_STEADY_FRAMES, -1)
        start = beats * self.interval // self.source.beats
        kind = GatedFlow if self.fabric.slow_routing else Backpressure
        flow = kind(self.fabric, self.source.beat_bits, start)
        rows = [[each for stage in s.stages for each in flow.add(stage)] for s in self.sections]
        rows[-1] += flow.finish()
        return rows, int((flow.arrivals[:, -1] - start[:, 0]).max())


def pass_through(chain: Sequence[PipelineStage], arrivals: Wide, queue_cycles: int) -> Wide:
    """The cycle of each output beat, with `queue_cycles` spent before each stage that stalls."""
    for stage in chain:
        arrivals = stage.schedule(arrivals + queue_cycles * stage.stalls)[1]
    return arrivals


def frame_latency(source: BeatLayout, last_output: int) -> int:
    """As the reader counts it, from the cycle of the last stage's last beat."""
    return max(last_output, source.beats - 1) + _ENTRY_CYCLES + _EXIT_CYCLES
