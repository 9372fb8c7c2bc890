"""The streaming CNN as the flows see it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import INT8, Format, Graph, Integers, Layer, Tensor
from goldgate.tools.digest import remembered
from goldgate.tools.sources import Design

from ..area import DEVICE, Area, memory
from ..bus import Bus
from ..engine import Config, Engine, Estimate, Value
from . import blueprint, costs
from .blueprint import Blueprint
from .compiler import Compiled, emit
from .driver import StreamDriver
from .lowering import ELSEWHERE, runs
from .options import DEFAULTS, IMAGE_RANGE, Options
from .planning import MOST_ROWS, Plan, plan, replan

_SWEPT_BUDGETS = (32, 64, 128, 220)


@dataclass(frozen=True)
class _BuiltConfig(Config):
    """It holds what BUILT names, so that nothing remembered outlives a change to that file."""

    built: Blueprint = field(kw_only=True)


class StreamEngine(Engine[Compiled]):
    name = "stream"
    configurations: Mapping[str, Mapping[str, Value]] = {
        "default": DEFAULTS,
        "double": {**DEFAULTS, "PIXELS": 2},
        "reader": {**DEFAULTS, "CAMERA": 1, "PICTURES": 10},
    }

    def configure(
        self,
        name: str | None = None,
        overrides: Mapping[str, Value] | None = None,
        format: Format = INT8,
    ) -> Config:
        config = super().configure(name, overrides, format)
        if not (path := config.values["BUILT"]):
            return config
        built = Blueprint.read(Path(str(path)))
        values = super().configure(None, {**built.parameters, "BUILT": path}, format).values
        given = {*(overrides or ()), *(k for k in DEFAULTS if config.values[k] != DEFAULTS[k])}
        if changed := [f"{k}={values[k]}" for k in sorted(given) if config.values[k] != values[k]]:
            raise InputError(f"the BUILT hardware has {', '.join(changed)}: leave that as it is")
        return _BuiltConfig(config.name, values, format, built=built)

    def check(self, config: Config) -> None:
        Options.of(config)

    def admit(
        self,
        graph: Graph,
        config: Config,
        inputs: Sequence[Integers],
        random: bool = False,
        foreseen: Sequence[Integers] = (),
    ) -> tuple[Config, Sequence[Integers], list[str]]:
        config, notes = _widened(graph, config, [*foreseen, *([] if random else inputs[:1])])
        options = Options.of(config)
        lowest, highest = options.input_limits(graph.inputs[0].tensor, graph.format)
        if inputs[0].size and not lowest <= inputs[0].min() <= inputs[0].max() <= highest:
            clamped = inputs[0].clip(lowest, highest)
            outside = np.count_nonzero(clamped != inputs[0])
            low, high = options.input_range or IMAGE_RANGE
            inputs = [clamped, *inputs[1:]]
            notes.append(
                f"{outside:,} input values were clamped to the input range, {low:g} to {high:g}. "
                "For another range, build with --param INPUT_RANGE=LOW:HIGH."
            )
        with suppress(UnsupportedError):  # `refusals` gives the reasons
            notes += self._describe(graph, config)
        return config, inputs, notes

    def _describe(self, graph: Graph, config: Config) -> list[str]:
        sections = _plan(graph, config).pipeline.sections
        chosen = ", ".join(str(each.parallelism) for each in sections if each.block.multiplies)
        notes = [f"Windows x input maps x output maps at once: {chosen}."] * bool(chosen)
        if not (area := self.estimate(graph, config).area).fits:
            notes.append(
                f"By its estimate this hardware has too many {area.limiting_resource.upper()}s "
                f"for a {DEVICE}: lower --dsp, or {ELSEWHERE}."
            )
        return notes

    def runs(self, layer: Layer) -> bool:
        return runs(layer)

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
            area += memory(source.beat_bits, config["PICTURES"] * source.beats)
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
            Config(f"DSP={budget}", {**config.values, "DSP": budget, "BUILT": ""}, config.format)
            for budget in _SWEPT_BUDGETS
        ]

    def for_board(self, program: Compiled, inputs: Sequence[Integers]) -> Compiled:
        return program.with_pictures(inputs[0]) if program.pictures else program

    def board_files(self, program: Compiled, inputs: Sequence[Integers]) -> Mapping[str, bytes]:
        """The blueprint, and the ROM or, without one, as many samples as a ROM could hold."""
        most = max(MOST_ROWS // len(program.input.slots), 1)
        rom = program.tables[-1] if program.pictures else program.rom(inputs[0][:most])
        return {
            rom.file: rom.as_mem().encode(),
            f"{rom.name}.coe": rom.as_coe().encode(),
            blueprint.FILE: program.blueprint.as_json().encode(),
        }


def _widened(graph: Graph, config: Config, real: Sequence[Integers]) -> tuple[Config, list[str]]:
    """With an input range that covers these codes, unless one was declared."""
    options, tensor = Options.of(config), graph.inputs[0].tensor
    if options.input_range or not real:
        return config, []
    lowest, highest = options.input_limits(tensor, graph.format)
    low, high = min(int(codes.min()) for codes in real), max(int(codes.max()) for codes in real)
    if lowest <= low and high <= highest:
        return config, []
    if not config["CAMERA"] or low == high:  # a camera's black and white are the range's ends
        low, high = min(low, lowest), max(high, highest)
    text = f"{low * tensor.scale}:{high * tensor.scale}"
    note = f"The inputs pass 0 to 1, so the hardware is built for INPUT_RANGE={text}."
    return replace(config, values={**config.values, "INPUT_RANGE": text}), [note]


def _plan(graph: Graph, config: Config) -> Plan:
    """Remembered, because one run asks for its refusals, its estimate and its program."""
    config = replace(config, format=graph.format)
    if isinstance(config, _BuiltConfig):
        return replan(graph, config, config.built)
    return remembered(["stream plan", graph, config], lambda: plan(graph, config))


ENGINE = StreamEngine()
