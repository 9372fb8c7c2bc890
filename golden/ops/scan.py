"""A loop over the steps of a sequence, whose body is ordinary layers: any recurrent cell.

A sequence is 1 x steps x channels, and every tensor of the body is 1 x 1 x channels.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..graph import Carried, Graph, Integers, Layer, Tensor
from ..schema import stored


@stored("scan", "steps reverse slices states body result")
@dataclass(frozen=True, eq=False, kw_only=True)
class ScanLoop(Layer):
    """Runs `body` once for each step, from the last step if `reverse`.

    The inputs are a sequence for each of `slices`, and then the first value of each of `states`.
    A sequence of one step serves every step. The output is `result` at each step or, if it has
    only one step, at the last that runs. Layers that give several results of one cell share their
    inputs and states, and those layers of their bodies that both need.
    """

    steps: int
    reverse: bool = False
    slices: tuple[Tensor, ...]
    states: tuple[Carried, ...]
    body: tuple[Layer, ...]
    result: Tensor

    @property
    def order(self) -> range:
        """The steps, in the order in which they run."""
        return range(self.steps)[:: -1 if self.reverse else 1]

    @property
    def keeps_every_step(self) -> bool:
        """Whether the output has the result of each step."""
        return self.output.shape[1] == self.steps

    @property
    def inner_layers(self) -> tuple[Layer, ...]:
        return self.body

    def trace(self, *inputs: Integers) -> Iterator[dict[Tensor, Integers]]:
        """The codes of the body's tensors, for each step in `order`."""
        count, sequences = max(map(len, inputs)), inputs[: len(self.slices)]
        carried = [np.broadcast_to(x, (count, *x.shape[1:])) for x in inputs[len(self.slices) :]]
        constants = {
            tensor: tensor.data.reshape(1, *tensor.shape)
            for layer in self.body
            for tensor in layer.inputs
            if tensor.data is not None
        }
        for step in self.order:
            values = constants | {x.before: y for x, y in zip(self.states, carried, strict=True)}
            for tensor, sequence in zip(self.slices, sequences, strict=True):
                values[tensor] = sequence[:, :, step % sequence.shape[2], None]
            for layer in self.body:
                values[layer.output] = layer.compute(*(values[x] for x in layer.inputs))
            carried = [values[state.after] for state in self.states]
            yield values

    def compute(self, *inputs: Integers) -> Integers:
        output = np.empty((max(map(len, inputs)), *self.output.shape), self.output.format.dtype)
        for step, values in zip(self.order, self.trace(*inputs), strict=True):
            output[:, :, step % output.shape[2], None] = values[self.result]
        return output

    def check(self) -> None:
        starts = [*self.slices, *(state.before for state in self.states)]
        self.require(len(self.inputs) == len(starts), "have an input for each slice and state")
        known = set(starts)
        for layer in self.body:
            self.require(known.issuperset(layer.variables), "make its tensors before it reads them")
            known.add(layer.output)
            layer.check()
        made = known.difference(starts)
        self.require(made >= {self.result, *(x.after for x in self.states)}, "make its results")
        self.require(all(x.shape[:2] == (1, 1) for x in known), "have a body of vectors")
        self.require(self.steps > 0, "have a step")
        pairs = [*zip(self.inputs, starts, strict=True), (self.output, self.result)]
        for outer, inner in [*pairs, *((state.after, state.before) for state in self.states)]:
            lengths = (1, self.steps) if inner in (*self.slices, self.result) else (1,)
            suits = outer.shape in [(1, length, inner.size) for length in lengths]
            self.require(suits and outer.format == inner.format, f"suit {outer.name!r}")

    @property
    def kind(self) -> str:
        return "Loop"

    @property
    def macs(self) -> int:
        return self.steps * sum(layer.macs for layer in self.body)


def with_every_state(graph: Graph) -> Graph:
    """The graph with further layers that give each loop's states at every step.

    They show in which step a loop goes wrong, if the model reads only its last.
    """
    layers: list[Layer] = []
    shown: set[Carried] = set()
    for layer in graph.layers:
        if isinstance(layer, ScanLoop):
            for state in (state for state in layer.states if state not in shown):
                after, shape = state.after, (1, layer.steps, state.after.size)
                output = replace(after, name=f"{after.name} at each step {len(shown)}", shape=shape)
                layers.append(replace(layer, result=after, output=output))
                shown.add(state)
        layers.append(layer)
    return replace(graph, layers=tuple(layers))
