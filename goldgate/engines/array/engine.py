"""The array as the flows see it: configurations, limits, compiler, estimate and driver."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from goldgate.engines.bus import Bus
from goldgate.engines.engine import Config, Deployment, Engine, Estimate, Value
from goldgate.errors import InputError
from goldgate.golden.graph import (
    INT8,
    INT16,
    Format,
    Graph,
    Integers,
    Layer,
    Tensor,
    with_inner_layers,
)
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.matmul import MatMul
from goldgate.golden.ops.normalization import Normalize
from goldgate.golden.ops.pooling import AveragePool
from goldgate.golden.ops.scan import ScanLoop
from goldgate.golden.ops.softmax import Softmax
from goldgate.golden.partition import partition
from goldgate.golden.verifier import overflows
from goldgate.targets.devices import ECP5_25F, ECP5_45F, ECP5_85F, Device
from goldgate.targets.families import ECP5
from goldgate.tools.sources import Design

from .area import ecp5_lut_products, estimate_area
from .compiler import Compilation
from .driver import ArrayDriver
from .firmware import firmware
from .geometry import SMALLEST_RING, Geometry
from .isa.model import ArrayModel
from .lowering import ArrayLowering
from .program import Program
from .recurrence import LONGEST_SEQUENCE

MOST_WEIGHTS = 1 << 26
MOST_MACS = 1 << 35  # for one sample
LARGEST_TENSOR = 1 << 25  # elements
LARGEST_AVERAGE_BITS = 27  # of a window's sum, below which the reciprocal divides exactly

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


def _layer_refusals(layer: Layer, geometry: Geometry, format: Format) -> Iterator[str]:
    formats = {tensor.format for tensor in (*layer.inputs, layer.output)}
    if isinstance(layer, Gather):  # the load unit reads its indices
        formats = {layer.output.format}
    needs_wide_codes = INT16 in formats or isinstance(layer, Softmax | Normalize)
    allowed = {format, INT16, INT8 if geometry.mixed else format}
    if not ArrayLowering.handles(layer):
        yield (
            f"the array has no {layer.kind}; end the model before it, or choose another engine "
            "with --engine"
        )
    elif needs_wide_codes and geometry.code_bits == 8:
        yield (
            "int16 values, softmax and normalization need an array with MIXED=1, 8 ROWS or more "
            "and 32 COLS or fewer; use --config default"
        )
    elif isinstance(layer, MatMul) and not (geometry.matmul and layer.inputs[1].format == INT8):
        yield (
            "a product of two computed tensors needs an array with MATMUL=1, and int8 on its "
            "right; use --config default, with --format int8 or 16x8"
        )
    elif isinstance(layer, ScanLoop) and layer.steps > LONGEST_SEQUENCE:
        yield (
            f"it has {layer.steps:,} steps, and the array's limit is {LONGEST_SEQUENCE:,}; run the "
            "sequence in parts, with its state as an input and an output and --state"
        )
    elif others := formats - allowed:
        yield f"it has {others.pop().name} values, and the array runs every layer in {format.name}"
    for tensor in (*layer.inputs, layer.output):
        if tensor.size > LARGEST_TENSOR:
            yield (
                f"tensor {tensor.name} has {tensor.size:,} elements, and the array's limit is "
                f"{LARGEST_TENSOR:,}; use a smaller input"
            )
    if isinstance(layer, AveragePool):
        taps = layer.window.kernel[0] * layer.window.kernel[1]
        bits = geometry.data_bits * geometry.width(layer.source.format.bits)
        if taps > (most := 1 << (LARGEST_AVERAGE_BITS + 1 - bits)):
            yield f"it averages {taps:,} codes, and the limit is {most:,}; pool in two steps"
    rescale = getattr(layer, "rescale", None)
    if rescale is not None and rescale.shift.max() > 30:
        yield "its output scale is over 2^30 times finer than its sums'; quantize the model again"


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
        return ArrayLowering.handles(layer)

    def mixes_formats(self, config: Config) -> bool:
        return bool(geometry_of(config).mixed)

    def refusals(self, graph: Graph, config: Config) -> list[str]:
        geometry, computed = geometry_of(config), partition(graph).on_engine
        found = (
            f"{layer.name}: {reason}"
            for layer in computed
            for part in with_inner_layers([layer])
            for reason in _layer_refusals(part, geometry, graph.input_format)
        )
        reasons = list(dict.fromkeys(found))
        weights = sum(layer.weights.size for layer in computed if isinstance(layer, Conv))
        for count, most, what in (
            (weights, MOST_WEIGHTS, "weights"),
            (graph.macs, MOST_MACS, "MACs"),
        ):
            if count > most:
                reasons.append(
                    f"the model has {count:,} {what}, and the array's limit is {most:,}; "
                    "use a smaller model or input"
                )
        return reasons or overflows(computed, geometry.sum_bits)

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
