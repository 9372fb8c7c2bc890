"""The array's area without synthesis: DSPs and block RAMs by count, logic by a fit to Yosys."""

from __future__ import annotations

from goldgate.engines.memories import memory
from goldgate.targets.area import Area

from .geometry import CHAIN, Geometry

# The registers, counters, sequencer, DMAs, and what the matrix and vector units have only once.
FIXED = Area(lut=8_270, ff=7_120, bram36=2)
FABRIC_MULTIPLIER = Area(lut=72, ff=67)
# By the operands' bits. A column has its accumulator, line buffers and zero-point correction.
MULTIPLIER_PAIR = {8: Area(lut=15, ff=28, dsp=1), 16: Area(lut=34, ff=60, dsp=2)}
COLUMN = {8: Area(lut=145, ff=192), 16: Area(lut=240, ff=320)}
# By the bits of the widest activation.
VECTOR_LANE = {
    8: Area(lut=605, ff=495, dsp=4, bram36=0.5),
    16: Area(lut=853, ff=592, dsp=5, bram36=0.5),
}
ROW_STATISTICS = Area(lut=2_000, ff=1_500, dsp=5, bram36=1.5)
# What MIXED adds to a column, and MATMUL to a weight of the spare tile and to a pixel lane.
MIXED_COLUMN = Area(lut=190, ff=170)
MATMUL_WEIGHT = Area(lut=12)
MATMUL_PIXEL = Area(lut=500, ff=200, dsp=1)
DUAL_PORT_BITS = 18  # the widest word of half a block RAM whose ports both read


def ecp5_multipliers_beside_grid(geometry: Geometry) -> int:
    """The MULT18X18Ds of the vector unit, and of the zero-point correction."""
    vector_unit = 4 * geometry.cols if geometry.code_bits == 8 else 7 * geometry.cols + 8
    return vector_unit + 2 * geometry.matmul * geometry.pixels


def _matrix_unit(geometry: Geometry, twin_dsps: int) -> Area:
    bits, pairs = geometry.data_bits, geometry.rows * geometry.cols // 2
    sums = geometry.cols * geometry.sum_bits
    lane = MULTIPLIER_PAIR[bits] * pairs + MATMUL_PIXEL * geometry.matmul
    lane += (COLUMN[bits] + MIXED_COLUMN * geometry.mixed) * geometry.cols
    area = (lane + memory(sums, geometry.sum_depth)) * geometry.pixels
    area += MATMUL_WEIGHT * (2 * pairs * geometry.matmul)
    if geometry.pixels > 1 and bits == 8:
        in_fabric = max(pairs - twin_dsps // CHAIN * CHAIN, 0)
        area += (FABRIC_MULTIPLIER * 2 + Area(dsp=-1)) * in_fabric
    return area + memory(sums * geometry.pixels, geometry.sum_depth)


def _activation_memory(geometry: Geometry) -> Area:
    bits, lanes = geometry.data_bits, geometry.port_bytes // geometry.element_bytes
    line = geometry.line_elements if geometry.resident else lanes
    stages, word = (lanes - 1).bit_length(), bits * line // lanes
    rotator = Area(lut=lanes * (bits * stages + 13), ff=2 * lanes * bits + 38)
    selector = Area(lut=bits - 1, ff=bits) * (line - lanes)
    bank = memory(word, geometry.activation_depth // line)
    if bank.bram36:
        bank = Area(bram36=max(bank.bram36, -(-word // DUAL_PORT_BITS) / 2))
    ports = rotator * (geometry.pixels + 2) + selector * (geometry.pixels + 1)
    return ports + bank * (lanes * geometry.pixels) + Area(ff=line * bits * geometry.resident)


def estimate_area(geometry: Geometry, twin_dsps: int) -> Area:
    """The area of the whole system, with no synthesis."""
    return (
        FIXED
        + _matrix_unit(geometry, twin_dsps)
        + VECTOR_LANE[geometry.code_bits] * geometry.cols
        + ROW_STATISTICS * (geometry.code_bits > 8)
        + _activation_memory(geometry)
        + memory(64, geometry.program_depth) * 4
    )
