"""The streaming CNN as the flows see it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import INT8, Format, Graph, Integers, Layer, Tensor
from goldgate.targets.devices import DEFAULT_DEVICE, Device, device_named
from goldgate.tools.digest import remembered
from goldgate.tools.sources import Design

from ..bus import Bus
from ..engine import THIS_BUNDLE, Config, Deployment, Engine, Estimate, Platform, Value, ValueRange
from . import blueprint
from .blueprint import Blueprint
from .compiler import CompiledStream, emit
from .driver import StreamDriver
from .firmware import firmware
from .lowering import ELSEWHERE, runs
from .options import DEFAULTS, StreamOptions, with_input_range
from .planning import MOST_ROWS, PipelinePlan, plan, reader_area, replan
from .program import StreamProgram

_SWEPT_BUDGETS = (8, 16, 32, 64, 128, 256, 512, 1024)


@dataclass(frozen=True)
class _BuiltConfig(Config):
    """It holds what BUILT names, so that nothing remembered outlives a change to that file."""

    built: Blueprint = field(kw_only=True)


class StreamEngine(Engine[CompiledStream]):
    """Hardware that is made for one network, with a stage for each layer."""

    name = "stream"
    configurations: Mapping[str, Mapping[str, Value]] = {
        "default": DEFAULTS,
        "double": {**DEFAULTS, "PIXELS": 2},
        "reader": {**DEFAULTS, "CAMERA": 1, "PICTURES": 10},
    }
    least_values: Mapping[str, int] = {"DSP": 1}

    def named_values(self, name: str, device: Device) -> Mapping[str, Value]:
        return {**self.configurations[name], "DSP": device.limits.dsp}

    def configure(
        self,
        name: str | None = None,
        overrides: Mapping[str, Value] | None = None,
        format: Format = INT8,
        known_inputs: ValueRange | None = None,
        platform: Platform = DEFAULT_DEVICE,
    ) -> Config:
        config = super().configure(name, overrides, format, None, platform)
        if path := config.values["BUILT"]:
            built = Blueprint.read(Path(str(path)))
            stored, platform = {**built.parameters, "BUILT": path}, _built_for(built, config)
            hardware = super().configure(None, stored, format, None, platform)
            values = hardware.values
            usual = self.named_values("default", config.device)
            given = {*(overrides or ()), *(k for k in usual if config.values[k] != usual[k])}
            changed = [f"{k}={values[k]}" for k in sorted(given) if config.values[k] != values[k]]
            if changed:
                raise InputError(
                    f"the BUILT hardware has {', '.join(changed)}: leave that as it is"
                )
            config = _BuiltConfig(
                config.name, values, format, hardware.device, board=hardware.board, built=built
            )
        return with_input_range(config, known_inputs)

    def check(self, config: Config) -> None:
        StreamOptions.of(config)

    def runs(self, layer: Layer) -> bool:
        return runs(layer)

    def refusals(self, graph: Graph, config: Config) -> list[str]:
        try:
            _plan(graph, config)
        except UnsupportedError as error:
            return error.reasons
        return []

    def compile(
        self, graph: Graph, config: Config, expose: Sequence[Tensor] = ()
    ) -> CompiledStream:
        return emit(_plan(graph, config))

    def design(self, config: Config, program: CompiledStream | None = None) -> Design:
        if program is None:
            raise InputError(
                "the streaming engine's hardware is made for one network: give a model"
            )
        return program.design

    def estimate(self, graph: Graph, config: Config) -> Estimate:
        return _estimate(_plan(graph, config))

    def macs_per_cycle(self, config: Config, program: CompiledStream) -> int:
        return sum(section.worker.multipliers for section in program.plan.pipeline.sections)

    def driver(self, bus: Bus, program: CompiledStream) -> StreamDriver:
        return StreamDriver(bus, program)

    def sweep(self, config: Config) -> list[Config]:
        """Other budgets of DSPs, up to all that the device has."""
        most = config.device.limits.dsp
        return [
            replace(
                self.configure(
                    None,
                    {**config.values, "DSP": budget, "BUILT": ""},
                    config.format,
                    None,
                    config.platform,
                ),
                name=f"DSP={budget}",
            )
            for budget in (*(each for each in _SWEPT_BUDGETS if each < most), most)
        ]

    def deploy(
        self,
        config: Config,
        program: CompiledStream,
        results: Sequence[Tensor],
        samples: Sequence[Integers],
    ) -> Deployment[CompiledStream]:
        """Adds the blueprint, and the ROM or, without one, as many samples as a ROM could hold."""
        files = {}
        if samples:
            if program.pictures:
                program = program.with_pictures(samples[0])
            most = max(MOST_ROWS // len(program.input.slots), 1)
            rom = program.tables[-1] if program.pictures else program.rom(samples[0][:most])
            files = {rom.file: rom.as_mem().encode(), f"{rom.name}.coe": rom.as_coe().encode()}
        return Deployment(
            program=program,
            stored=StreamProgram(
                **{each.name: getattr(program, each.name) for each in fields(StreamProgram)}
            ),
            # The bundle has its own copy of the blueprint that BUILT named.
            parameters={**config.values, "BUILT": THIS_BUNDLE if config.values["BUILT"] else ""},
            required={k: value for k, value in program.plan.config.values.items() if k != "BUILT"},
            estimate=_estimate(program.plan),
            firmware=firmware(program),
            built_in_samples=program.pictures,
            files=files | {blueprint.FILE: program.blueprint.as_json().encode()},
        )

    def restore(
        self, graph: Graph, config: Config, stored: StreamProgram, folder: Path
    ) -> CompiledStream:
        """The stages come from the blueprint, which holds only numbers, and from no planner."""
        values = {**config.values, "BUILT": str(folder)}
        built = self.configure(config.name, values, config.format, None, config.platform)
        stages = self.compile(graph, built)
        if _structure(stored) != _structure(stages):
            raise ValueError("its program is for other stages than those in its blueprint")
        return replace(stages, **vars(stored))


def _built_for(built: Blueprint, config: Config) -> Platform:
    """The stages differ between families. With no device named, the blueprint's applies."""
    device = device_named(built.device)
    if config.platform == DEFAULT_DEVICE:
        return device
    if device.family != config.device.family:
        raise InputError(
            f"the BUILT hardware is for the {device.name}, and not the {config.device.name}: "
            "leave out BUILT, and build again"
        )
    return config.platform


def _structure(program: StreamProgram) -> object:
    ports = [
        (port.tensor, port.shape, port.slots.shape) for port in (program.input, program.output)
    ]
    tables = [(table.bits, len(table.rows)) for table in program.tables]
    return program.signature, program.element_bytes, ports, tables


def _estimate(plan: PipelinePlan) -> Estimate:
    config, pipeline = plan.config, plan.pipeline
    area = reader_area(pipeline, config)
    notes = []
    if chosen := [str(each.parallelism) for each in pipeline.sections if each.block.multiplies]:
        notes.append(f"Windows x input maps x output maps at once: {', '.join(chosen)}.")
    if not config.device.fits(whole := config.system_area(area)):
        beyond = config["DSP"] > config.device.limits.dsp
        remedy = "lower --dsp" if beyond else "choose a larger --device"
        resource = config.device.cells.names[config.device.limiting_resource(whole)]
        notes.append(
            f"By its estimate this hardware has too many {resource}s for a {config.device.name}: "
            f"{remedy}, or {ELSEWHERE}."
        )
    if config["CAMERA"] and config.sdram:
        notes.append(f"The {config.platform.name} has no pins for a camera, so that port is idle.")
    cycles = {section.block.name: section.worker.period for section in pipeline.sections}
    blocks = (section.block for section in pipeline.sections)
    macs = {block.name: block.weights.size * block.size[0] * block.size[1] for block in blocks}
    return Estimate(pipeline.latency, cycles, area, pipeline.interval, notes, macs)


def _plan(graph: Graph, config: Config) -> PipelinePlan:
    """Remembered, because one run asks for its refusals, its estimate and its program."""
    config = replace(config, format=graph.input_format)
    if isinstance(config, _BuiltConfig):
        return replan(graph, config, config.built)
    return remembered(["stream plan", graph, config], lambda: plan(graph, config))


ENGINE = StreamEngine()
