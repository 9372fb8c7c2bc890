"""The array's area without synthesis: DSPs and block RAMs by count, logic by a fit to Yosys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from goldgate.engines.memories import memory
from goldgate.targets.area import Area
from goldgate.targets.devices import DEFAULT_DEVICE, Device
from goldgate.targets.families import ECP5, SERIES_7, ULTRASCALE_PLUS

from .geometry import CHAIN, Geometry

DUAL_PORT_BITS = 18  # the widest word of an 18-kbit block RAM whose ports both read


@dataclass(frozen=True)
class PartAreas:
    """What each part of the array takes on one family of FPGAs."""

    # The registers, counters, sequencer, DMAs, and what the matrix and vector units have only once.
    fixed: Area
    lut_product: Area  # a product that no DSP is left for
    dsp_pair: Mapping[int, Area]  # two products in DSPs, by the operands' bits
    column: Mapping[int, Area]  # its accumulator, line buffers and zero-point correction, likewise
    vector_lane: Mapping[int, Area]  # by the bits of the widest activation
    row_statistics: Area
    mixed_column: Area  # what MIXED adds to a column
    matmul_weight: Area  # what MATMUL adds to a weight of the spare tile
    matmul_pixel: Area  # and to a pixel lane
    quads: Area
    second_load_port: Area


_SERIES_7 = PartAreas(
    fixed=Area(lut=8_270, ff=7_120, bram36=2),
    lut_product=Area(lut=72, ff=67),
    dsp_pair={8: Area(lut=15, ff=28, dsp=1), 16: Area(lut=34, ff=60, dsp=2)},
    column={8: Area(lut=145, ff=192), 16: Area(lut=240, ff=320)},
    vector_lane={
        8: Area(lut=605, ff=495, dsp=4, bram36=0.5),
        16: Area(lut=853, ff=592, dsp=5, bram36=0.5),
    },
    row_statistics=Area(lut=2_000, ff=1_500, dsp=5, bram36=1.5),
    mixed_column=Area(lut=190, ff=170),
    matmul_weight=Area(lut=12),
    matmul_pixel=Area(lut=500, ff=200, dsp=1),
    quads=Area(lut=1_700, ff=900),
    second_load_port=Area(lut=700, ff=500),
)
_ECP5 = PartAreas(
    fixed=Area(lut=12_000, ff=10_900, bram36=3),
    lut_product=Area(lut=107, ff=45),
    dsp_pair={8: Area(lut=50, ff=100, dsp=2), 16: Area(lut=100, ff=200, dsp=2)},
    column={8: Area(lut=200, ff=150), 16: Area(lut=330, ff=250)},
    vector_lane={
        8: Area(lut=865, ff=720, dsp=4, bram36=0.5),
        16: Area(lut=1_250, ff=900, dsp=7, bram36=0.5),
    },
    row_statistics=Area(lut=3_000, ff=1_800, dsp=8, bram36=1.5),
    mixed_column=Area(lut=250, ff=170),
    matmul_weight=Area(lut=16),
    matmul_pixel=Area(lut=700, ff=200, dsp=2),
    quads=Area(lut=2_500, ff=900),
    second_load_port=Area(lut=1_000, ff=500),
)
_PART_AREAS = {SERIES_7: _SERIES_7, ULTRASCALE_PLUS: _SERIES_7, ECP5: _ECP5}


def estimate_area(geometry: Geometry, twin_dsps: int, device: Device = DEFAULT_DEVICE) -> Area:
    """The area of the whole system, with no synthesis."""
    parts = _PART_AREAS[device.family]
    return (
        parts.fixed
        + parts.quads * geometry.quads
        + parts.second_load_port * (geometry.load_ports - 1)
        + _grid(geometry, twin_dsps, device)
        + _columns(geometry, device.family)
        + _vector_unit(geometry, parts)
        + _activation_memory(geometry, device.family)
        + memory(64, geometry.program_depth, device.family) * 4
    )


def ecp5_lut_products(geometry: Geometry, twin_dsps: int, device: Device) -> int:
    """The first pixel's 8-bit products for which the rest of the array leaves no multiplier."""
    parts, products = _PART_AREAS[ECP5], geometry.rows * geometry.cols
    taken = _vector_unit(geometry, parts).dsp + min(twin_dsps, products) * (geometry.pixels - 1)
    taken += parts.matmul_pixel.dsp * geometry.matmul * geometry.pixels
    return max(products - max(device.limits.dsp - taken, 0) // CHAIN * CHAIN, 0)


def _grid(geometry: Geometry, twin_dsps: int, device: Device) -> Area:
    parts, pairs = _PART_AREAS[device.family], geometry.rows * geometry.cols // 2
    pair = parts.dsp_pair[geometry.data_bits]
    area = pair * (pairs * geometry.pixels) + parts.matmul_weight * (2 * pairs * geometry.matmul)
    if geometry.data_bits != 8:
        return area
    pairs_in_luts = max(pairs - twin_dsps // CHAIN * CHAIN // pair.dsp, 0) * (geometry.pixels - 1)
    if device.family == ECP5:
        pairs_in_luts += ecp5_lut_products(geometry, twin_dsps, device) // 2
    return area + (parts.lut_product * 2 + Area(dsp=-pair.dsp)) * pairs_in_luts


def _columns(geometry: Geometry, family: str) -> Area:
    """With the accumulators' memories, and the queue of their results."""
    parts, sums = _PART_AREAS[family], geometry.cols * geometry.sum_bits
    column = parts.column[geometry.data_bits] + parts.mixed_column * geometry.mixed
    lane = column * geometry.cols + parts.matmul_pixel * geometry.matmul
    lane += memory(sums, geometry.sum_depth, family)
    return lane * geometry.pixels + memory(sums * geometry.pixels, geometry.sum_depth, family)


def _vector_unit(geometry: Geometry, parts: PartAreas) -> Area:
    lanes = parts.vector_lane[geometry.code_bits] * geometry.cols
    return lanes + parts.row_statistics * (geometry.code_bits > 8)


def _activation_memory(geometry: Geometry, family: str) -> Area:
    bits, lanes = geometry.data_bits, geometry.port_bytes // geometry.element_bytes
    line = geometry.line_elements if geometry.resident else lanes
    stages, word = (lanes - 1).bit_length(), bits * line // lanes
    rotator = Area(lut=lanes * (bits * stages + 13), ff=2 * lanes * bits + 38)
    selector = Area(lut=bits - 1, ff=bits) * (line - lanes)
    bank = memory(word, geometry.activation_depth // line, family)
    if bank.bram36:
        bank = Area(bram36=max(bank.bram36, -(-word // DUAL_PORT_BITS) / 2))
    ports = rotator * (geometry.pixels + 2) + selector * (geometry.pixels + 1)
    return ports + bank * (lanes * geometry.pixels) + Area(ff=line * bits * geometry.resident)
