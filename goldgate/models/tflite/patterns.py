"""Finds the runs of operators that the export writes for one layer, and makes each run one.

The run's last operator becomes the whole, under a name that begins with "goldgate.". The others
then have no reader, unless the file gives them one of their own.
"""

from __future__ import annotations

from dataclasses import replace

from goldgate.golden.ops.softmax import LOG_SCALE, WIDE_LOG_STEP

from .file import File, FileOperator

_WIDE_LOG_SOFTMAX = ["LOG_SOFTMAX", "REDUCE_MAX", "REDUCE_MAX", "SUB", "QUANTIZE", "ADD"]
_TABLE = ["CAST", "ADD", "GATHER"]


def _wide_log_softmax(file: File, run: list[FileOperator]) -> FileOperator | None:
    """A log-softmax that reaches below -16."""
    scores, made = run[0].inputs[0], [each.outputs[0] for each in run]
    logs, top, best, below, rescaled, _ = made
    own = file.tensors[scores].scale
    if own is None or not own[0] > WIDE_LOG_STEP:
        return None
    wide = own[0], LOG_SCALE[1]
    reads = [each.inputs[: 1 + (each.kind in ("SUB", "ADD"))] for each in run]
    axes = [file.tensors[each.inputs[-1]].data for each in run[1:3]]
    last = [len(file.tensors[scores].shape) - 1]
    found = (
        reads == [[scores], [scores], [logs], [scores, top], [best], [below, rescaled]]
        and [file.tensors[x].scale for x in made] == [LOG_SCALE, own, LOG_SCALE, *[wide] * 3]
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


def with_runs_joined(file: File) -> File:
    """The file with one operator in place of each run."""
    operators = list(file.operators)
    for kinds, joined in ((_WIDE_LOG_SOFTMAX, _wide_log_softmax), (_TABLE, _table)):
        for last in range(len(kinds) - 1, len(operators)):
            run = file.operators[last + 1 - len(kinds) : last + 1]
            if [x.kind for x in run] == kinds and all(x.inputs and x.outputs for x in run):
                operators[last] = joined(file, run) or operators[last]
    return replace(file, operators=operators)
