"""The array's area without synthesis: DSPs and block RAMs by count, logic by a fit to Yosys."""

from __future__ import annotations

from goldgate.engines.memories import memory
from goldgate.targets.area import Area

from .geometry import CHAIN, Geometry

# The registers, counters, sequencer, DMAs, and what the matrix and vector units have only once.
FIXED = Area(lut=6_310, ff=6_080, bram36=2)
FABRIC_MULTIPLIER = Area(lut=72, ff=67)
# By the operands' bits.
MULTIPLIER_PAIR = {8: Area(lut=15, ff=28, dsp=1), 16: Area(lut=34, ff=60, dsp=2)}
ACCUMULATOR = {8: Area(lut=83, ff=104), 16: Area(lut=125, ff=156)}
VECTOR_LANE = {8: Area(lut=598, ff=480, dsp=4), 16: Area(lut=704, ff=602, dsp=5, bram36=0.5)}


def _matrix_unit(geometry: Geometry, twin_dsps: int) -> Area:
    bits, pairs = geometry.data_bits, geometry.rows * geometry.cols // 2
    sums = geometry.cols * geometry.sum_bits
    lane = MULTIPLIER_PAIR[bits] * pairs + ACCUMULATOR[bits] * geometry.cols
    area = (lane + memory(sums, geometry.sum_depth)) * geometry.pixels
    if geometry.pixels > 1 and bits == 8:
        in_fabric = max(pairs - twin_dsps // CHAIN * CHAIN, 0)
        area += (FABRIC_MULTIPLIER * 2 + Area(dsp=-1)) * in_fabric
    return area + memory(sums * geometry.pixels, geometry.sum_depth)


def _activation_memory(geometry: Geometry) -> Area:
    bits = geometry.data_bits
    lanes = max(geometry.rows, geometry.cols, 64 // bits)
    stages = (lanes - 1).bit_length()
    rotator = Area(lut=lanes * (bits * stages + 13), ff=2 * lanes * bits + 38)
    banks = memory(bits, geometry.activation_depth // lanes) * lanes
    return rotator * (geometry.pixels + 2) + banks * geometry.pixels


def estimate_area(geometry: Geometry, twin_dsps: int) -> Area:
    """The area of the whole system, with no synthesis."""
    return (
        FIXED
        + _matrix_unit(geometry, twin_dsps)
        + VECTOR_LANE[geometry.data_bits] * geometry.cols
        + _activation_memory(geometry)
        + memory(64, geometry.program_depth) * 4
    )
