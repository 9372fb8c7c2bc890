"""The array as the flows see it: configurations, limits, compiler, estimate and driver."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from goldgate.engines.bus import Bus
from goldgate.engines.engine import Config, Deployment, Engine, Estimate, Value
from goldgate.errors import InputError
from goldgate.golden.graph import (
    INT8,
    Format,
    Graph,
    Integers,
    Layer,
    Tensor,
)
from goldgate.targets.devices import ECP5_25F, ECP5_45F, ECP5_85F, Device
from goldgate.targets.families import ECP5
from goldgate.tools.sources import Design

from .area import ecp5_lut_products, estimate_area
from .compiler import Compilation
from .driver import ArrayDriver
from .firmware import firmware
from .geometry import SMALLEST_RING, Geometry
from .isa.model import ArrayModel
from .limits import refusals
from .lowering import runs
from .program import Program

_DEFAULT = {
    "ROWS": 16,
    "COLS": 16,
    "PIXELS": 1,
    "MIXED": 1,
    "MATMUL": 1,
    "RESIDENT": 1,
    "QUADS": 1,
    "LOAD_PORTS": 2,
    "TWIN_DSPS": 28,
    "PIPELINED": 0,
    "ACTIVATION_DEPTH": 1 << 18,
    "SUM_DEPTH": 512,
    "PROGRAM_DEPTH": 4096,
    "RING_DIVISOR": 2,
    "MAX_BURST": 16,
}
_SWEPT_SIZES = ((4, 4), (8, 4), (8, 8), (16, 8), (16, 16), (32, 16), (32, 32), (64, 32))
_FEATURES = ("MIXED", "MATMUL", "RESIDENT")
_LEANEST = dict.fromkeys(_FEATURES, 0) | {"QUADS": 0, "LOAD_PORTS": 1}
_PLAIN = _DEFAULT | _LEANEST
_POWERS_OF_TWO = {
    "ROWS": (4, 64),
    "COLS": (4, 64),
    "PIXELS": (1, 2),
    "LOAD_PORTS": (1, 2),
    "ACTIVATION_DEPTH": (1 << 10, 1 << 19),
    "SUM_DEPTH": (16, 4096),
    "PROGRAM_DEPTH": (64, 1 << 16),
    "RING_DIVISOR": (2, 64),
    "MAX_BURST": (2, 16),
}
# An ECP5 has slower logic and fewer multipliers, and its boards have slower memory.
_ON_ECP5 = {"TWIN_DSPS": 0, "PIPELINED": 1, "RING_DIVISOR": 16, "LOAD_PORTS": 1}
_ECP5_ARRAYS = {
    ECP5_85F: ("ecp5-85f", {"RESIDENT": 1, "ACTIVATION_DEPTH": 1 << 17}),
    ECP5_45F: (
        "ecp5-45f",
        {"ROWS": 8, "COLS": 8, "ACTIVATION_DEPTH": 1 << 16, "PROGRAM_DEPTH": 2048},
    ),
    ECP5_25F: (
        "ecp5-25f",
        {"ROWS": 8, "COLS": 4, "ACTIVATION_DEPTH": 1 << 15, "PROGRAM_DEPTH": 512},
    ),
}

# A run compiles the graph that it has just estimated, and need not schedule it again.
_last_estimated: dict[object, Compilation] = {}


def geometry_of(config: Config) -> Geometry:
    can_mix = config.format == INT8 and config["ROWS"] >= 8 and config["COLS"] <= 32
    halvings = min(config["RING_DIVISOR"], config["PROGRAM_DEPTH"] // SMALLEST_RING) // 2
    has_line = config.format == INT8 and config["RESIDENT"] and config["ROWS"] >= 16
    fits_quads = has_line and (config["COLS"], config["PIXELS"], config["PIPELINED"]) == (16, 1, 0)
    return Geometry(
        rows=config["ROWS"],
        cols=config["COLS"],
        data_bits=8 if config.format == INT8 else 16,
        pixels=config["PIXELS"],
        activation_depth=config["ACTIVATION_DEPTH"],
        sum_depth=config["SUM_DEPTH"],
        program_depth=config["PROGRAM_DEPTH"],
        mixed=config["MIXED"] if can_mix else 0,
        matmul=config["MATMUL"] if config.format == INT8 else 0,
        resident=config["RESIDENT"],
        pipelined=config["PIPELINED"],
        ring_halvings=halvings.bit_length() - 1,
        quads=config["QUADS"] if fits_quads else 0,
        load_ports=config["LOAD_PORTS"] if config["RESIDENT"] else 1,
    )


def _multipliers(config: Config) -> dict[str, int]:
    """The RTL's parameters that follow from the width and the number of the device's DSPs."""
    geometry, device = geometry_of(config), config.device
    if device.family != ECP5 or geometry.data_bits != 8:
        return {}
    in_luts = ecp5_lut_products(geometry, config["TWIN_DSPS"], device)
    return {"PRODUCTS_PER_DSP": 1, "LUT_PRODUCTS": in_luts}


class ArrayEngine(Engine[Program]):
    name = "array"
    instruction_model = ArrayModel()
    # Smaller memories save next to nothing, and their long programs are slow to estimate.
    least_values = _LEANEST | {
        "ACTIVATION_DEPTH": 1 << 13,
        "PROGRAM_DEPTH": 64,
        "SUM_DEPTH": 64,
    }
    configurations = {  # noqa: RUF012
        "default": _DEFAULT,
        "large": _PLAIN | {"PIXELS": 2, "RESIDENT": 1, "ACTIVATION_DEPTH": 1 << 17},
        "int16": _PLAIN | {"COLS": 8, "ACTIVATION_DEPTH": 1 << 17},
        "small": _PLAIN
        | {"ROWS": 8, "COLS": 8, "ACTIVATION_DEPTH": 1 << 16, "PROGRAM_DEPTH": 1024},
        **{name: _PLAIN | _ON_ECP5 | sizes for name, sizes in _ECP5_ARRAYS.values()},
    }

    def default_configuration(self, format: Format, device: Device) -> str:
        if device in _ECP5_ARRAYS and format == INT8:
            return _ECP5_ARRAYS[device][0]
        return "default" if format == INT8 else "int16"

    def named_values(self, name: str, device: Device) -> Mapping[str, Value]:
        return {**self.configurations[name], **(_ON_ECP5 if device.family == ECP5 else {})}

    def check(self, config: Config) -> None:
        for name, (lowest, highest) in _POWERS_OF_TWO.items():
            value = config[name]
            if not lowest <= value <= highest or value & (value - 1):
                raise InputError(
                    f"{name} must be a power of two from {lowest} to {highest}, not {value}"
                )
        for name in (*_FEATURES, "QUADS", "PIPELINED"):
            if config[name] not in (0, 1):
                raise InputError(f"{name} must be 0 or 1, not {config[name]}")
        if not 0 <= config["TWIN_DSPS"] <= 4096:
            raise InputError(f"TWIN_DSPS must be 0 to 4096, not {config['TWIN_DSPS']}")
        if config.format.bits > 16:
            raise InputError(
                f"the array takes formats of up to 16 bits, and {config.format.name} has "
                f"{config.format.bits}; use --engine stream"
            )

    def design(self, config: Config, program: Program | None = None) -> Design:
        derived = {"DATA_W": geometry_of(config).data_bits, **_multipliers(config)}
        return Design("gg_array_soc", {**config.values, **derived})

    def runs(self, layer: Layer) -> bool:
        return runs(layer)

    def mixes_formats(self, config: Config) -> bool:
        return bool(geometry_of(config).mixed)

    def refusals(self, graph: Graph, config: Config) -> list[str]:
        return refusals(graph, geometry_of(config))

    def compile(self, graph: Graph, config: Config, expose: Sequence[Tensor] = ()) -> Program:
        geometry = geometry_of(config)
        compiled = None if expose else _last_estimated.pop((graph, geometry, config.sdram), None)
        return (compiled or Compilation(graph, geometry, expose, config.sdram)).program()

    def estimate(self, graph: Graph, config: Config) -> Estimate:
        geometry = geometry_of(config)
        _last_estimated.clear()
        compiled = Compilation(graph, geometry, sdram=config.sdram)
        _last_estimated[graph, geometry, config.sdram] = compiled
        timing = compiled.timing()
        area = estimate_area(geometry, config["TWIN_DSPS"], config.device)
        macs = {layer.name: layer.macs for layer in compiled.graph.layers}
        return Estimate(
            timing.latency, timing.layers, area, macs=macs, memory_bytes=compiled.memory_bytes
        )

    def macs_per_cycle(self, config: Config, program: Program) -> int:
        return config["ROWS"] * config["COLS"] * config["PIXELS"]

    def driver(self, bus: Bus, program: Program) -> ArrayDriver:
        return ArrayDriver(bus, program)

    def deploy(
        self,
        config: Config,
        program: Program,
        results: Sequence[Tensor],
        samples: Sequence[Integers],
    ) -> Deployment[Program]:
        geometry = program.geometry
        required = {
            "ROWS": geometry.rows,
            "COLS": geometry.cols,
            "PIXELS": geometry.pixels,
            **{name: config[name] for name in _FEATURES},
            "ACTIVATION_DEPTH": geometry.activation_depth,
            "SUM_DEPTH": geometry.sum_depth,
            "PROGRAM_DEPTH": geometry.program_depth,
            "RING_DIVISOR": config["RING_DIVISOR"],
            "PIPELINED": geometry.pipelined,
            **({"QUADS": 1} if geometry.quads else {}),
        }
        area = estimate_area(geometry_of(config), config["TWIN_DSPS"], config.device)
        used = len(program.code) + program.work_bytes + program.input_bytes + program.output_bytes
        return Deployment(
            program=program,
            stored=program,
            parameters=config.values,
            required=required,
            estimate=Estimate(program.cycles, {}, area, program.cycles, memory_bytes=used),
            firmware=firmware(program, results),
        )

    def restore(self, graph: Graph, config: Config, stored: Program, folder: Path) -> Program:
        if not all(0 <= at <= stored.work_bytes - len(data) for at, data in stored.constants):
            raise ValueError("a constant is outside its program's memory")
        return stored

    def sweep(self, config: Config) -> list[Config]:
        """The named builds for the format, then other sizes of this one."""
        named = ["small", "default", "large"] if config.format == INT8 else ["int16"]
        if config.device.family == ECP5:
            named = [self.default_configuration(config.format, config.device)]
        configs = [
            self.configure(name, None, config.format, None, config.platform) for name in named
        ]
        sizes = {(each["ROWS"], each["COLS"]) for each in configs}
        configs += [
            replace(
                config, name=f"{rows}x{cols}", values={**config.values, "ROWS": rows, "COLS": cols}
            )
            for rows, cols in _SWEPT_SIZES
            if (rows, cols) not in sizes
        ]
        return sorted(configs, key=lambda each: each["ROWS"] * each["COLS"] * each["PIXELS"])


ENGINE = ArrayEngine()
