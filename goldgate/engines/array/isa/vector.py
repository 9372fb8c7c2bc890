"""The vector unit: each kind of instruction makes totals, which are requantized and written.

Values are arrays of (outer turns, inner turns, lanes). The outer turns are a row kind's rows.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.array.geometry import HEADROOM_BITS, RESCALE_BYTES, ROW_DEPTH, Geometry
from goldgate.engines.registers.array_isa import RESCALE, TableMode, VectorKind
from goldgate.golden.fixed_point import saturate
from goldgate.golden.graph import Wide
from goldgate.golden.transcendental import bit_length

from .decode import Decoded, require
from .machine import Machine, wrap

POSITION_BITS = {8: 8, 16: 18}  # of the clamp, by the bits in the widest code
FRACTION_BITS = {TableMode.INTERPOLATED: 7, TableMode.TANH: 8, TableMode.SIGMOID: 9}


def execute(machine: Machine, instruction: Decoded) -> None:
    """Fill a table, total the rows, or write one vector for each turn of the two loops."""
    geometry, kind, lanes = machine.geometry, instruction["kind"], instruction["lanes"]
    last_kind = max(VectorKind) if geometry.code_bits == 16 else VectorKind.RESCALE
    require(kind <= last_kind, f"is of kind {kind}, which this build does not have")
    if kind in (VectorKind.FILL_TABLE, VectorKind.FILL_ROW_TABLE):
        machine.tables[kind] = _entries(instruction, geometry)
        return
    require(1 <= lanes <= geometry.cols, f"writes {lanes} lanes, not 1 to {geometry.cols}")
    require(instruction["table_mode"] <= max(TableMode), "has an unknown table mode")
    require(
        not _has_rows(instruction) or instruction["outer_last"] < ROW_DEPTH, "has too many rows"
    )
    machine.lane_parameters = (
        instruction.payload + machine.lane_parameters[len(instruction.payload) :]
    )
    if kind in TERMS:
        _total_rows(machine, instruction)
        return
    bias, multiplier, shift = _lane_parameters(machine, _in_use(instruction, geometry).shape[2])
    totals = wrap(TOTALS[kind](machine, instruction) + bias, geometry.sum_bits)
    mode = instruction["table_mode"]
    if kind == VectorKind.SOFTMAX:
        mode, (multiplier, shift) = TableMode.NONE, _gains(machine, instruction)
    elif instruction["double_rounding"]:
        require(np.min(multiplier) >= 0, "rounds twice with a negative multiplier")
    scaled = rescale(totals, multiplier, shift, instruction["double_rounding"])
    bits = POSITION_BITS[geometry.code_bits]
    zero_point, lowest, highest = (
        wrap(instruction[name], bits) for name in ("zero_point", "lowest", "highest")
    )
    require(lowest <= highest, "has its lowest code above its highest")
    codes = _look_up(machine, np.clip(scaled + zero_point, lowest, highest), mode)
    _write(machine, instruction, codes, high_byte=mode in FRACTION_BITS)


def _sums(machine: Machine, instruction: Decoded) -> Wide:
    """With `twin`, the two pixels of an entry are on an axis before the lanes."""
    shape = instruction["outer_last"] + 1, instruction["inner_last"] + 1
    count, queue = shape[0] * shape[1], machine.closed_sums
    require(count <= len(queue), f"takes {count} sums, and {len(queue)} are there")
    machine.observer.takes_sums(count)
    entries = np.array([queue.popleft() for _ in range(count)])
    pixels = slice(2) if _is_twin(instruction, machine.geometry) else 0
    taken = entries[:, pixels, : instruction["lanes"]]
    return taken.reshape(*shape, *taken.shape[1:])


def _rescaled(machine: Machine, instruction: Decoded, side: str = "left") -> Wide:
    return rescale(
        _operand(machine, instruction, side),
        instruction[f"{side}_multiplier"],
        instruction[f"{side}_shift"],
        instruction["double_rounding"],
    )


def _add(machine: Machine, instruction: Decoded) -> Wide:
    return _rescaled(machine, instruction) + _rescaled(machine, instruction, "right")


def _subtract(machine: Machine, instruction: Decoded) -> Wide:
    return _rescaled(machine, instruction) - _rescaled(machine, instruction, "right") - 1


def _multiply(machine: Machine, instruction: Decoded) -> Wide:
    left, right = (_operand(machine, instruction, side) for side in ("left", "right"))
    return rescale(left, right, instruction["right_shift"], False)


def _squares(machine: Machine, instruction: Decoded) -> Wide:
    left = _operand(machine, instruction, "left")
    return rescale(left, wrap(left, 32), instruction["left_shift"], False)


def _normalized(machine: Machine, instruction: Decoded) -> Wide:
    left = _operand(machine, instruction, "left")
    multiplier, shift = _gains(machine, instruction)
    return rescale(left, multiplier, shift, instruction["double_rounding"])


def _looked_up(machine: Machine, instruction: Decoded) -> Wide:
    """A direct entry has 32 bits, and any other result 16. Neither has a sign."""
    direct = instruction["table_mode"] == TableMode.DIRECT
    bits = 8 if direct else 16
    position = saturate(_rescaled(machine, instruction) + (1 << bits - 1) - 1, bits)
    return _look_up(machine, position, instruction["table_mode"]) % (1 << 32 if direct else 1 << 16)


Step = Callable[[Machine, Decoded], Wide]
TOTALS: dict[int, Step] = {
    VectorKind.SUMS: _sums,
    VectorKind.ADD: _add,
    VectorKind.SUBTRACT: _subtract,
    VectorKind.MULTIPLY: _multiply,
    VectorKind.RESCALE: _rescaled,
    VectorKind.NORMALIZE: _normalized,
    VectorKind.SOFTMAX: _looked_up,
}
TERMS: dict[int, Step] = {
    VectorKind.ROW_MAXIMUM: _rescaled,
    VectorKind.ROW_SUM: _rescaled,
    VectorKind.ROW_SQUARES: _squares,
    VectorKind.ROW_LOOKUPS: _looked_up,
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


def _total_rows(machine: Machine, instruction: Decoded) -> None:
    """Set each row's offset or gain."""
    kind = instruction["kind"]
    iterates = kind == VectorKind.ROW_LOOKUPS and instruction["table_mode"] == TableMode.DIRECT
    terms = TERMS[kind](machine, instruction) >> (12 if iterates else 0)
    terms = terms * _in_use(instruction, machine.geometry)
    (start,), multiplier, shift = _lane_parameters(machine, 1)
    if continues := instruction["continues_row"]:
        require(machine.row_total is not None, "continues a total that nothing has started")
        start = machine.row_total
    if kind == VectorKind.ROW_MAXIMUM:
        totals = np.maximum((terms & 0xFFFF).max(axis=(1, 2)), start & 0xFFFF)
        totals = np.maximum.accumulate(totals) if continues else totals
    else:
        sums = terms.sum(axis=(1, 2))
        totals = wrap(start + (sums.cumsum() if continues else sums), 48)
    machine.row_total, rows = int(totals[-1]), len(totals)
    if kind in (VectorKind.ROW_MAXIMUM, VectorKind.ROW_SUM):
        machine.row_offsets[:rows] = rescale(totals, multiplier, shift, False).tolist()
        return

    takes_root = int(kind == VectorKind.ROW_SQUARES)
    exponents = (bit_length(totals % (1 << 47) | 1) - 1) >> takes_root
    mantissas = rescale(totals, multiplier, _as_shift(shift + (exponents << takes_root)), False)
    if iterates:
        multipliers = _reciprocals(mantissas)
    else:
        carried = mantissas >> 17 - takes_root & 1
        position = np.where(carried, 0x7FFF, (mantissas & 0xFFFF) - 0x8000)
        multipliers = _look_up(machine, position, TableMode.INTERPOLATED, VectorKind.FILL_ROW_TABLE)
    shifts = _as_shift(np.minimum(instruction["right_shift"] + exponents, 63))
    machine.row_gains[:rows] = zip(multipliers.tolist(), shifts.tolist(), strict=True)


def _as_shift(numbers: Wide) -> Wide:
    """Shifts that depend on the data have six bits too, and 0 stands for 64."""
    return (numbers - 1) % 64 + 1


def _reciprocals(divisors: Wide) -> Wide:
    """Three Newton steps in Q2.29, for divisors from 1/2 to 1 in Q0.31. The result is halved."""

    def plus_product(addend: Any, left: Wide, right: Any, times: int = 1) -> Wide:
        total: Wide = wrap(addend + times * rescale(left, right, 31, False), 32)
        return total

    estimates = plus_product(round(48 / 17 * 2**29), divisors, round(-32 / 17 * 2**29))
    for _ in range(3):
        errors = plus_product(1 << 29, divisors, estimates, -1)
        estimates = plus_product(estimates, errors, estimates, 4)
    return saturate(2 * (estimates % (1 << 31)), 32)


def _of_rows(held: list[Any], instruction: Decoded, name: str) -> Wide:
    rows = instruction["outer_last"] + 1
    require(rows <= len(held), f"uses the {name} of a row that has none")
    return np.array(held[:rows]).T[..., None, None]


def _gains(machine: Machine, instruction: Decoded) -> Wide:
    """The multipliers and the shifts."""
    return _of_rows(machine.row_gains, instruction, "gain")


def _has_rows(instruction: Decoded) -> bool:
    return instruction["kind"] >= VectorKind.NORMALIZE


def _is_twin(instruction: Decoded, geometry: Geometry) -> bool:
    return instruction["kind"] == VectorKind.SUMS and geometry.pixels * instruction["twin"] == 2


def _in_use(instruction: Decoded, geometry: Geometry) -> NDArray[np.bool_]:
    """Which lanes of each turn count. A row's vectors are whole until its last."""
    steps, lanes = instruction["inner_last"] + 1, instruction["lanes"]
    whole = geometry.cols if _has_rows(instruction) and steps > 1 else lanes
    used = np.ones((instruction["outer_last"] + 1, steps, whole), np.bool_)
    used[:, -1, lanes:] = False
    return used


def _addresses(instruction: Decoded, name: str, geometry: Geometry) -> Wide:
    """Of the output or an operand. A last axis has each code's elements, from the lowest."""
    width = 1 + geometry.mixed * instruction[f"wide_{name}"]
    lane_step = 0 if instruction.fields.get(f"repeats_{name}") else width
    outer, inner, lane, part = np.indices(
        (*_in_use(instruction, geometry).shape, width), sparse=True
    )
    steps = outer * instruction[f"{name}_outer"] + inner * instruction[f"{name}_inner"]
    addresses: Wide = instruction[f"{name}_start"] + steps + lane * lane_step + part
    return addresses


def _operand(machine: Machine, instruction: Decoded, side: str) -> Wide:
    """The operand, less its zero point, shifted left and with its row's offset."""
    geometry = machine.geometry
    used, addresses = _in_use(instruction, geometry), _addresses(instruction, side, geometry)
    if instruction["kind"] not in TERMS:
        _require_no_feedback(instruction, addresses, geometry)
    elements: Wide = np.zeros(addresses.shape, np.int64)
    elements[used] = machine.activations.read(addresses[used])
    codes = elements[..., 0]
    if elements.shape[-1] == 2:
        codes = elements[..., 1] << 8 | codes & 0xFF
    is_factor = side == "right" and instruction["kind"] == VectorKind.MULTIPLY
    headroom = 0 if is_factor else HEADROOM_BITS[instruction["headroom"]]
    offset: Any = -instruction[f"{side}_zero_point"] << headroom
    if _has_rows(instruction) and instruction["row_offsets"]:
        offset = offset + _of_rows(machine.row_offsets, instruction, "offset")
    values: Wide = wrap((codes << headroom) + wrap(offset, 32), geometry.sum_bits)
    return values


def _require_no_feedback(instruction: Decoded, read: Wide, geometry: Geometry) -> None:
    """An operand's reads run ahead of the writes of earlier turns."""
    used, depth = _in_use(instruction, geometry), geometry.activation_depth
    turns = np.arange(used[..., 0].size).reshape(*used.shape[:2], 1, 1)
    written = _addresses(instruction, "output", geometry)
    read_turns, write_turns = (
        np.broadcast_to(turns, each.shape)[used].ravel() for each in (read, written)
    )
    read = read[used].ravel() % depth
    elements, first = np.unique(written[used] % depth, return_index=True)
    at = np.searchsorted(elements, read).clip(max=len(elements) - 1)
    earlier = write_turns[first[at]] < read_turns
    require(not (earlier & (elements[at] == read)).any(), "reads what it has itself written")


def _write(machine: Machine, instruction: Decoded, codes: Wide, high_byte: bool) -> None:
    geometry = machine.geometry
    used, addresses = _in_use(instruction, geometry), _addresses(instruction, "output", geometry)
    elements = codes[..., None]
    if addresses.shape[-1] == 2:
        elements = elements >> np.array([0, 8])
    elif geometry.mixed and high_byte:
        elements = elements >> 8
    if geometry.quads:
        outer, inner = np.indices(addresses.shape[:2])[..., None, None]
        is_odd = outer & instruction["staggers_outer"] | inner & instruction["staggers_inner"]
        addresses = addresses + is_odd * instruction["output_twin"]
    if _is_twin(instruction, geometry):
        addresses = np.stack([addresses, addresses + instruction["output_twin"]], axis=2)
    else:
        addresses, elements = addresses[used], elements[used]
    machine.activations.write(addresses, wrap(elements, geometry.data_bits))


def _lane_parameters(machine: Machine, lanes: int) -> tuple[Wide, Wide, Wide]:
    """The bias, multiplier and shift of the first lanes, from this and earlier payloads."""
    geometry, held = machine.geometry, machine.lane_parameters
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
    return wrap(numbers(0, bias_bytes), geometry.sum_bits), wrap(multiplier, 32), shift


def _entries(instruction: Decoded, geometry: Geometry) -> Wide:
    """What a fill gives the table, from its first entry on."""
    wide = geometry.data_bits == 16 or (geometry.mixed and instruction["wide_output"])
    entries = np.frombuffer(instruction.payload, "<u4" if wide else "u1").astype(np.int64)
    require(len(entries) == 256 or (wide and len(entries) == 512), "is no whole table")
    return entries


def _look_up(
    machine: Machine, positions: Wide, mode: int, table: int = VectorKind.FILL_TABLE
) -> Wide:
    if mode == TableMode.NONE:
        return positions
    require(table in machine.tables, "uses a table before it is filled")
    entries = machine.tables[table]
    if mode == TableMode.DIRECT or machine.geometry.code_bits == 8:
        return entries.take(wrap(positions, 8) + 128)  # type: ignore[no-any-return]
    require(len(entries) == 512, "interpolates in a table of 256 entries")
    bits = FRACTION_BITS[TableMode(mode)]
    entry = entries[wrap(positions >> bits, 9) + 256]
    low, high = wrap(entry, 16), wrap(entry >> 16, 16)
    heights = (low << 9) + (high - low) * (positions % (1 << bits) << 9 - bits)
    heights -= (positions < 0) * (mode != TableMode.INTERPOLATED)
    results: Wide = (heights + (1 << 24) + 512) >> 10 if bits == 9 else (heights + 256) >> 9
    return results
