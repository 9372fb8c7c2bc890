"""The stages that compute one block, at a given parallelism."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import gcd

from goldgate.golden.graph import Pair
from goldgate.golden.schema import stored
from goldgate.golden.windows import Window
from goldgate.targets.area import Area

from . import stages, tables
from .blocks import POINT, Block
from .fabric import StreamFabric
from .layout import BeatLayout, ceil_div
from .stages import PipelineStage, TableMaker
from .widths import Widths


@stored("stream.parallelism", "windows inputs outputs lanes serial")
@dataclass(frozen=True)
class Parallelism:
    """Neighbouring windows, input maps and output maps at once; then requantizers for a window.

    With `serial`, `inputs` counts single values of a window, and not maps with all their taps.
    """

    windows: int = 1
    inputs: int = 1
    outputs: int = 1
    lanes: int = 1
    serial: bool = False

    def __str__(self) -> str:
        inputs = f"({self.inputs} taps)" if self.serial else self.inputs
        return f"{self.windows}x{inputs}x{self.outputs}"


class Section:
    """`stages` lacks the queues, which go before each stage that stalls."""

    def __init__(
        self,
        fabric: StreamFabric,
        block: Block,
        widths: Widths,
        source: BeatLayout,
        parallelism: Parallelism,
    ) -> None:
        self.fabric, self.block, self.widths, self.parallelism = fabric, block, widths, parallelism
        self.stages: list[PipelineStage] = []
        self.out = source
        if block.multiplies:
            self._convolve()
        elif block.kind == "sum":
            self._pool(block.window, block.size, self._fill(), widths.sum, maximum=False)
        for pool in block.pools:
            self._pool(pool.window, pool.size, -(1 << (self.out.bits - 1)), self.out.bits, True)
        self.sum_lanes = self.out.lanes
        if (lanes := gcd(parallelism.lanes, self.out.lanes)) < self.out.lanes:
            self._add(*stages.split(self.fabric, self.out, replace(self.out, lanes=lanes)))
        self._add(*stages.requantize(self.fabric, block, widths, self.out))
        if block.activation is not None:
            self.stages.append(stages.lookup(self.fabric, block.activation, self.out))

    @cached_property
    def area(self) -> Area:
        return sum((stage.area for stage in self.stages), Area())

    @cached_property
    def period(self) -> int:
        return max(stage.period for stage in self.stages)

    @property
    def worker(self) -> PipelineStage:
        """The stage whose output beats count as the layer's cycles of work."""
        conv = (stage for stage in self.stages if stage.multipliers)
        return next(conv, self.stages[-1])

    def _add(self, stage: PipelineStage, out: BeatLayout) -> None:
        self.stages.append(stage)
        self.out = out

    def _fill(self) -> TableMaker | int:
        block = self.block
        return partial(tables.constants, [block.fill], self.out.bits) if block.padded else 0

    def _convolve(self) -> None:
        block, choice = self.block, self.parallelism
        out = BeatLayout(
            *block.size, block.filters, choice.windows, choice.outputs, self.widths.sum
        )
        dense, windowed = block.kind == "dense", False
        channels = self.out.values if dense else block.weights.shape[3]
        parts = ceil_div(block.weights[0].size if choice.serial else channels, choice.inputs)
        if not dense:
            if self.out.lanes != self.out.channels:
                self._add(*stages.gather(self.out))
            pixels = gcd(self.out.pixels, choice.windows * block.window.stride[1])
            if pixels < self.out.pixels:
                self._add(*stages.split(self.fabric, self.out, replace(self.out, pixels=pixels)))
            if block.constants:
                self._add(*stages.append(self.out, block.constants))
            windowed = block.window != POINT or pixels != choice.windows
        if windowed:
            hold = parts * out.groups
            self.stages.append(
                stages.window(self.fabric, self.out, block.window, out, self._fill(), hold)
            )
        positions = self.out.beats if dense else 1
        conv = stages.conv(
            self.fabric, block, self.widths, self.out, choice.inputs, out, choice.serial
        )
        self._add(replace(conv, stalls=False) if windowed else conv, out)
        if positions * parts > 1:
            self._add(stages.accumulator(self.fabric, out.bits, out, positions, parts), out)

    def _pool(
        self, window: Window, size: Pair, fill: TableMaker | int, bits: int, maximum: bool
    ) -> None:
        source = self.out
        if window.covers(*source.size):
            if source.pixels > 1:
                beat = Window((1, source.pixels), (1, source.pixels))
                self._slide(beat, (source.height, source.columns), fill, bits, maximum)
            out = replace(self.out, height=1, width=1, bits=bits)
            positions = source.height * source.columns
            self._add(
                stages.accumulator(self.fabric, self.out.bits, out, positions, 1, maximum), out
            )
        else:
            self._slide(window, size, fill, bits, maximum)

    def _slide(
        self, window: Window, size: Pair, fill: TableMaker | int, bits: int, maximum: bool
    ) -> None:
        source = self.out
        pixels = source.pixels // gcd(source.pixels, window.stride[1])
        out = BeatLayout(*size, source.channels, pixels, source.lanes, bits)
        self.stages.append(stages.window(self.fabric, source, window, out, fill))
        taps = window.kernel[0] * window.kernel[1]
        self._add(stages.pool(source.bits, taps, out, maximum), out)
