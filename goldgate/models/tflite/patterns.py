"""Finds the runs of operators that the export writes for one layer, and makes each run one.

The run's last operator becomes the whole, under a name that begins with "goldgate.". The others
then have no reader, unless the file gives them one of their own.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from goldgate.golden.ops.resampling import LARGEST_TOTAL, Taps, fit_one_pass
from goldgate.golden.ops.softmax import LOG_SCALE, WIDE_LOG_STEP

from ..quantization.encoding import Encoding
from .file import File, FileOperator

_WIDE_LOG_SOFTMAX = ["LOG_SOFTMAX", "REDUCE_MAX", "REDUCE_MAX", "SUB", "QUANTIZE", "ADD"]
_TABLE = ["CAST", "ADD", "GATHER"]
_SUMS = ["GATHER", "MUL", "SUM"]
_RESAMPLE = ["RESHAPE", "DEQUANTIZE", *_SUMS, "RESHAPE", *_SUMS, "DIV", "QUANTIZE", "RESHAPE"]


def _wide_log_softmax(file: File, run: list[FileOperator]) -> FileOperator | None:
    """A log-softmax that reaches below -16."""
    scores, made = run[0].inputs[0], [each.outputs[0] for each in run]
    logs, top, best, below, rescaled, _ = made
    own = file.tensors[scores].scale
    if own is None or not own.scale > WIDE_LOG_STEP:
        return None
    fixed, wide = Encoding(*LOG_SCALE), Encoding(own.scale, LOG_SCALE[1])
    reads = [each.inputs[: 1 + (each.kind in ("SUB", "ADD"))] for each in run]
    axes = [file.tensors[each.inputs[-1]].data for each in run[1:3]]
    last = [len(file.tensors[scores].shape) - 1]
    found = (
        reads == [[scores], [scores], [logs], [scores, top], [best], [below, rescaled]]
        and [file.tensors[x].scale for x in made] == [fixed, own, fixed, *[wide] * 3]
        and all(axis is not None and axis.tolist() == last for axis in axes)
        and all(each.options.get("KeepDims") for each in run[1:3])
        and not any(each.options.get("FusedActivationFunction") for each in run)
    )
    return FileOperator("goldgate.WIDE_LOG_SOFTMAX", [scores], run[-1].outputs) if found else None


def _table(file: File, run: list[FileOperator]) -> FileOperator | None:
    """A table of 256 codes, indexed by each code plus 128."""
    cast, add, gather = run
    if (add.inputs[:1], gather.inputs[1:], len(add.inputs)) != (cast.outputs, add.outputs, 2):
        return None
    indices = cast.inputs[0], cast.outputs[0], add.inputs[1], gather.inputs[0]
    codes, wide, offset, table = (file.tensors[index] for index in indices)
    found = (
        (codes.dtype, wide.dtype, table.dtype, table.shape) == ("int8", "int32", "int8", (256,))
        and offset.data is not None
        and offset.data.ravel().tolist() == [128]
        and not add.option("FusedActivationFunction")
    )
    inputs = [cast.inputs[0], gather.inputs[0]]
    return FileOperator("goldgate.TABLE", inputs, gather.outputs) if found else None


def _taps(file: File, gather: FileOperator, product: FileOperator, size: int) -> Taps | None:
    """Those of a gather of neighbours and a product with whole weights."""
    places, weights = (file.tensors[each.inputs[1]].data for each in (gather, product))
    if places is None or weights is None or places.ndim != 2 or not places.size:
        return None
    inside = (np.diff(places) == 1).all() and 0 <= places.min() <= places.max() < size
    whole = np.isin(weights, range(-LARGEST_TOTAL, LARGEST_TOTAL + 1)).all()
    if not (inside and whole and weights.shape == (*places.shape, 1)):
        return None
    return Taps(places[:, 0], weights[..., 0].astype(np.int64))


def _resample(file: File, run: list[FileOperator]) -> FileOperator | None:
    """Weighted sums of raw codes along the rows and the columns, over the sums of the weights."""
    chained = all(after.inputs[:1] == before.outputs for before, after in pairwise(run))
    paired = all(len(each.inputs) == 2 or "QUANTIZE" in each.kind for each in run)
    shape = file.tensors[run[0].inputs[0]].shape
    if not (chained and paired and len(shape) == 4):
        return None
    rows, columns = _taps(file, run[2], run[3], shape[1]), _taps(file, run[6], run[7], shape[2])
    if not (rows and columns and fit_one_pass(rows, columns)):
        return None
    totals = np.outer(rows.totals, columns.totals)[None, ..., None]
    constants = (file.tensors[run[at].inputs[1]].data for at in (4, 8, 9))
    found = (
        [file.tensors[run[at].outputs[0]].scale for at in (0, 10)] == [Encoding(1.0, 0)] * 2
        and [run[at].option("Axis") for at in (2, 6)] == [0, 1]
        and all(map(np.array_equal, constants, ([1], [2], totals)))  # type: ignore[arg-type]
        and min(rows.totals.min(), columns.totals.min()) > 0
        and not any(each.options.get("FusedActivationFunction") for each in run)
    )
    inputs = [run[0].inputs[0], *(run[at].inputs[1] for at in (2, 3, 6, 7))]
    return FileOperator("goldgate.RESAMPLE", inputs, run[-1].outputs) if found else None


def with_runs_joined(file: File) -> File:
    """The file with one operator in place of each run."""
    operators = list(file.operators)
    patterns = (_WIDE_LOG_SOFTMAX, _wide_log_softmax), (_TABLE, _table), (_RESAMPLE, _resample)
    for kinds, joined in patterns:
        for last in range(len(kinds) - 1, len(operators)):
            run = file.operators[last + 1 - len(kinds) : last + 1]
            if [x.kind for x in run] == kinds and all(x.inputs and x.outputs for x in run):
                operators[last] = joined(file, run) or operators[last]
    return replace(file, operators=operators)
