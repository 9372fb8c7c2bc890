"""The vector unit: each kind of instruction makes totals, which are requantized and written."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from goldgate.engines.array.geometry import Geometry
from goldgate.engines.registers.array_isa import RESCALE, VectorKind
from goldgate.golden.fixed_point import saturate
from goldgate.golden.graph import Wide

from .decode import Decoded, require
from .machine import Machine, wrap

RESCALE_BYTES = 5
TABLE_BYTES = {8: 256, 16: 512 * 4}  # by the bits in a code


def execute(machine: Machine, instruction: Decoded) -> None:
    """Fill the table, or write one vector for each turn of the two loops."""
    geometry, kind, lanes = machine.geometry, instruction["kind"], instruction["lanes"]
    if kind == VectorKind.FILL_TABLE:
        require(len(instruction.payload) == TABLE_BYTES[geometry.data_bits], "is no whole table")
        machine.table = instruction.payload
        return
    require(kind in TOTALS, f"is of the unknown kind {kind}")
    require(1 <= lanes <= geometry.cols, f"writes {lanes} lanes, not 1 to {geometry.cols}")
    bias, multiplier, shift = _lane_parameters(machine, instruction)
    totals = wrap(TOTALS[kind](machine, instruction) + bias, geometry.sum_bits)
    scaled = rescale(totals, multiplier, shift, instruction["double_rounding"])
    codes = _clamp(scaled, instruction, geometry)
    if instruction["uses_table"]:
        codes = _look_up(machine, codes)
    addresses = _addresses(instruction, "output")
    if kind == VectorKind.SUMS and _pixels(instruction, geometry) == 2:
        addresses = np.stack([addresses, addresses + instruction["output_twin"]], axis=1)
    machine.activations.write(addresses, codes)


def _sums(machine: Machine, instruction: Decoded) -> Wide:
    count = (instruction["outer_last"] + 1) * (instruction["inner_last"] + 1)
    queue = machine.closed_sums
    require(count <= len(queue), f"takes {count} sums, and {len(queue)} are there")
    machine.observer.takes_sums(count)
    entries = np.array([queue.popleft() for _ in range(count)])
    return entries[:, : _pixels(instruction, machine.geometry), : instruction["lanes"]]


def _add(machine: Machine, instruction: Decoded) -> Wide:
    return _rescaled(machine, instruction, "left") + _rescaled(machine, instruction, "right")


def _subtract(machine: Machine, instruction: Decoded) -> Wide:
    return _rescaled(machine, instruction, "left") - _rescaled(machine, instruction, "right") - 1


def _multiply(machine: Machine, instruction: Decoded) -> Wide:
    left, right = (_operand(machine, instruction, side) for side in ("left", "right"))
    return rescale(left << machine.geometry.headroom, right, instruction["right_shift"], False)


TOTALS: dict[int, Callable[[Machine, Decoded], Wide]] = {
    VectorKind.SUMS: _sums,
    VectorKind.ADD: _add,
    VectorKind.SUBTRACT: _subtract,
    VectorKind.MULTIPLY: _multiply,
}


def rescale(values: Wide, multiplier: Any, shift: Any, double_rounding: int) -> Wide:
    """`values * multiplier / 2**shift` in 32 bits, saturated. Ties go up.

    Double rounding rounds at bit 31 first, and its second tie goes away from zero.
    """
    require(np.min(shift) >= 1, "has a shift of zero")
    exact = values if np.abs(values).max() <= 1 << 31 else values.astype(object)
    product = exact * multiplier
    if double_rounding:
        product = product + np.where(values < 0, -1 << 30, 1 << 30) * (shift > 31)
    return saturate(((product >> shift - 1) + 1) >> 1, 32).astype(np.int64)


def _pixels(instruction: Decoded, geometry: Geometry) -> int:
    return geometry.pixels if instruction["twin"] else 1


def _addresses(instruction: Decoded, name: str) -> Wide:
    """Of the output or an operand: (turns, lanes)."""
    outer, inner, lane = np.ogrid[
        : instruction["outer_last"] + 1, : instruction["inner_last"] + 1, : instruction["lanes"]
    ]
    steps = outer * instruction[f"{name}_outer"] + inner * instruction[f"{name}_inner"]
    addresses: Wide = instruction[f"{name}_start"] + steps + lane
    return addresses.reshape(-1, instruction["lanes"])


def _operand(machine: Machine, instruction: Decoded, side: str) -> Wide:
    """The operand less its zero point. Its reads run ahead of the writes of earlier turns."""
    depth = machine.geometry.activation_depth
    read, written = (_addresses(instruction, name) % depth for name in (side, "output"))
    elements, first = np.unique(written, return_index=True)
    at = np.searchsorted(elements, read).clip(max=len(elements) - 1)
    earlier = first[at] // instruction["lanes"] < np.arange(len(read))[:, None]
    require(not (earlier & (elements[at] == read)).any(), "reads what it has itself written")
    zero_point: int = wrap(instruction[f"{side}_zero_point"], machine.geometry.data_bits)
    return machine.activations.read(read) - zero_point


def _rescaled(machine: Machine, instruction: Decoded, side: str) -> Wide:
    return rescale(
        _operand(machine, instruction, side) << machine.geometry.headroom,
        instruction[f"{side}_multiplier"],
        instruction[f"{side}_shift"],
        instruction["double_rounding"],
    )


def _lane_parameters(machine: Machine, instruction: Decoded) -> tuple[Wide, Wide, Wide]:
    """Each lane's bias, multiplier and shift. Those past the payload's end keep their values."""
    geometry, lanes, payload = machine.geometry, instruction["lanes"], instruction.payload
    held = machine.lane_parameters = payload + machine.lane_parameters[len(payload) :]
    bias_bytes = geometry.sum_bits // 8
    first_rescale = geometry.cols * bias_bytes
    require(len(held) >= first_rescale + lanes * RESCALE_BYTES, "uses a rescale that is not set")

    def numbers(start: int, size: int) -> Wide:
        digits = np.frombuffer(held, np.uint8, lanes * size, start).reshape(lanes, size)
        return digits @ (1 << 8 * np.arange(size))

    rescales = numbers(first_rescale, RESCALE_BYTES)
    multiplier, shift = (
        (rescales & RESCALE.fields[name].mask) >> RESCALE.fields[name].lsb
        for name in ("multiplier", "shift")
    )
    return wrap(numbers(0, bias_bytes), geometry.sum_bits), multiplier, shift


def _clamp(scaled: Wide, instruction: Decoded, geometry: Geometry) -> Wide:
    zero_point, lowest, highest = (
        wrap(instruction[name], geometry.data_bits) for name in ("zero_point", "lowest", "highest")
    )
    require(lowest <= highest, "has its lowest code above its highest")
    codes: Wide = np.clip(scaled + zero_point, lowest, highest)
    return codes


def _look_up(machine: Machine, codes: Wide) -> Wide:
    """Eight bits have an entry for each code, and sixteen the two ends of 512 segments."""
    require(machine.table, "uses the table before it is filled")
    geometry = machine.geometry
    entries = np.frombuffer(machine.table, geometry.dtype).astype(np.int64)
    position = codes + (1 << geometry.data_bits - 1)
    if geometry.data_bits == 8:
        return entries[position]
    low, high = entries[0::2][position >> 7], entries[1::2][position >> 7]
    interpolated: Wide = low + (((high - low) * (position & 127) + 64) >> 7)
    return interpolated
