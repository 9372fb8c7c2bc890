"""The kernels of a graph as its layers are lowered, and the buffers between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldgate.engines.registers.array_isa import Region
from goldgate.golden.graph import INT8, INT16, Graph, Layer, Shape, Tensor, Wide
from goldgate.golden.ops.movement import Concat, Reshape
from goldgate.golden.partition import partition

from .geometry import Geometry
from .kernel import Finish, Kernel
from .moves import MoveKernel
from .vector.elementwise import COPY_FIELDS, Elementwise
from .views import Box, Operand, with_axis


def concat_boxes(layer: Concat) -> Iterator[tuple[Tensor, Box]]:
    """Each input, and its part of the output."""
    start = 0
    for tensor in layer.inputs:
        yield tensor, Box(with_axis((0, 0, 0), layer.axis, start), tensor.shape)
        start += tensor.shape[layer.axis]


class KernelBuilder:
    """`kernels` compute `layers`, which are the array's part of a graph. Tensors go by name."""

    def __init__(self, graph: Graph, geometry: Geometry, expose: Sequence[Tensor] = ()) -> None:
        self.geometry, self._carried = geometry, graph.states
        self.kernels: list[Kernel] = []
        self._formats = {1: graph.input_format} if not geometry.mixed else {1: INT8, 2: INT16}
        split = partition(graph)
        self.layers, on_host = split.on_engine, {layer.output for layer in split.on_host}
        self._results = [t for t in dict.fromkeys((*split.results, *expose)) if t not in on_host]
        self.uses = Counter(tensor.name for layer in self.layers for tensor in layer.inputs)
        self.uses.update(tensor.name for tensor in self._results)
        self.uses.update(state.after.name for state in graph.states)
        self.states = {x.before.name: self._at_zero(x.before) for x in graph.states}
        self.inputs = {
            port.tensor.name: self.fresh(port.tensor, Region.INPUTS)
            for port in graph.inputs
            if port.tensor.name not in self.states
        }
        self.outputs: dict[str, Operand] = {}
        self.operands = self.inputs | self.states
        self.producers: dict[str, Kernel] = {}  # those that a later layer may still change
        self.looping = False
        self.looped: set[Layer] = set()
        self._place_inside_concats()

    def close(self) -> None:
        """After the last layer: choose the `outputs`, and keep the states for the next sample."""
        self.outputs = {tensor.name: self._returned(tensor) for tensor in self._results}
        values = [self._next_value(state.after) for state in self._carried]
        for state, value in zip(self._carried, values, strict=True):
            kept = self.fresh(state.before)
            kept.buffer.overwrites = self.states[state.before.name].buffer
            self.vector_copy(state.after.name, value, kept)

    def _next_value(self, after: Tensor) -> Operand:
        """One that is the present value of a state is copied before any state is overwritten."""
        source = self.operand(after)
        if all(source.buffer is not state.buffer for state in self.states.values()):
            return source
        self.vector_copy(after.name, source, copy := self.fresh(after))
        return copy

    def _at_zero(self, tensor: Tensor) -> Operand:
        """A constant of real zeros, for a state to start from."""
        return self.fresh(replace(tensor, data=np.full(tensor.shape, tensor.zero_point)))

    def fresh(self, tensor: Tensor, region: Region = Region.WORK) -> Operand:
        """A new buffer for a tensor of this shape and format, with its data if it has any."""
        width = self.geometry.width(tensor.format.bits)
        return Operand.fresh(tensor.shape, region, tensor.data, width)

    def copying(self, output: Operand) -> Finish:
        """The finish that leaves codes as they are."""
        format = self._formats[output.width]
        return Finish((format.lowest, format.highest))

    def operand(self, tensor: Tensor) -> Operand:
        """Where the tensor is stored."""
        if tensor.name not in self.operands:
            self.operands[tensor.name] = self.fresh(tensor)
        return self.operands[tensor.name]

    def _returned(self, tensor: Tensor) -> Operand:
        operand = self.operand(tensor)
        if operand.buffer.is_given:
            source, operand = operand, self.fresh(replace(tensor, data=None))
            self.move(tensor.name, source, operand)
        operand.buffer.region = Region.OUTPUTS
        return operand

    def _place_inside_concats(self) -> None:
        """A tensor that only a concat reads is written straight into its place."""
        computed = {each.output.name for each in self.layers if not isinstance(each, Reshape)}
        for layer in reversed(self.layers):
            for tensor, box in concat_boxes(layer) if isinstance(layer, Concat) else ():
                if tensor.name in computed and self.uses[tensor.name] == 1:
                    self.operands[tensor.name] = self.operand(layer.output).part(box)

    def add(self, kernel_type: type[Kernel], layer: Layer, **fields: Any) -> Kernel:
        """Append the one kernel that makes the layer's whole output."""
        fields.setdefault("inputs", tuple(map(self.operand, layer.inputs)))
        kernel = kernel_type(
            geometry=self.geometry,
            layer=layer.name,
            output=self.operand(layer.output),
            region=Box.whole(layer.output.shape),
            **fields,
        )
        self.kernels.append(kernel)
        self.producers[layer.output.name] = kernel
        return kernel

    def private_producer(self, tensor: Tensor) -> Kernel | None:
        """The kernel that makes a tensor which nothing else reads."""
        return self.producers.get(tensor.name) if self.uses[tensor.name] == 1 else None

    def move(
        self,
        name: str,
        source: Operand | None,
        output: Operand,
        box: Box | None = None,
        value: int = 0,
    ) -> None:
        """Copy all of `source` to a box of `output`, repeating along its axes of size 1."""
        box = box or Box.whole(output.shape)
        shape = source.shape if source else (1, 1, 1)
        indices = [np.arange(size) % have for size, have in zip(box.size, shape, strict=True)]
        move = MoveKernel(
            geometry=self.geometry,
            layer=name,
            inputs=(source,) if source else (),
            output=output,
            region=box,
            finish=self.copying(output),
            indices=indices,
            value=value,
        )
        self.kernels.append(move)

    def vector_copy(self, name: str, source: Operand, output: Operand) -> None:
        """A copy that leaves the multipliers free, on a build that can make one."""
        if self.geometry.code_bits == 8:
            return self.move(name, source, output)
        copy = Elementwise(
            geometry=self.geometry,
            layer=name,
            inputs=(source,),
            output=output,
            region=Box.whole(output.shape),
            finish=self.copying(output),
            fields=COPY_FIELDS,
        )
        return self.kernels.append(copy)

    def pick(self, layer: Layer, indices: Sequence[Wide] = (), axes: Shape = (0, 1, 2)) -> Kernel:
        """Append a copy of the positions that `indices` give for each axis, or else of all."""
        indices = indices or [np.arange(size) for size in layer.output.shape]
        finish = self.copying(self.operand(layer.output))
        return self.add(MoveKernel, layer, finish=finish, indices=indices, axes=axes)
