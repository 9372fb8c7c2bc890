"""Float arithmetic between a quantized model and its inputs or outputs, which the host takes over.

The export writes a scale for each channel as SUB and MUL before an input's QUANTIZE, and as DIV
and ADD after an output's DEQUANTIZE. Read back into the ports, they leave the model wholly int8.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from math import prod

import numpy as np

from goldgate.golden.graph import Port
from goldgate.golden.ports import to_tensor_layout

from ..float_graph import Reals
from ..graph_builder import LARGEST_TENSOR
from .file import File, FileOperator

Scalings = dict[int, tuple[Reals, Reals]]  # each offset and gain, by the position of its port


def _constant(file: File, operator: FileOperator) -> Reals | None:
    """The second operand of a plain float operator, in the shape of the first."""
    if len(operator.inputs) != 2 or operator.option("FusedActivationFunction"):
        return None
    source, constant, result = (file.tensors[i] for i in (*operator.inputs, operator.outputs[0]))
    plain = source.dtype == constant.dtype == "float32" and source.shape == result.shape
    if not plain or constant.data is None or constant.data.ndim > len(source.shape):
        return None
    sizes = zip(constant.data.shape[::-1], source.shape[::-1], strict=False)
    fits = all(size in (1, whole) for size, whole in sizes) and min(source.shape, default=1) > 0
    small = prod(source.shape) <= LARGEST_TENSOR  # or the importer refuses it
    return np.broadcast_to(constant.data, source.shape) if fits and small else None


def _scaling(file: File, shift: FileOperator, stretch: FileOperator) -> tuple[Reals, Reals] | None:
    offset, gain = _constant(file, shift), _constant(file, stretch)
    if offset is None or gain is None:
        return None
    return (offset, gain) if np.isfinite([offset, gain]).all() and gain.all() else None


def split_port_scaling(file: File) -> tuple[File, Scalings, Scalings]:
    """The file with its inputs and outputs moved inside that arithmetic, and their scalings."""
    usable = [x for x in file.operators if x.inputs and len(x.outputs) == 1]
    makers = {operator.outputs[0]: operator for operator in usable}
    reads = Counter([*file.outputs, *(index for x in file.operators for index in x.inputs)])

    def run_to(index: int, *kinds: str) -> list[FileOperator]:
        """Operators of these kinds in a row, the last of which makes the tensor."""
        run: list[FileOperator] = []
        for kind in reversed(kinds):
            if index not in makers or makers[index].kind != kind:
                return []
            run.insert(0, makers[index])
            index = run[0].inputs[0]
        return run if all(reads[operator.inputs[0]] == 1 for operator in run[1:]) else []

    inputs, outputs, tensors = list(file.inputs), list(file.outputs), list(file.tensors)
    at_inputs: Scalings = {}
    at_outputs: Scalings = {}
    inside = set()  # tensors that the host now makes

    def move(ports: list[int], position: int, inner: int) -> None:
        tensors[inner] = replace(tensors[inner], name=tensors[ports[position]].name)
        ports[position] = inner

    for index in makers:
        if run := run_to(index, "SUB", "MUL", "QUANTIZE"):
            given, scaled = run[0].inputs[0], run[1].outputs[0]
            alone = given in inputs and reads[given] == 1
            if alone and (scaling := _scaling(file, run[0], run[1])):
                at_inputs[inputs.index(given)] = scaling
                move(inputs, inputs.index(given), scaled)
                inside.add(scaled)
    for position, index in enumerate(file.outputs):
        run = run_to(index, "DEQUANTIZE", "DIV", "ADD")
        if run and (scaling := _scaling(file, run[2], run[1])):
            at_outputs[position] = scaling
            move(outputs, position, run[0].outputs[0])
    # The operators stay, because layers are named after their numbers.
    operators = [replace(x, outputs=[]) if inside & {*x.outputs} else x for x in file.operators]
    return File(tensors, operators, inputs, outputs), at_inputs, at_outputs


def with_scalings(ports: tuple[Port, ...], scalings: Scalings) -> tuple[Port, ...]:
    """The ports with each offset and gain in the layout of its tensor."""

    def scaled(port: Port, scaling: tuple[Reals, Reals]) -> Port:
        both = to_tensor_layout(port, np.stack(scaling))
        while both.ndim > 2 and (both == both[:, :1]).all():
            both = both[:, 0]
        return replace(port, channel_scaling=(both[0], both[1]))

    return tuple(scaled(x, scalings[at]) if at in scalings else x for at, x in enumerate(ports))
