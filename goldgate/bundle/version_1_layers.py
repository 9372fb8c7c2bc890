"""The layers of version 1 that are gone, as those that give the same codes today.

The layers around an LSTM had kinds of their own, `linear` and `gather`, and a clip was a pool.
This needs numpy alone: it ships to boards.
"""

from __future__ import annotations

from itertools import permutations
from math import prod
from typing import Any

import numpy as np

from goldgate.golden import activation

from .codec import Record

_GUARD_BITS, _CELL_BITS = 4, 24
_POINT = {"kernel": (1, 1), "stride": (1, 1), "dilation": (1, 1), "padding": (0, 0, 0, 0)}


def upgrade_layers(graph: Record, records: list[Record]) -> None:
    """Rewrite, in place, the records of a graph whose tensors have their formats already."""
    replacements: dict[Record, list[Record]] = {}
    for record in records:
        values = record.values
        if record.kind == "direction":
            values |= _matrix(values.pop("gates"))
        elif record.kind == "lstm":
            values["cell_bits"] = _CELL_BITS
        elif record.kind == "max_pool" and values["window"].values == _POINT:
            record.kind = "clip"
            del values["window"]
        elif record.kind == "gather":
            replacements[record] = _moves(values, values.pop("indices"))
        elif record.kind == "linear":
            function = _linear_to_conv(record)
            if function in activation.FUNCTIONS:
                replacements[record] = [record, _table_after(record, function)]
    layers = graph.values["layers"]
    graph.values["layers"] = tuple(new for old in layers for new in replacements.get(old, [old]))


def _matrix(affine: Record) -> dict[str, Any]:
    """`(sums >> shift) + bias`, rounded to lose the guard bits, is one shift of a wider bias."""
    shift, bias = (affine.values[key].astype(np.int64) for key in ("shift", "bias"))
    rescale = {"multiplier": np.full_like(shift, 1 << 30), "shift": 1 - shift - _GUARD_BITS}
    return {
        "weights": affine.values["weights"],
        "bias": bias << shift,
        "rescale": Record("rescale", rescale | {"rounding": "single"}),
    }


def _linear_to_conv(layer: Record) -> str:
    """Its bias had both zero points folded in. Gives the name of its activation."""
    values = layer.values
    matrix, function = _matrix(values.pop("affine")), str(values.pop("activation"))
    zero_in, zero_out = (t.values["zero_point"] for t in (values["inputs"][0], values["output"]))
    weights, bits = matrix["weights"], 1 - matrix["rescale"].values["shift"]
    layer.kind = "conv"
    values |= {
        "window": Record("window", dict(_POINT)),
        "groups": 1,
        "weights": weights[:, None, None],
        "bias": matrix["bias"] + zero_in * weights.sum(axis=1, dtype=np.int64) - (zero_out << bits),
        "rescale": matrix["rescale"],
        "clamp": (0 if function == "relu" else -32768, 32767),
    }
    return function


def _table_after(conv: Record, function: str) -> Record:
    """The convolution gives up its output to the table, and gives Q3.12."""
    output = conv.values["output"]
    name, scale = output.values["name"], 2.0**-activation.INPUT_FRACTION_BITS
    conv.values["output"] = Record(
        "tensor", output.values | {"name": f"{name} sums", "scale": scale}
    )
    fields = {"function": function, "table": activation.table(function), "output": output}
    name = f"{conv.values['name']} {function}"
    return Record("lookup", fields | {"name": name, "inputs": (conv.values["output"],)})


def _moves(layer: dict[str, Any], indices: Any) -> list[Record]:
    """One move or, for any other indices, a pick among the values laid out in one row."""
    if move := _as_move(layer, indices):
        return [Record(move[0], layer | move[1])]
    (source,), name = layer["inputs"], layer["name"]
    row, picked = (
        Record("tensor", layer["output"].values | {"name": f"{name} {part}", "shape": (1, size, 1)})
        for part, size in (("row", prod(source.values["shape"])), ("picked", len(indices)))
    )
    pick = {"inputs": (row,), "output": picked, "rows": (0,), "columns": tuple(indices.tolist())}
    return [
        Record("reshape", layer | {"name": f"{name} row", "output": row}),
        Record("upsample", pick | {"name": f"{name} picked"}),
        Record("reshape", layer | {"inputs": (picked,)}),
    ]


def _as_move(layer: dict[str, Any], indices: Any) -> tuple[str, dict[str, Any]] | None:
    """The kind and the fields of the one move that a gather's indices were worked out from."""
    shapes = [tensor.values["shape"] for tensor in layer["inputs"]]
    wanted = indices.reshape(layer["output"].values["shape"])
    starts = np.cumsum([0, *map(prod, shapes)])
    parts = [np.arange(*starts[n : n + 2]).reshape(shape) for n, shape in enumerate(shapes)]
    if len(parts) > 1:
        return "concat", {"axis": int(np.not_equal(shapes[0], wanted.shape).argmax())}
    if np.array_equal(indices.ravel(), parts[0].ravel()):
        return "reshape", {}
    for axes in permutations(range(3)):
        if np.array_equal(parts[0].transpose(axes), wanted):
            return "transpose", {"axes": axes}
    rows, columns, channels = np.unravel_index(wanted, shapes[0])
    taken = [rows[:, 0, 0].tolist(), columns[0, :, 0].tolist(), channels[0, 0].tolist()]
    if not np.array_equal(parts[0][np.ix_(*taken)], wanted):
        return None
    steps = [set(np.diff(places).tolist()) or {1} for places in taken]
    if all(len(step) == 1 and min(step) > 0 for step in steps):
        return "slice", {"begin": tuple(x[0] for x in taken), "step": tuple(map(min, steps))}
    return "upsample", {"rows": tuple(taken[0]), "columns": tuple(taken[1])}
