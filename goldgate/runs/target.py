"""A graph and its samples, with the engine and configuration that will run them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from goldgate.engines import registry
from goldgate.engines.engine import Config, Engine, Estimate, Hardware, Platform, Value, ValueRange
from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.fixed_point import quantize
from goldgate.golden.graph import INT8, INT16X8, Graph, Integers, Layer
from goldgate.golden.partition import partition
from goldgate.targets.devices import DEFAULT_DEVICE
from goldgate.targets.families import ECP5

from .estimates import Stored, estimate
from .features import refuse_left_out


@dataclass(frozen=True, eq=False)
class Target:
    """A graph, the codes of its samples, and an engine that accepts both."""

    graph: Graph
    codes: Sequence[Integers]
    engine: Engine[Any]
    config: Config
    notes: Sequence[str] = ()
    stored: Stored | None = None  # runs in place of what the engine would compile

    @classmethod
    def choose(
        cls,
        graph: Graph,
        codes: Sequence[Integers],
        engine: str | None = None,
        config: str | None = None,
        params: Mapping[str, Value] | None = None,
        real_inputs: Sequence[Integers] | None = None,
        platform: Platform = DEFAULT_DEVICE,
    ) -> Target:
        """With no engine named, the first that takes the graph and the options.

        `real_inputs` are arrays of codes that the first input is known to take, by default those
        in `codes`. Random samples are none, because they must not shape the hardware.
        """
        known = value_range(graph, codes[:1] if real_inputs is None else real_inputs)
        objections: list[InputError] = []
        refusals: dict[Engine[Any], list[str]] = {}
        for candidate in registry.engines(engine, platform):
            try:
                chosen = candidate.configure(config, params, graph.hardware_format, known, platform)
                reasons = candidate.refusals(graph, chosen)
            except InputError as objection:
                own = next(iter(candidate.configurations.values())).keys() >= set(params or ())
                objections.insert(0 if params and own else len(objections), objection)
                continue
            if not reasons:
                return cls.on(graph, codes, candidate, chosen)
            if chosen.device.family == ECP5:
                refuse_left_out(graph, candidate, chosen, reasons, params or {})
            refusals[candidate] = reasons
        raise UnsupportedError(_worth_telling(graph, refusals)) if refusals else objections[0]

    @classmethod
    def on(
        cls,
        graph: Graph,
        codes: Sequence[Integers],
        engine: Engine[Any],
        config: Config,
        stored: Stored | None = None,
    ) -> Target:
        """On hardware that is settled. Codes outside its input range are clamped, as it would."""
        codes, clamping = clamped(graph, config, codes)
        target = cls(graph, codes, engine, config, stored=stored)
        _check_memory(config, target.estimate.memory_bytes)
        return replace(target, notes=[*config.notes, *clamping, *target.estimate.notes])

    @cached_property
    def estimate(self) -> Estimate:
        """Cycles and area, with no simulator."""
        return estimate(self.engine, self.config, self.graph, self.stored)

    def fit(self) -> dict[str, Any]:
        """The report's entries on the estimated area, and whether the device holds it."""
        area, device = self.config.system_area(self.estimate.area), self.config.device
        return {
            "area": asdict(area),
            "fits": device.fits(area),
            "limiting_resource": device.limiting_resource(area),
        }

    def macs(self) -> dict[Layer, int]:
        """The multiplications by a weight that the hardware does for one sample."""
        done = self.estimate.macs
        return {x: min(x.macs, done.get(x.name, x.macs)) for x in self.graph.layers}

    def describe(self) -> dict[str, Any]:
        """The report's entries on the hardware, the format and the multiplications."""
        entries = describe_hardware(self.engine, self.config)
        return entries | {"format": format_name(self.graph), "macs": sum(self.macs().values())}

    def layer_rows(self, cycles: Mapping[str, int]) -> list[dict[str, Any]]:
        """The report's entry for each layer."""
        on_host = set(partition(self.graph).on_host)
        return [
            {
                "name": layer.name,
                "kind": layer.kind,
                "format": self.graph.format_of(layer).name,
                "where": "host" if layer in on_host else "rtl",
                "shape": layer.output.shape,
                "macs": macs,
                "cycles": cycles.get(layer.name, 0),
            }
            for layer, macs in self.macs().items()
        ]


def format_name(graph: Graph) -> str:
    """As --format takes it, or "mixed" if only some layers are wide."""
    if not graph.mixed:
        return graph.hardware_format.name
    narrow = any(graph.format_of(layer) == INT8 for layer in graph.layers)
    return "mixed" if narrow else INT16X8.name


def _check_memory(config: Config, needed: int) -> None:
    if config.sdram and needed > (capacity := config.sdram.capacity_bytes):
        raise InputError(
            f"this model needs {needed / 2**20:.1f} MiB of memory, and the {config.platform.name} "
            f"has {capacity >> 20} MiB: use a smaller model or input, or another --board"
        )


def _worth_telling(graph: Graph, refusals: Mapping[Engine[Any], list[str]]) -> list[str]:
    """The reasons of the engines with the fewest, and of any that has an operator they lack."""
    fewest = min(map(len, refusals.values()))
    nearest = [engine for engine, reasons in refusals.items() if len(reasons) == fewest]
    lacking = [x for x in graph.layers if not any(engine.runs(x) for engine in nearest)]
    told = [engine for engine in refusals if engine in nearest or any(map(engine.runs, lacking))]
    return [f"{engine.name} engine: {reason}" for engine in told for reason in refusals[engine]]


def value_range(graph: Graph, codes: Sequence[Integers]) -> ValueRange | None:
    """The lowest and highest real value among arrays of codes for the graph's first input."""
    tensor = graph.inputs[0].tensor
    extremes = [int(code) for each in codes if each.size for code in (each.min(), each.max())]
    values = [float(tensor.scale) * (code - int(tensor.zero_point)) for code in extremes]
    return (min(values), max(values)) if values else None


def clamped(
    graph: Graph, config: Config, codes: Sequence[Integers]
) -> tuple[Sequence[Integers], list[str]]:
    """The codes within the hardware's input range, and a note if any were outside it."""
    if config.input_range is None:
        return codes, []
    tensor, (low, high) = graph.inputs[0].tensor, config.input_range
    limits = quantize(config.input_range, tensor.scale, tensor.zero_point, tensor.format)
    inside = codes[0].clip(*limits)
    if not (outside := np.count_nonzero(inside != codes[0])):
        return codes, []
    note = (
        f"{outside:,} input values were clamped to the input range, {low:g} to {high:g}. "
        "For another range, build with --param INPUT_RANGE=LOW:HIGH."
    )
    return [inside, *codes[1:]], [note]


def describe_hardware(hardware: Hardware[Any], config: Config) -> dict[str, Any]:
    """The report's entries on an engine and its configuration."""
    named = hardware.named_values(config.name, config.device)
    return {
        "engine": hardware.name,
        "config": config.name,
        "parameters": dict(config.values),
        "changed_parameters": [key for key in named if config.values[key] != named[key]],
        "format": config.format.name,
        "device": config.device.name,
        **({"board": config.board.name} if config.board else {}),
    }
