"""One function for each module of `rtl/stream/`: its parameters, area and schedule."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from goldgate.golden.graph import Wide
from goldgate.golden.windows import Window
from goldgate.targets.area import Area

from . import tables, timing
from .blocks import POINT, Block
from .fabric import LUT_RAM_ROWS, StreamFabric
from .layout import BeatLayout, Scan, ceil_div, levels
from .program import MemoryTable
from .widths import Widths

TableMaker = Callable[[str], MemoryTable]  # made on demand, under the name given
_LONGEST_PACKED_CHAIN = 4
_LONGEST_FLIP_FLOP_DELAY = 4  # a longer one is smaller in LUT RAM
_CHOICES_IN_A_BANK = 8  # of `gg_stream_conv`, each bank with a register


@dataclass(frozen=True)
class PipelineStage:
    """One instance of a module in the generated top."""

    module: str  # without "gg_stream_"
    parameters: Mapping[str, int]
    beat_bits: int  # of its output
    period: int  # cycles that it needs for a frame
    area: Area
    schedule: timing.Schedule
    latency: int  # from the input beat that completes an output beat
    stalls: bool = False  # whether it needs a queue before it, even if its output is free
    table: TableMaker | None = None  # inside the module
    rows: int = 0  # of that table
    port: tuple[str, TableMaker | int] | None = None  # an input that holds a constant
    multipliers: int = 0


def fifo(fabric: StreamFabric, bits: int, depth: int) -> PipelineStage:
    """A queue of `depth` beats."""
    latency, parameters = 1 + (depth > LUT_RAM_ROWS), {"WIDTH": bits, "DEPTH": depth}
    area = replace(fabric.memory(bits, depth), ff=0) + Area(lut=6 * levels(depth), ff=20)
    return PipelineStage("fifo", parameters, bits, 0, area, timing.delay(latency), latency)


def buffer(fabric: StreamFabric, bits: int, depth: int, margin: int) -> PipelineStage:
    """A queue that closes the gate before it when only `margin` of its words are free."""
    latency = 4 if depth > LUT_RAM_ROWS else 2
    parameters = {"WIDTH": bits, "DEPTH": depth, "MARGIN": margin}
    area = fifo(fabric, bits, depth).area + Area(lut=30 + bits, ff=2 * bits)
    return PipelineStage("buffer", parameters, bits, 0, area, timing.delay(latency), latency)


def gate(bits: int) -> PipelineStage:
    """Stops the beats while the next buffer is nearly full."""
    return PipelineStage("gate", {"WIDTH": bits}, bits, 0, Area(lut=2, ff=1), timing.delay(0), 0)


def gather(source: BeatLayout) -> tuple[PipelineStage, BeatLayout]:
    """Joins the groups of a pixel's channels into one beat."""
    out = replace(source, lanes=source.channels)
    parameters = {
        "PIECE_W": source.lanes * source.bits,
        "PIXELS": source.pixels,
        "PIXEL_W": source.channels * source.bits,
    }
    schedule = timing.reduce(lambda beats: np.arange(source.groups - 1, beats, source.groups))
    area = Area(lut=10, ff=out.beat_bits)
    return PipelineStage("gather", parameters, out.beat_bits, source.beats, area, schedule, 1), out


def append(source: BeatLayout, codes: tuple[int, ...]) -> tuple[PipelineStage, BeatLayout]:
    """Adds channels that hold the constant `codes`."""
    channels, bits = source.channels + len(codes), len(codes) * source.bits
    out = replace(source, channels=channels, lanes=channels)
    parameters = {"PIXELS": out.pixels, "PIXEL_W": source.lanes * out.bits, "CONSTANTS_W": bits}
    port = ("constants", partial(tables.constants, codes, source.bits))
    stage = PipelineStage(
        "append", parameters, out.beat_bits, 0, Area(ff=bits), timing.delay(0), 0, port=port
    )
    return stage, out


def split(
    fabric: StreamFabric, source: BeatLayout, out: BeatLayout
) -> tuple[PipelineStage, BeatLayout]:
    """To fewer lanes, or from whole pixels to fewer of them."""
    fields, record = (out.pixels, out.groups) if out.lanes < source.lanes else (1, out.columns)
    pieces = source.values // out.values
    parameters = {
        "PIECE_W": out.beat_bits // fields,
        "PIXELS": fields,
        "PIECES": pieces,
        "RECORD": record,
    }
    area = Area(lut=20 + fabric.multiplexer(out.beat_bits, pieces), ff=12)
    schedule = timing.expand(pieces, record, 0)
    return PipelineStage(
        "split", parameters, out.beat_bits, out.beats, area, schedule, 0, stalls=True
    ), out


def window(
    fabric: StreamFabric,
    source: BeatLayout,
    shape: Window,
    out: BeatLayout,
    fill: TableMaker | int,
    hold: int = 1,
) -> PipelineStage:
    """A line buffer that gives each window for `hold` cycles, with `fill` in the padding."""
    scan = Scan(source, shape, out)
    parameters = {
        "DATA_W": source.bits,
        "LANES": source.lanes,
        "GROUPS": source.groups,
        "IN_PIXELS": source.pixels,
        "HEIGHT": source.height,
        "WIDTH": source.width,
        "WINDOWS": out.pixels,
        "OUT_HEIGHT": out.height,
        "OUT_WIDTH": out.width,
        "PAD_TOP": shape.padding[0],
        "PAD_LEFT": shape.padding[2],
        **fabric.registered,
    }
    for name in ("kernel", "stride", "dilation"):
        parameters[f"{name.upper()}_H"], parameters[f"{name.upper()}_W"] = getattr(shape, name)
    rows, columns = shape.kernel
    bits = out.pixels * rows * columns * source.lanes * source.bits
    column = rows * source.beat_bits
    area = Area(lut=45 + bits * callable(fill), ff=30 + bits)
    if fabric.shift_register_luts:
        area += Area(lut=column * (source.groups > 2), ff=column) * scan.ages
    elif source.groups > _LONGEST_FLIP_FLOP_DELAY:
        parameters["RAM_HISTORY"] = 1
        area += (fabric.memory(column, source.groups - 1) + Area(lut=12, ff=10)) * (scan.ages - 1)
    else:
        area += Area(ff=column * source.groups * (scan.ages - 1))
    line = shape.dilation[0] * scan.steps // source.height
    area += fabric.memory((rows - 1) * source.beat_bits, max(line - fabric.slow_routing, 1))
    # Windows in the bottom padding complete with no input, which only a gate after them can stop.
    flushes = scan.last >= scan.positions and (source.groups > 1 or fabric.slow_routing)
    stalls = hold > 1 or scan.steps > source.beats or flushes
    schedule = timing.window(scan, hold)
    port = ("fill", fill)
    return PipelineStage(
        "window", parameters, bits, scan.period(hold), area, schedule, 2, stalls, port=port
    )


def conv(
    fabric: StreamFabric,
    block: Block,
    widths: Widths,
    source: BeatLayout,
    in_maps: int,
    out: BeatLayout,
    serial: bool,
) -> PipelineStage:
    """`out` has the parallelism in windows and output maps. A linear layer reads any layout."""
    if serial:  # a window has the same bits as one pixel with a channel for each of its values
        block = replace(block, window=POINT, weights=block.weights.reshape(block.filters, 1, 1, -1))
        source = replace(source, channels=block.weights.shape[3])
    dense, depthwise = block.kind == "dense", block.kind == "depthwise"
    rows, columns = (1, 1) if dense else block.window.kernel
    channels = source.values if dense else source.channels
    in_groups = 1 if depthwise else ceil_div(channels, in_maps)
    packing = 2 if widths.packs and out.lanes % 2 == 0 else 1
    terms = in_maps * rows * columns
    dsps = fabric.multipliers(source.bits, widths.weight)
    chain = _chain_length(terms, columns, packing) if fabric.dsp_adders else 0
    leaves = ceil_div(terms, chain) if chain else terms * dsps  # of the adder tree
    positions = source.beats if dense else 1
    parameters = {
        "DATA_W": source.bits,
        "WEIGHT_W": widths.weight,
        "SUM_W": widths.sum,
        "TAPS": rows * columns,
        "CHANNELS": channels,
        "FILTERS": block.filters,
        "DEPTHWISE": block.filters // channels if depthwise else 0,
        "POSITIONS": positions,
        "WINDOWS": out.pixels,
        "IN_MAPS": in_maps,
        "OUT_MAPS": out.lanes,
        "CHAIN": chain,
        "PACKING": packing,
        **({} if chain else {"MULTIPLIER_W": min(fabric.multiplier_bits)}),
        **fabric.registered,
    }
    fold, multipliers = in_groups * out.groups, out.values * terms
    operand_bits = out.pixels * rows * columns * (out.lanes if depthwise else in_maps) * source.bits
    row_bits, fetch = out.lanes * terms * widths.weight, fabric.fetch_cycles(positions * fold)
    choices = out.groups if depthwise else in_groups
    if chain:
        adder_bits = out.values * (leaves - 1) * widths.sum
        delay_bits = operand_bits + row_bits * (chain - 1) // 2
    else:  # half of the adders take two products, and a quarter one bit more
        adder_bits = out.values * (leaves - 1) * min(source.bits + widths.weight + 2, widths.sum)
        delay_bits = operand_bits * (fetch + (choices - 1) // _CHOICES_IN_A_BANK)
    area = fabric.memory(row_bits, positions * fold) + Area(
        lut=20 + adder_bits + fabric.multiplexer(operand_bits, choices),
        ff=adder_bits + delay_bits,
        dsp=multipliers // packing * dsps,
    )
    latency = fetch + chain + 2 + levels(leaves)
    return PipelineStage(
        "conv",
        parameters,
        out.beat_bits,
        positions * in_groups * out.beats,
        area,
        timing.expand(fold, fold, latency),
        latency,
        stalls=fold > 1,
        table=partial(tables.weights, block, widths, source, in_maps, out.lanes, packing),
        rows=positions * fold,
        multipliers=multipliers,
    )


def _chain_length(terms: int, columns: int, packing: int) -> int:
    """A kernel row if there is one, or else equal parts of the terms."""
    if columns > 1 and (packing == 1 or columns <= _LONGEST_PACKED_CHAIN):
        return columns
    return ceil_div(terms, ceil_div(terms, _LONGEST_PACKED_CHAIN))


def accumulator(
    fabric: StreamFabric,
    bits: int,
    out: BeatLayout,
    positions: int,
    parts: int,
    maximum: bool = False,
) -> PipelineStage:
    """The sum, or the maximum, over `parts` beats in a row and over `positions` pixels."""
    parameters = {
        "VALUE_W": bits,
        "RESULT_W": out.bits,
        "LANES": out.values,
        "POSITIONS": positions,
        "GROUPS": out.groups,
        "PARTS": parts,
        "MAXIMUM": int(maximum),
        **fabric.registered,
    }
    area = Area(lut=20 + out.beat_bits * 3 // 2, ff=20 + out.beat_bits)
    if positions > 1 and out.groups > 1:
        if fabric.slow_routing:
            area += fabric.memory(out.beat_bits, max(out.groups - 2, 1))
        else:
            area += Area(lut=4 * ceil_div(out.beat_bits, 6) * ceil_div(out.groups, 32))
    schedule = timing.reduce(lambda beats: np.arange(parts - 1, beats, parts)[-out.beats :])
    period = positions * parts * out.beats
    return PipelineStage("accumulator", parameters, out.beat_bits, period, area, schedule, 1)


def pool(bits: int, taps: int, out: BeatLayout, maximum: bool) -> PipelineStage:
    """The sum, or the maximum, of each window's taps."""
    parameters = {
        "VALUE_W": bits,
        "RESULT_W": out.bits,
        "WINDOWS": out.pixels,
        "TAPS": taps,
        "LANES": out.lanes,
        "MAXIMUM": int(maximum),
    }
    nodes = (taps - 1) * out.beat_bits
    area = Area(lut=nodes * (2 if maximum else 1), ff=nodes)
    return PipelineStage(
        "pool", parameters, out.beat_bits, out.beats, area, timing.delay(levels(taps)), levels(taps)
    )


def requantize(
    fabric: StreamFabric, block: Block, widths: Widths, source: BeatLayout
) -> tuple[PipelineStage, BeatLayout]:
    """Bias, rescale and clamp, from sums to codes."""
    out, scaled = replace(source, bits=widths.code), widths.shift is None
    rows = source.groups if block.uniform else source.beats
    parameters = {
        "SUM_W": source.bits,
        "VALUE_W": widths.value,
        "CODE_W": widths.code,
        "LANES": source.values,
        "ROWS": rows,
        "SCALED": int(scaled),
        "DOUBLE_ROUNDING": int(block.rounding == "double"),
        "SHIFT": widths.shift or 0,
        **fabric.registered,
    }
    lane = Area(lut=widths.value + 4 * widths.code, ff=3 * widths.value)
    if scaled:
        lane += fabric.rescaler + Area(dsp=fabric.rescale_multipliers(widths.value))
    area = sum([lane] * source.values, Area(lut=10, ff=3 * widths.code))
    area += fabric.memory(source.values * sum(tables.entry_widths(widths)), rows)
    latency = fabric.fetch_cycles(rows) + (11 if scaled else 3)
    stage = PipelineStage(
        "requantize",
        parameters,
        out.beat_bits,
        source.beats,
        area,
        timing.delay(latency),
        latency,
        table=partial(tables.rescales, block, widths, source, rows),
        rows=rows,
        port=("limits", partial(tables.limits, block, widths)),
    )
    return stage, out


def lookup(fabric: StreamFabric, table: Wide, layout: BeatLayout) -> PipelineStage:
    """An activation table: one for all channels, or one for each."""
    channels = layout.groups * layout.lanes if len(table) > 1 else 1
    parameters = {
        "CODE_W": layout.bits,
        "PIXELS": layout.pixels,
        "LANES": layout.lanes,
        "GROUPS": layout.groups,
        "BY_CHANNEL": int(len(table) > 1),
        **fabric.registered,
    }
    rows = channels << layout.bits
    latency = fabric.fetch_cycles(rows)
    return PipelineStage(
        "lookup",
        parameters,
        layout.beat_bits,
        layout.beats,
        fabric.memory(layout.bits, rows) * layout.values + Area(lut=10),
        timing.delay(latency),
        latency,
        table=partial(tables.activation, table, channels, layout.bits),
        rows=rows,
    )
