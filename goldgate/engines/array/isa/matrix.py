"""The matrix unit: passes of activations over weight tiles, summed for the vector unit."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from goldgate.engines.array.geometry import CHAIN, LINE_STEPS, QUAD, STACK, WORD_BYTES, Geometry
from goldgate.engines.array.matrix.tiles import expanded
from goldgate.engines.registers.array_isa import TILE_FETCH, TileSource
from goldgate.golden.graph import Wide

from .decode import Decoded, require
from .machine import Machine, wrap

PASS_LOOPS = ("kernel_row", "kernel_column", "segment")  # the last one turns fastest


def execute(machine: Machine, instruction: Decoded) -> None:
    """Run every pass. The sums stay open for the next instruction unless this one closes them."""
    geometry = machine.geometry
    if instruction["skip"]:
        require(not instruction.payload, "is skipped but has weights")
        require(not instruction["tile_source"], "is skipped but fetches weights")
        return
    _check_modes(instruction, geometry)
    steps, places = _summing_steps(instruction, geometry)
    sums = _earlier_sums(machine, instruction, places)
    accumulate = _keep_largest if instruction["maximum"] else _add
    pad = _pad(instruction, geometry)
    origin = _signed(pad, instruction) * instruction["centred"]
    for vectors, tile in zip(
        _vectors(machine, instruction), _tiles(machine, instruction), strict=True
    ):
        if instruction["stacked"]:
            _check_stack(tile, int(steps[0]))
        if instruction["sliding"]:
            arriving = _slide(vectors, tile, steps, instruction, _signed(pad, instruction))
        else:
            arriving = _multiply(vectors[steps] - origin, tile, instruction["wide"])
        sums = accumulate(sums, arriving, geometry)
    if instruction["closes"]:
        machine.open_sums = None
        machine.closed_sums.extend(sums)
        machine.observer.sends_sums(sums)
        require(len(machine.closed_sums) <= geometry.sum_depth, "has no room for its sums")
    elif instruction["opens"]:
        machine.open_sums = sums
    else:
        assert machine.open_sums is not None
        machine.open_sums[places] = sums


def _check_modes(instruction: Decoded, geometry: Geometry) -> None:
    source, wide = instruction["tile_source"], instruction["wide"]
    is_computed = source >= TileSource.ROWS
    require(geometry.mixed or not wide, "is wide, which needs MIXED")
    require(geometry.matmul or not is_computed, "has computed tiles, which need MATMUL")
    require(geometry.resident or source != TileSource.RESIDENT, "needs RESIDENT for its tiles")
    require(geometry.data_bits == 8 or not instruction["nibbles"], "has nibbles on a 16-bit build")
    if instruction["sliding"]:
        require(geometry.sliding_windows, "slides, which needs more than four rows")
        others = is_computed or instruction["centred"] or instruction["stacked"]
        require(not others, "slides, and is also centred or stacked, or has computed tiles")
    if instruction["quads"]:
        require(geometry.quads, "reads quads, which needs QUADS")
        require(instruction["sliding"] and not wide, "reads quads, and is wide or does not slide")
    if instruction["stacked"]:
        require(not (wide or is_computed), "is stacked, and also wide or has computed tiles")
        require(not instruction["centred"], "is both stacked and centred")


def _summing_steps(instruction: Decoded, geometry: Geometry) -> tuple[Wide, Wide]:
    """The steps of a pass at which a sum starts, and the accumulator of each."""
    inner, outer = instruction["inner_last"] + 1, instruction["outer_last"] + 1
    chosen = np.arange(instruction["lead"], inner - instruction["tail"])
    rows = np.arange(instruction["outer_lead"], outer)
    count, results = len(rows) * len(chosen), instruction["results"]
    require(count == results, f"makes {count} sums in a pass, and says {results}")
    require(1 <= count <= geometry.sum_depth, f"makes {count} sums, not 1 to {geometry.sum_depth}")
    skipped = np.repeat(rows * instruction["sum_skip"], len(chosen))
    places = instruction["sum_start"] + np.arange(count) + skipped
    return np.add.outer(rows * inner, chosen).ravel(), places


def _earlier_sums(machine: Machine, instruction: Decoded, places: Wide) -> Wide:
    """The sums that it visits.

    The hardware needs four cycles between two visits to a sum. So instructions that add to the same
    sums either make the same steps, or have four sums that they all visit.
    """
    geometry, sums = machine.geometry, machine.open_sums
    steps = [instruction[name] for name in ("inner_last", "lead", "tail", "outer_lead", "centred")]
    if instruction["opens"]:
        sums = np.zeros((len(places), geometry.pixels, geometry.cols), np.int64)
        machine.open_steps, machine.always_visited = steps, places
    require(sums is not None and places[-1] < len(sums), "adds to sums that are not open")
    assert sums is not None
    is_whole = len(places) == len(sums)
    require(is_whole or not instruction["closes"], "closes only some of the open sums")
    if not is_whole:
        machine.always_visited = np.intersect1d(machine.always_visited, places)
    alike = is_whole and steps == machine.open_steps and len(machine.always_visited) == len(sums)
    is_apart = alike or len(sums) == 1 or len(machine.always_visited) >= CHAIN
    require(is_apart, "may visit a sum too soon after the instruction before")
    return sums[places]


def _tiles(machine: Machine, instruction: Decoded) -> Wide:
    """The weights of each pass: (passes, rows, columns)."""
    geometry, source = machine.geometry, instruction["tile_source"]
    passes = prod(instruction[f"{loop}_last"] + 1 for loop in PASS_LOOPS)
    count, shape = 1 if instruction["one_tile"] else passes, (geometry.rows, geometry.cols)
    wide, nibbles = bool(instruction["wide"]), bool(instruction["nibbles"])
    words = 1 if source else count * geometry.tile_words(wide, nibbles)
    wanted = "a tile_fetch" if source else f"{count} weight tiles"
    require(len(instruction.payload) == words * WORD_BYTES, f"is not followed by {wanted}")
    if source == TileSource.PAYLOAD:
        high = bool(instruction["high_nibbles"])
        tiles = expanded(instruction.payload, geometry, wide, nibbles, high).swapaxes(2, 3)
    else:
        fetch = TILE_FETCH.unpack(int.from_bytes(instruction.payload, "little"))
        read = _resident_tiles if source == TileSource.RESIDENT else _computed_tiles
        tiles = read(machine, instruction, fetch, count)
    return np.broadcast_to(tiles.reshape(count, *shape).astype(np.int64), (passes, *shape))


def _resident_tiles(machine: Machine, _: Decoded, fetch: dict[str, int], count: int) -> Wide:
    geometry = machine.geometry
    lines = fetch["address"] + fetch["stride"] * np.arange(count * geometry.tile_lines)
    require(not (lines % geometry.line_elements).any(), "has a tile that starts inside a line")
    weights = np.arange(geometry.rows * geometry.cols // geometry.tile_lines)
    paired = machine.activations.read(np.add.outer(lines, weights))
    return paired.reshape(count, -1, geometry.cols, 2).swapaxes(2, 3)


def _computed_tiles(
    machine: Machine, instruction: Decoded, fetch: dict[str, int], count: int
) -> Wide:
    """Less their zero point. Outside the lanes and columns in use they are the pad's low byte."""
    geometry, wide, segments = (
        machine.geometry,
        instruction["wide"],
        instruction["segment_last"] + 1,
    )
    require(fetch["columns"] <= geometry.cols, "has more columns than the array")
    require(instruction["last_lanes"] <= geometry.rows, "has more lanes than a tile has rows")
    tile, row, column = np.indices((count, geometry.rows, geometry.cols))
    lanes = np.where(tile % segments == segments - 1, instruction["last_lanes"], geometry.rows)
    inside = (row >> wide < lanes >> wide) & (column < fetch["columns"])
    depth = (tile * geometry.rows + row) >> wide
    along, across = (
        (column, depth) if instruction["tile_source"] == TileSource.ROWS else (depth, column)
    )
    tiles = np.full(inside.shape, wrap(instruction["pad"], 8))
    tiles[inside] = machine.activations.read(
        (fetch["address"] + along + across * fetch["stride"])[inside]
    )
    return tiles - fetch["zero_point"]


def _pad(instruction: Decoded, geometry: Geometry) -> Wide:
    """A vector of pad codes."""
    lanes = np.arange(max(geometry.rows, geometry.cols))
    pad: Wide = wrap(instruction["pad"] >> 8 * (lanes & instruction["wide"]), geometry.data_bits)
    return pad


def _signed(vectors: Wide, instruction: Decoded) -> Wide:
    """The low bytes of wide codes count from 128."""
    if not instruction["wide"]:
        return vectors
    signed: Wide = vectors ^ np.resize([-128, 0], vectors.shape[-1])
    return signed


def _vectors(machine: Machine, instruction: Decoded) -> Iterator[Wide]:
    """What each pass gives the grid: (steps, pixel lanes or a quad's pixels, lanes)."""
    geometry, quads = machine.geometry, instruction["quads"]
    outer, inner = (
        instruction[f"{loop}_start"] + instruction[f"{loop}_step"] * turns.reshape(-1, 1, 1)
        for loop, turns in zip(
            ("outer", "inner"),
            np.indices((instruction["outer_last"] + 1, instruction["inner_last"] + 1)),
            strict=True,
        )
    )
    rows, columns = (inner, outer) if instruction["inner_is_row"] else (outer, inner)
    shape = (QUAD, geometry.cols) if quads else (geometry.pixels, max(geometry.rows, geometry.cols))
    pixel, lane = np.indices(shape)
    first_rows = rows + pixel % 2 * instruction["twin_row"]
    first_columns = columns + (pixel >> quads) * instruction["twin_column"] + lane
    length = geometry.rows // STACK if instruction["stacked"] else geometry.rows
    is_read = (lane < length) | (lane >= STACK * length) | (not instruction["stacked"])
    pad = _pad(instruction, geometry)[: shape[1]]

    turns = (range(instruction[f"{loop}_last"] + 1) for loop in PASS_LOOPS)
    for kernel_row, kernel_column, segment in product(*turns):
        row = first_rows + kernel_row * instruction["kernel_row_step"]
        column = first_columns + kernel_column * instruction["kernel_column_step"]
        column += segment * length
        is_last = segment == instruction["segment_last"]
        inside = is_read & (lane < (instruction["last_lanes"] if is_last else geometry.rows))
        inside = inside & (row >= 0) & (row < instruction["row_limit"])
        inside &= (column >= 0) & (column < instruction["column_limit"])
        vectors = np.broadcast_to(pad, inside.shape).copy()
        addresses = instruction["base"] + row + column
        if quads:
            edges = column[..., 0] | instruction["column_limit"]
            require(not (edges % geometry.cols).any(), "has quads that a column limit could cut")
            lines = addresses[:, :1, :1]
            require(not (lines % (QUAD * geometry.cols)).any(), "has a quad that is not a line")
            addresses = lines + pixel * geometry.cols + lane
        vectors[inside] = machine.activations.read(addresses[inside])
        for age in range(1, STACK) if instruction["stacked"] else ():
            vectors[age:, :, age * length : (age + 1) * length] = vectors[:-age, :, :length]
        yield _signed(vectors, instruction)


def _check_stack(tile: Wide, first_step: int) -> None:
    length = len(tile) // STACK
    stale = tile[(first_step + 1) * length : STACK * length]
    require(not stale.any(), "has weights for the steps before its pass")


def _multiply(vectors: Wide, tile: Wide, wide: int) -> Wide:
    """Each column sums lane r times its weight in row r. Doubles are exact here, and quicker."""
    weights = (tile << 8 * (np.arange(len(tile))[:, None] & wide)).astype(np.float64)
    products = vectors[..., : len(tile)].reshape(-1, len(tile)) @ weights
    return products.astype(np.int64).reshape(len(vectors), -1, tile.shape[1])


def _slide(vectors: Wide, tile: Wide, steps: Wide, instruction: Decoded, pad: Wide) -> Wide:
    """A weight of the first four chains is a tap on the lane of one of its pair of columns.

    Its chain picks the lane and the near or far taps, its position the step, its column the row.
    """
    chains, cols, length = len(tile) // CHAIN, tile.shape[1], instruction["inner_last"] + 1
    y, x = np.divmod(steps, length)
    pixels = 1 if instruction["quads"] else vectors.shape[1]
    sums = np.zeros((len(steps), pixels, cols), np.int64)
    for row, above in np.argwhere(tile.reshape(len(tile), -1, 2).any(axis=1)).tolist():
        position, chain = divmod(row, chains)
        require(chain < 4, "slides, and has a weight outside the first four chains")
        far, lanes = chain // 2, slice(chain % 2, cols, 2)
        back, along, seen = above, position - 1 - CHAIN * far, vectors
        if instruction["quads"]:
            along, seen = _quad_tap(vectors, position, far, instruction)
        elif not instruction["long_taps"]:
            back, along = above + 2 * far, position - 1
        require(not back or length <= LINE_STEPS, f"needs earlier rows of over {LINE_STEPS} steps")
        inside = (y >= back) & (x + along >= 0) & (x + along < length)
        taken = seen[np.where(inside, steps - back * length + along, 0)][..., lanes]
        products = np.where(inside[:, None, None], taken, pad[lanes]) * tile[row, above::2]
        sums[..., lanes] += products * (y >= above)[:, None, None]
    if instruction["wide"]:
        sums[..., : cols // 2] = sums[..., ::2] + 256 * sums[..., 1::2]
    return sums


def _quad_tap(quads: Wide, position: int, far: int, instruction: Decoded) -> tuple[int, Wide]:
    """How many steps ahead a tap looks, and which pixel of each quad it sees.

    The near taps have the top pixels. Position 0 has the right one, and 1 and 2 have the left one.
    With `maximum`, the largest code of all four takes the bottom left one's place.
    """
    require(position < CHAIN - 1, "reads quads, and has a weight in a chain's last position")
    if instruction["maximum"] and (far or not position):
        require(position, "takes the maximum of quads, and has a weight for their right pixels")
        return position - 1, quads.max(axis=1, keepdims=True)
    return max(position - 1, 0), quads[:, [far if position else 2 + far]]


def _add(sums: Wide, arriving: Wide, geometry: Geometry) -> Wide:
    total: Wide = wrap(sums + arriving, geometry.sum_bits)
    return total


def _keep_largest(sums: Wide, arriving: Wide, geometry: Geometry) -> Wide:
    """Codes count from the most negative one, so that a maximum too starts from zero."""
    codes = 1 << geometry.maximum_bits
    return np.maximum(sums % codes, (arriving + codes // 2) % codes)
