"""The streaming CNN as the flows see it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import Graph, Integers, Tensor
from goldgate.tools.sources import Design

from ..area import Area
from ..bus import Bus
from ..engine import Config, Engine, Estimate, Value
from . import costs
from .compiler import Compiled, emit
from .driver import StreamDriver
from .options import DEFAULTS, IMAGE_RANGE, Options
from .planning import MOST_ROWS, Plan, plan

_SWEPT_BUDGETS = (32, 64, 128, 220)


class StreamEngine(Engine[Compiled]):
    name = "stream"
    configurations: Mapping[str, Mapping[str, Value]] = {
        "default": DEFAULTS,
        "double": {**DEFAULTS, "PIXELS": 2},
        "reader": {**DEFAULTS, "CAMERA": 1, "PICTURES": 10},
    }

    def check(self, config: Config) -> None:
        Options.of(config)

    def admit(
        self, graph: Graph, config: Config, inputs: Sequence[Integers], random: bool = False
    ) -> tuple[Config, Sequence[Integers], list[str]]:
        """A declared range clamps the samples as the RTL will. Without one, it follows them."""
        options, tensor = Options.of(config), graph.inputs[0].tensor
        lowest, highest = options.input_limits(tensor, graph.format)
        codes = inputs[0]
        outside = np.count_nonzero((codes < lowest) | (codes > highest))
        if not outside:
            return config, inputs, []
        if options.input_range or random:
            low, high = options.input_range or IMAGE_RANGE
            note = f"{outside:,} input values were clamped to the input range, {low:g} to {high:g}."
            return config, [codes.clip(lowest, highest), *inputs[1:]], [note]
        ends = min(int(codes.min()), lowest), max(int(codes.max()), highest)
        text = ":".join(str(code * tensor.scale) for code in ends)
        note = f"The samples pass 0 to 1, so the hardware is built for INPUT_RANGE={text}."
        return replace(config, values={**config.values, "INPUT_RANGE": text}), inputs, [note]

    def refusals(self, graph: Graph, config: Config) -> list[str]:
        try:
            _plan(graph, config)
        except UnsupportedError as error:
            return error.reasons
        return []

    def compile(self, graph: Graph, config: Config, expose: Sequence[Tensor] = ()) -> Compiled:
        return emit(_plan(graph, config))

    def design(self, config: Config, program: Compiled | None = None) -> Design:
        if program is None:
            raise InputError(
                "the streaming engine's hardware is made for one network: give a model"
            )
        return program.design

    def estimate(self, graph: Graph, config: Config) -> Estimate:
        pipeline = _plan(graph, config).pipeline
        area, source = pipeline.area, pipeline.source
        area += costs.CAMERA if config["CAMERA"] else Area()
        if config["PICTURES"]:
            area += costs.memory(source.beat_bits, config["PICTURES"] * source.beats)
        cycles = {section.block.name: section.worker.period for section in pipeline.sections}
        return Estimate(pipeline.latency, cycles, area, pipeline.interval)

    def macs_per_cycle(self, config: Config, program: Compiled) -> int:
        return sum(section.worker.multipliers for section in program.plan.pipeline.sections)

    def driver(self, bus: Bus, program: Compiled) -> StreamDriver:
        return StreamDriver(bus, program)

    def stream_bytes(self, program: Compiled) -> tuple[int, int]:
        size = program.element_bytes
        return size * program.input.slots.shape[1], size * program.output.slots.shape[1]

    def sweep(self, config: Config) -> list[Config]:
        return [
            replace(config, name=f"DSP={budget}", values={**config.values, "DSP": budget})
            for budget in _SWEPT_BUDGETS
        ]

    def for_board(self, program: Compiled, inputs: Sequence[Integers]) -> Compiled:
        return program.with_pictures(inputs[0]) if program.pictures else program

    def board_files(self, program: Compiled, inputs: Sequence[Integers]) -> Mapping[str, bytes]:
        """The reader's ROM as images or, without one, as many samples as a ROM could hold."""
        most = max(MOST_ROWS // len(program.input.slots), 1)
        rom = program.tables[-1] if program.pictures else program.rom(inputs[0][:most])
        return {rom.file: rom.as_mem().encode(), f"{rom.name}.coe": rom.as_coe().encode()}


def _plan(graph: Graph, config: Config) -> Plan:
    return _remembered_plan(graph, config.name, tuple(config.values.items()))


@lru_cache(maxsize=4)
def _remembered_plan(graph: Graph, name: str, values: tuple[tuple[str, Value], ...]) -> Plan:
    """One run asks for its refusals, its estimate and its program."""
    return plan(graph, Config(name, dict(values), graph.format))


ENGINE = StreamEngine()
