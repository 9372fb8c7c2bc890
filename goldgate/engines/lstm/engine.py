"""The LSTM engine as the flows see it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import Graph, Integers, Layer, Tensor
from goldgate.targets.area import Area
from goldgate.targets.families import ECP5
from goldgate.tools.sources import Design

from ..bus import Bus
from ..engine import Config, Deployment, Engine, Estimate
from .compiler import compile_graph
from .driver import LstmDriver
from .firmware import firmware
from .lowering import runs
from .program import Pass, Program

_LIMITS = {"BANKS": (1, 4), "WEIGHT_DEPTH": (2, 4096)}
# What the engine has once, and what each bank adds.
_XILINX_LOGIC = Area(lut=6_900, ff=6_090, dsp=16), Area(lut=3_330, ff=1_030, dsp=64)
_ECP5_LOGIC = Area(lut=15_550, ff=8_760, dsp=18), Area(lut=4_370, ff=4_000, dsp=64)


class LstmEngine(Engine[Program]):
    name = "lstm"
    least_values = {"WEIGHT_DEPTH": _LIMITS["WEIGHT_DEPTH"][0]}  # noqa: RUF012
    configurations = {  # noqa: RUF012
        "default": {"BANKS": 3, "WEIGHT_DEPTH": 1536},
        "small": {"BANKS": 1, "WEIGHT_DEPTH": 512},
    }

    def check(self, config: Config) -> None:
        for name, (lowest, highest) in _LIMITS.items():
            if not lowest <= config[name] <= highest:
                raise InputError(f"{name} must be {lowest} to {highest}, not {config[name]}")

    def design(self, config: Config, program: Program | None = None) -> Design:
        return Design("gg_lstm_soc", dict(config.values))

    def runs(self, layer: Layer) -> bool:
        return runs(layer)

    def refusals(self, graph: Graph, config: Config) -> list[str]:
        try:
            self.compile(graph, config)
        except UnsupportedError as error:
            return error.reasons
        return []

    def compile(self, graph: Graph, config: Config, expose: Sequence[Tensor] = ()) -> Program:
        return compile_graph(graph, config["BANKS"], config["WEIGHT_DEPTH"], expose)

    def estimate(self, graph: Graph, config: Config) -> Estimate:
        return _estimate(self.compile(graph, config), config)

    def macs_per_cycle(self, config: Config, program: Program) -> int:
        return 64 * config["BANKS"]

    def driver(self, bus: Bus, program: Program) -> LstmDriver:
        return LstmDriver(bus, program)

    def deploy(
        self,
        config: Config,
        program: Program,
        results: Sequence[Tensor],
        samples: Sequence[Integers],
    ) -> Deployment[Program]:
        depth = max(program.weight_depth, config["WEIGHT_DEPTH"])  # a deeper RAM holds it too
        return Deployment(
            program=program,
            stored=program,
            parameters=config.values,
            required={"BANKS": program.banks, "WEIGHT_DEPTH": depth},
            estimate=_estimate(program, config),
            firmware=firmware(program, results),
        )


def _estimate(program: Program, config: Config) -> Estimate:
    latency = sum(job.cycles for job in program.passes)
    if len(program.images) > 1:  # each must be loaded again for every batch
        latency += sum(image.cycles for image in program.images)
    interval = sum(job.interval for job in program.passes)
    layers = _by_layer(program, lambda job: job.layer_cycles)
    # A pass stops at the last step that is read: for a backward direction, maybe its first.
    macs = _by_layer(program, lambda job: job.layer_macs)
    return Estimate(latency, layers, _area(config), interval, macs=macs)


def _by_layer(program: Program, by_stage: Callable[[Pass], Sequence[int]]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for job in program.passes:
        for layer, count in zip(job.layers, by_stage(job), strict=False):
            totals[layer] += count
    return totals


def _area(config: Config) -> Area:
    """A straight line through two sizes, as Yosys maps them for the device's family.

    `gg_banked_ram` rounds the weights' depth up to blocks of 512, in banks whose depths are powers
    of two. So Vivado has nothing more to round up.
    """
    banks, blocks_deep = config["BANKS"], -(-config["WEIGHT_DEPTH"] // 512)
    fixed, bank = _ECP5_LOGIC if config.device.family == ECP5 else _XILINX_LOGIC
    block_rams = -(-1024 * banks * blocks_deep // 72) + (7 * banks + 22) // 2 / 2
    return fixed + bank * banks + Area(bram36=block_rams)


ENGINE = LstmEngine()
