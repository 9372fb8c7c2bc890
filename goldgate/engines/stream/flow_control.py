"""Puts a queue before each stage that stalls, and works out how deep it must be."""

from __future__ import annotations

import numpy as np

from goldgate.golden.graph import Wide

from . import stages, timing
from .fabric import StreamFabric
from .stages import PipelineStage

_SPARE_DEPTH = 4
_ROOM_CYCLES = 3  # through a buffer's count, its `room`, and the gate's register


class Backpressure:
    """Every stage has an enable, and stands still while its output waits.

    `arrivals` has the cycle of each beat after the stages so far, as frames x beats.
    """

    def __init__(self, fabric: StreamFabric, bits: int, arrivals: Wide) -> None:
        self.fabric, self.bits, self.arrivals = fabric, bits, arrivals

    def add(self, stage: PipelineStage) -> list[PipelineStage]:
        """The next stage, with all that must stand around it."""
        if not stage.stalls:
            return [self._passed(stage)]
        depth = timing.most_waiting(self.arrivals, stage.schedule(self.arrivals + 1)[0])
        fifo = stages.fifo(self.fabric, self.bits, depth + _SPARE_DEPTH)
        return [self._passed(fifo), self._passed(stage)]

    def finish(self) -> list[PipelineStage]:
        """What stands between the last stage and the reader."""
        return []

    def _passed(self, stage: PipelineStage) -> PipelineStage:
        self.arrivals, self.bits = stage.schedule(self.arrivals)[1], stage.beat_bits
        return stage


class GatedFlow(Backpressure):
    """Between a gate and the next buffer nothing ever stalls, so synthesis removes the enables.

    A stage that stalls stands between a buffer and a gate. A convolution comes after the gate
    instead, because it stalls only its input.
    """

    def __init__(self, fabric: StreamFabric, bits: int, arrivals: Wide) -> None:
        super().__init__(fabric, bits, arrivals)
        self.gated = False
        self.fastest, self.latency = arrivals, 0

    def add(self, stage: PipelineStage) -> list[PipelineStage]:
        added = self._buffer(stage.schedule) if stage.stalls else []
        if stage.multipliers or not stage.stalls:
            added += self._gate()
            self.fastest = stage.schedule(self.fastest)[1]
            self.latency += stage.latency
        return [*added, self._passed(stage)]

    def finish(self) -> list[PipelineStage]:
        return self._buffer(timing.delay(0))

    def _gate(self) -> list[PipelineStage]:
        """Unless there is one already. `fastest` follows beats that pass it in every cycle."""
        if self.gated:
            return []
        self.gated, self.latency = True, _ROOM_CYCLES
        self.fastest = np.arange(self.arrivals.size).reshape(self.arrivals.shape)
        return [stages.gate(self.bits)]

    def _buffer(self, reader: timing.Schedule) -> list[PipelineStage]:
        """It must count the beats on their way as its own, or the gate would close too early."""
        gate, self.gated = self._gate(), False
        taken = reader(self.arrivals + self.fabric.queue_cycles)[0]
        words = timing.most_waiting(self.arrivals - self.latency, taken) + _SPARE_DEPTH
        margin = timing.most_within(self.fastest, self.latency)
        return [*gate, self._passed(stages.buffer(self.fabric, self.bits, words + margin, margin))]
