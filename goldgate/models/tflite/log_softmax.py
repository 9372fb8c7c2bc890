"""Finds the six operators in which the export writes a log-softmax that reaches below -16."""

from __future__ import annotations

from dataclasses import replace

from goldgate.golden.softmax import LOG_SCALE, WIDE_LOG_STEP

from .file import File, FileOperator
from .operators import scale_of

_KINDS = ["LOG_SOFTMAX", "REDUCE_MAX", "REDUCE_MAX", "SUB", "QUANTIZE", "ADD"]


def _is_wide_log_softmax(file: File, run: list[FileOperator]) -> bool:
    if [each.kind for each in run] != _KINDS or not all(x.inputs and x.outputs for x in run):
        return False
    scores, made = run[0].inputs[0], [each.outputs[0] for each in run]
    logs, top, best, below, rescaled, _ = made
    own = scale_of(file.tensors[scores])
    if own is None or not own[0] > WIDE_LOG_STEP:
        return False
    wide = own[0], LOG_SCALE[1]
    reads = [each.inputs[: 1 + (each.kind in ("SUB", "ADD"))] for each in run]
    axes = [file.tensors[each.inputs[-1]].data for each in run[1:3]]
    last = [len(file.tensors[scores].shape) - 1]
    return (
        reads == [[scores], [scores], [logs], [scores, top], [best], [below, rescaled]]
        and [scale_of(file.tensors[x]) for x in made] == [LOG_SCALE, own, LOG_SCALE, *[wide] * 3]
        and all(axis is not None and axis.tolist() == last for axis in axes)
        and all(each.options.get("KeepDims") for each in run[1:3])
        and not any(each.options.get("FusedActivationFunction") for each in run)
    )


def with_wide_log_softmax(file: File) -> File:
    """The last operator of each such run becomes the whole, and the others go unread."""
    operators = list(file.operators)
    for last in range(len(_KINDS) - 1, len(operators)):
        run = file.operators[last + 1 - len(_KINDS) : last + 1]
        if _is_wide_log_softmax(file, run):
            operators[last] = replace(run[0], outputs=run[-1].outputs, options={"Wide": True})
    return replace(file, operators=operators)
