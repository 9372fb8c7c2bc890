"""The matrix unit: passes of activations over weight tiles, summed for the vector unit."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from goldgate.engines.array.geometry import CHAIN, WORD_BYTES, Geometry
from goldgate.golden.graph import Wide

from .decode import Decoded, require
from .machine import Machine, wrap

PASS_LOOPS = ("kernel_row", "kernel_column", "segment")  # the last one turns fastest


def execute(machine: Machine, instruction: Decoded) -> None:
    """Run every pass. The sums stay open for the next instruction unless this one closes them."""
    geometry = machine.geometry
    if instruction["skip"]:
        require(not instruction.payload, "is skipped but has weights")
        return
    steps = _summing_steps(instruction, geometry)
    sums = _earlier_sums(machine, instruction)
    multiply = _slide if instruction["sliding"] else _multiply
    accumulate = _keep_largest if instruction["maximum"] else _add
    passes = zip(_vectors(machine, instruction), _tiles(instruction, geometry), strict=True)
    for vectors, tile in passes:
        sums = accumulate(sums, multiply(vectors, tile, steps), geometry)
    machine.open_sums = None if instruction["closes"] else sums
    if instruction["closes"]:
        machine.closed_sums.extend(sums)
        machine.observer.sends_sums(sums)
        require(len(machine.closed_sums) <= geometry.sum_depth, "has no room for its sums")


def _summing_steps(instruction: Decoded, geometry: Geometry) -> Wide:
    """The steps of a pass at which a sum starts."""
    inner, outer = instruction["inner_last"] + 1, instruction["outer_last"] + 1
    chosen = np.arange(instruction["lead"], inner - instruction["tail"], instruction["gap"] + 1)
    count, results = outer * len(chosen), instruction["results"]
    require(count == results, f"makes {count} sums in a pass, and says {results}")
    require(1 <= count <= geometry.sum_depth, f"makes {count} sums, not 1 to {geometry.sum_depth}")
    steps: Wide = np.add.outer(np.arange(outer) * inner, chosen).ravel()
    return steps


def _earlier_sums(machine: Machine, instruction: Decoded) -> Wide:
    shape = instruction["results"], machine.geometry.pixels, machine.geometry.cols
    sums = np.zeros(shape, np.int64) if instruction["opens"] else machine.open_sums
    require(sums is not None and sums.shape == shape, "adds to sums that are not open")
    assert sums is not None
    return sums


def _tiles(instruction: Decoded, geometry: Geometry) -> Wide:
    """The weights of each pass: (passes, rows, columns)."""
    passes = prod(instruction[f"{loop}_last"] + 1 for loop in PASS_LOOPS)
    count, shape = 1 if instruction["one_tile"] else passes, (geometry.rows, geometry.cols)
    size = count * geometry.tile_words * WORD_BYTES
    require(len(instruction.payload) == size, f"is not followed by {count} weight tiles")
    padded = np.frombuffer(instruction.payload, geometry.dtype).reshape(count, -1)
    weights = padded[:, : prod(shape)].reshape(count, *shape)
    require(weights.min() > np.iinfo(geometry.dtype).min, "has the most negative code as a weight")
    return np.broadcast_to(weights.astype(np.int64), (passes, *shape))


def _vectors(machine: Machine, instruction: Decoded) -> Iterator[Wide]:
    """What each pass reads: (steps, pixel lanes, lanes)."""
    geometry = machine.geometry
    outer, inner = (
        instruction[f"{loop}_start"] + instruction[f"{loop}_step"] * turns.reshape(-1, 1, 1)
        for loop, turns in zip(
            ("outer", "inner"),
            np.indices((instruction["outer_last"] + 1, instruction["inner_last"] + 1)),
            strict=True,
        )
    )
    rows, columns = (inner, outer) if instruction["inner_is_row"] else (outer, inner)
    pixel, lane = np.indices((geometry.pixels, max(geometry.rows, geometry.cols)))
    first_rows = rows + pixel * instruction["twin_row"]
    first_columns = columns + pixel * instruction["twin_column"] + lane

    turns = (range(instruction[f"{loop}_last"] + 1) for loop in PASS_LOOPS)
    for kernel_row, kernel_column, segment in product(*turns):
        row = first_rows + kernel_row * instruction["kernel_row_step"]
        column = first_columns + kernel_column * instruction["kernel_column_step"]
        column += segment * geometry.rows
        is_last = segment == instruction["segment_last"]
        inside = lane < (instruction["last_lanes"] if is_last else geometry.rows)
        inside = inside & (row >= 0) & (row < instruction["row_limit"])
        inside &= (column >= 0) & (column < instruction["column_limit"])
        vectors = np.full(inside.shape, wrap(instruction["pad"], geometry.data_bits))
        vectors[inside] = machine.activations.read((instruction["base"] + row + column)[inside])
        yield vectors


def _multiply(vectors: Wide, tile: Wide, steps: Wide) -> Wide:
    """Each column sums lane r times its weight in row r. Doubles are exact here, and quicker."""
    products = vectors[steps, :, : len(tile)].reshape(-1, len(tile)) @ tile.astype(np.float64)
    return products.astype(np.int64).reshape(len(steps), -1, tile.shape[1])


def _slide(vectors: Wide, tile: Wide, steps: Wide) -> Wide:
    """Rows of the first four chains are taps, on the lanes of a pair of columns at other steps."""
    chains, pairs = len(tile) // CHAIN, np.arange(tile.shape[1]) & ~1
    require(chains > 1, "slides, which needs more than four rows")
    sums = np.zeros((len(steps), vectors.shape[1], tile.shape[1]), np.int64)
    for row in np.flatnonzero(tile.any(axis=1)).tolist():
        position, chain = divmod(row, chains)
        if chain < 4:
            taken, lanes = steps + position - CHAIN * (chain // 2), pairs + chain % 2
        else:
            taken, lanes = steps, np.array([row])
        require(taken[0] >= 0 and taken[-1] < len(vectors), "has a tap outside its pass")
        sums += vectors[taken][..., lanes] * tile[row]
    return sums


def _add(sums: Wide, arriving: Wide, geometry: Geometry) -> Wide:
    total: Wide = wrap(sums + arriving, geometry.sum_bits)
    return total


def _keep_largest(sums: Wide, arriving: Wide, geometry: Geometry) -> Wide:
    """Codes count from the most negative one, so that a maximum too starts from zero."""
    codes = 1 << geometry.data_bits
    return np.maximum(sums % codes, (arriving + codes // 2) % codes)
