"""Unrolls a WHILE of a fixed length, as Keras writes for a recurrent layer.

Its counters are worked out here, and so is the list in which it collects each step's result.
`rewrites/rolling.py` then makes a loop of the steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import UnsupportedError

from ..ops.recurrent.scan import MOST_UNROLLED
from ..refusal import Refusal, require
from .file import File, FileOperator, FileTensor
from .sizes import result_on_sizes

_VARIES = "its number of steps depends on the data; convert it with a fixed length and a batch of 1"


class _Unrolling:
    def __init__(self, file: File) -> None:
        self.file = replace(file, tensors=list(file.tensors), operators=[])
        self._rows: dict[int, list[int]] = {}  # lists, which no operator has made yet
        self._constants: dict[tuple[int, int], int] = {}  # by subgraph and number

    def _new(self, like: FileTensor, **changes: Any) -> int:
        self.file.tensors.append(replace(like, **changes))
        return len(self.file.tensors) - 1

    def _known(self, number: int) -> NDArray[Any] | None:
        data = self.file.tensors[number].data if number >= 0 else None
        return data.ravel() if data is not None and data.dtype.kind in "ib" else None

    def _shape(self, number: int) -> tuple[int, ...]:
        return self.file.tensors[number].shape

    def _computed(self, number: int) -> int:
        """A constant becomes a computed tensor, so that the first step is like the others."""
        tensor = self.file.tensors[number]
        if tensor.data is None:
            return number
        output = self._new(tensor, data=None)
        self.file.operators.append(FileOperator("goldgate.CONSTANT", [number], [output]))
        return output

    def _whole(self, number: int) -> int:
        if rows := self._rows.pop(number, None):
            self.file.operators.append(FileOperator("CONCATENATION", rows, [number], {"Axis": 0}))
        return number

    def _rows_of(self, number: int) -> list[int]:
        tensor = self.file.tensors[number]
        if tensor.data is not None:
            return [self._new(tensor, data=row[None], shape=(1, *row.shape)) for row in tensor.data]
        require(number in self._rows or tensor.shape[:1] == (1,), "it fills a computed tensor")
        return self._rows.get(number, [number])

    def _listed(self, operator: FileOperator) -> list[int] | None:
        """The rows of the result, if the operator works on a list of them."""
        first, *others = operator.inputs
        if operator.kind == "CONCATENATION" and self._rows.keys() & set(operator.inputs):
            require(operator.option("Axis") == 0, "it joins its list to another tensor")
            return [row for number in operator.inputs for row in self._rows_of(number)]
        if operator.kind == "DYNAMIC_UPDATE_SLICE":
            start, rows = self._known(others[1]), list(self._rows_of(first))
            fits = self._shape(others[0]) == (1, *self._shape(first)[1:])
            if start is None or not fits:
                raise Refusal("it writes other than one step of a list")
            rows[min(max(int(start[0]), 0), len(rows) - 1)] = others[0]
            return rows
        is_list = first in self._rows or self.file.tensors[first].data is not None
        if operator.kind != "SLICE" or not is_list:
            return None
        begin, size = map(self._known, others)
        if begin is None or size is None or begin[1:].any():
            raise Refusal("it reads other than whole steps of a list")
        return self._rows_of(first)[begin[0] :][: size[0] if size[0] >= 0 else None]

    def _apply(self, operator: FileOperator, outputs: Sequence[FileTensor]) -> list[int]:
        require(operator.inputs and outputs, "its body is damaged; convert it again")
        known = [each for each in map(self._known, operator.inputs) if each is not None]
        values: Any = (
            np.array(self._shape(operator.inputs[0])) if operator.kind == "SHAPE" else None
        )
        if len(known) == len(operator.inputs) and not outputs[0].scale:
            values = result_on_sizes(operator, *known) if values is None else values
        if values is not None:
            data = np.ravel(values).astype(outputs[0].dtype)
            data = data.reshape(outputs[0].shape) if data.size == 1 else data
            return [self._new(outputs[0], data=data, shape=data.shape)]
        if (rows := self._listed(operator)) is not None:
            shape = len(rows), *self._shape(operator.inputs[0])[1:]
            self._rows[number := self._new(outputs[0], shape=shape, signature=())] = rows
            return [number]
        inputs, made = [*map(self._whole, operator.inputs)], [*map(self._new, outputs)]
        self.file.operators.append(replace(operator, inputs=inputs, outputs=made))
        return made

    def _call(self, index: int, arguments: Sequence[int]) -> list[int]:
        require(0 < index <= len(self.file.subgraphs), "it names a body that the file lacks")
        body = self.file.subgraphs[index - 1]
        require(len(body.inputs) == len(arguments), "its body does not take its inputs")
        numbers = dict(zip(body.inputs, arguments, strict=True)) | {-1: -1}

        def number(own: int) -> int:
            if own not in numbers and (index, own) not in self._constants:
                self._constants[index, own] = self._new(body.tensors[own])
            return numbers[own] if own in numbers else self._constants[index, own]

        for operator in body.operators:
            outer = replace(operator, inputs=[*map(number, operator.inputs)])
            made = self._apply(outer, [body.tensors[own] for own in operator.outputs])
            numbers |= zip(operator.outputs, made, strict=False)
        return [*map(number, body.outputs)]

    def _is_state(self, number: int, body: File, own: int) -> bool:
        """Whether the body computes with a value, and does not only count in it or fill it."""
        kinds = {x.kind for x in body.operators if own in x.inputs}
        tensor = self.file.tensors[number]
        is_real = tensor.dtype == "float32" or tensor.scale is not None
        is_list = bool(kinds & {"SLICE", "DYNAMIC_UPDATE_SLICE"})
        return is_real and not is_list and own not in body.outputs

    def add(self, loop: FileOperator) -> None:
        """Adds the steps of a WHILE."""
        test, step = loop.option("CondSubgraphIndex"), loop.option("BodySubgraphIndex")
        require(0 < step <= len(self.file.subgraphs), "it names a body that the file lacks")
        body = self.file.subgraphs[step - 1]
        carried = [
            self._computed(number) if self._is_state(number, body, own) else number
            for number, own in zip(loop.inputs, body.inputs, strict=False)
        ]
        for _ in range(MOST_UNROLLED + 1):
            going = self._known(self._call(test, carried)[0])
            require(going is not None, _VARIES)
            if not np.any(going):
                break
            carried = self._call(step, carried)
        else:
            raise Refusal(f"it runs over {MOST_UNROLLED:,} steps; use a shorter sequence")
        for inner, outer in zip(carried, loop.outputs, strict=False):
            made = self.file.tensors[self._whole(inner)]
            self.file.tensors[outer] = replace(made, name=self.file.tensors[outer].name)
            if made.data is None:
                self.file.operators.append(FileOperator("RESHAPE", [inner], [outer]))


def with_loops_unrolled(file: File) -> File:
    """The file with no WHILE. Its tensors keep their numbers, and new ones follow them."""
    unrolling = _Unrolling(file)
    for number, operator in enumerate(file.operators):
        if operator.kind != "WHILE":
            unrolling.file.operators.append(operator)
            continue
        try:
            unrolling.add(operator)
        except Refusal as refusal:
            raise UnsupportedError([f"while_{number} (WHILE): {refusal}"]) from None
    return unrolling.file
