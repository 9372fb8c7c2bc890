"""Decides a network's hardware, or fits other weights to hardware that is already decided."""

from __future__ import annotations

from dataclasses import dataclass

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import Graph, Pair
from goldgate.targets.area import Area
from goldgate.targets.boards import ECP5_STREAM_MOVER_AREA
from goldgate.targets.devices import Device

from ..engine import Config
from .balance import Balancer, assemble
from .blocks import Block, LoweredNetwork
from .blueprint import Blueprint, outline
from .fabric import FABRICS
from .layout import BeatLayout
from .lowering import ELSEWHERE, lower
from .options import StreamOptions
from .pipeline import Pipeline
from .pruning import Kept, prune
from .sections import Parallelism
from .widths import input_bits, prove

MOST_ROWS = 65_536
_MOST_BLOCKS = 256
_RETREAT = 0.75  # of its DSPs, for the next try after a pipeline that does not fit


@dataclass(frozen=True, eq=False)
class PipelinePlan:
    """Every decision about one network's hardware. `limits` are those of the input's codes."""

    config: Config
    chain: LoweredNetwork  # before pruning
    kept: Kept
    limits: Pair
    pipeline: Pipeline
    built: Blueprint | None = None  # the hardware, if it was decided for other weights


def plan(graph: Graph, config: Config) -> PipelinePlan:
    """Raises `UnsupportedError`."""
    options, chain, fabric = StreamOptions.of(config), lower(graph), FABRICS[config.device.family]
    blocks, kept = prune(chain.blocks)
    limits = options.input_limits(chain.input, graph.input_format)
    widths = prove(blocks, limits, graph.input_format, config["SPARE_BITS"], fabric.dsp_adders)
    source = _source(blocks[0], config, input_bits(blocks[0], limits))
    sizes = {
        block.name: block.weights.size * each.weight // 8
        for block, each in zip(blocks, widths, strict=True)
        if block.multiplies
    }
    if reasons := _too_large(sizes, len(blocks), config.device) + _unfit_sources(source, config):
        raise UnsupportedError(reasons)
    pipeline = _fitted(
        Balancer(fabric, blocks, widths, source, config["DSP"], _fixed(blocks, options)), config
    )
    if reasons := _too_deep(pipeline):
        raise UnsupportedError(reasons)
    return PipelinePlan(config, chain, kept, limits, pipeline)


def replan(graph: Graph, config: Config, built: Blueprint) -> PipelinePlan:
    """Built hardware with another graph's numbers. Raises `UnsupportedError` unless they suit."""
    chain = lower(graph)
    if graph.input_format.name != built.format:
        raise UnsupportedError([f"the hardware was built for --format {built.format}"])
    if outline(chain.blocks) != built.outline:
        raise UnsupportedError(["its layers or shapes are not those built; build again"])
    blocks, _ = prune(chain.blocks, built.kept)
    limits = StreamOptions.of(config).input_limits(chain.input, graph.input_format)
    reasons = [
        f"{block.name}: {shortfall}; build again, with more SPARE_BITS"
        for block, widths, needed in zip(
            blocks, built.widths, prove(blocks, limits, graph.input_format), strict=True
        )
        for shortfall in widths.shortfalls(needed)
    ]
    if input_bits(blocks[0], limits) > built.input_bits:
        reasons.append("its input needs more bits than were built; build again")
    if reasons:
        raise UnsupportedError(reasons)
    source = _source(blocks[0], config, built.input_bits)
    pipeline = assemble(
        FABRICS[config.device.family], blocks, built.widths, source, built.parallelism
    )
    return PipelinePlan(config, chain, built.kept, limits, pipeline, built)


def reader_area(pipeline: Pipeline, config: Config) -> Area:
    """Of the whole reader, with its camera port, its ROM and what feeds it on an ECP5 board."""
    area, source = pipeline.area, pipeline.source
    if config["CAMERA"]:
        area += pipeline.fabric.camera
    if config["PICTURES"]:
        area += pipeline.fabric.memory(source.beat_bits, config["PICTURES"] * source.beats)
    return area + ECP5_STREAM_MOVER_AREA if config.sdram else area


def _fitted(balancer: Balancer, config: Config) -> Pipeline:
    """The best pipeline within the budget, or one with fewer DSPs if only that fits the device.

    A budget beyond the device asks for hardware that need not fit.
    """
    device, budget, least = config.device, config["DSP"], balancer.slowest.bare_area.dsp
    if least > budget:
        more = "raise --dsp" if least <= device.limits.dsp else "choose a larger --device"
        remedy = "lower PARALLELISM" if balancer.fixed else ELSEWHERE
        raise UnsupportedError(
            [f"the stages need at least {least} DSPs and may use {budget}: {more}, or {remedy}"]
        )
    pipeline = fastest = balancer.best(budget)
    while budget <= device.limits.dsp and not device.fits(
        config.system_area(reader_area(pipeline, config))
    ):
        if pipeline.bare_area.dsp <= least:
            return fastest
        pipeline = balancer.best(max(int(pipeline.bare_area.dsp * _RETREAT), least))
    return pipeline


def _source(first: Block, config: Config, bits: int) -> BeatLayout:
    height, width, channels = first.source
    return BeatLayout(height, width, channels, config["PIXELS"], channels, bits)


def _fixed(blocks: tuple[Block, ...], options: StreamOptions) -> dict[int, Parallelism]:
    weighted = [index for index, block in enumerate(blocks) if block.multiplies]
    if any(options.parallelism[len(weighted) :]):
        raise InputError(
            f"PARALLELISM has more entries than the {len(weighted)} layers with weights"
        )
    fixed = {i: each for i, each in zip(weighted, options.parallelism, strict=False) if each}
    for index, each in fixed.items():
        block = blocks[index]
        if block.kind == "depthwise" and each.inputs > 1:
            raise InputError(f"{block.name} is depthwise: in PARALLELISM it has 1 input map")
        if block.kind == "dense" and each.windows > 1:
            raise InputError(f"{block.name} is linear: in PARALLELISM it has 1 window")
    return fixed


def _too_large(sizes: dict[str, int], blocks: int, device: Device) -> list[str]:
    reasons = []
    if sum(sizes.values()) > device.block_ram_bytes:
        name = max(sizes, key=sizes.__getitem__)
        reasons.append(
            f"{name}: it has {sizes[name] // 1024:,} of {sum(sizes.values()) // 1024:,} KiB of "
            f"weights, and a {device.name} holds {device.block_ram_bytes // 1024} KiB; {ELSEWHERE}"
        )
    if blocks > _MOST_BLOCKS:
        reasons.append(
            f"it has {blocks} layers, and a pipeline at most {_MOST_BLOCKS}; {ELSEWHERE}"
        )
    return reasons


def _unfit_sources(source: BeatLayout, config: Config) -> list[str]:
    reasons = []
    if config["PICTURES"] * source.beats > MOST_ROWS:
        reasons.append(f"the ROM holds at most {MOST_ROWS // source.beats} PICTURES of this size")
    sensor = config["CAMERA_HEIGHT"], config["CAMERA_WIDTH"]
    fits = source.height <= sensor[0] and source.width <= sensor[1] and source.channels == 1
    if config["CAMERA"] and not fits:
        reasons.append(f"the camera gives grey pictures of at most {sensor[0]} x {sensor[1]}")
    return reasons


def _too_deep(pipeline: Pipeline) -> list[str]:
    return [
        f"{section.block.name}: its table would have {stage.rows:,} rows of at most "
        f"{MOST_ROWS:,}: raise --dsp, or {ELSEWHERE}"
        for section in pipeline.sections
        for stage in section.stages
        if stage.rows > MOST_ROWS
    ]
