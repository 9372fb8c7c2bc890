"""Checks a graph between passes: that it is well formed, and that no accumulator can overflow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf, prod

from .graph import Graph, GraphError, Layer, Port, Tensor, with_inner_layers

# Far beyond any engine's. They keep a wrong number from costing the golden model all the memory.
_MOST_BITS = 64
_MOST_ELEMENTS = 1 << 28


def verify(graph: Graph) -> Graph:
    """The graph itself. Raises `GraphError` for the first contradiction in it."""
    verify_wiring(graph.inputs, graph.outputs, graph.layers)
    used = (tensor for layer in with_inner_layers(graph.layers) for tensor in layer.tensors)
    for tensor in {*graph.tensors, *used}:
        _verify_tensor(tensor)
    for layer in graph.layers:
        layer.check()
    for state in graph.states:
        before, after = state.before, state.after
        known = any(port.tensor is before for port in graph.inputs) and after in graph.tensors
        if not (known and (before.shape, before.format) == (after.shape, after.format)):
            raise GraphError(f"{after.name!r} cannot be the next value of input {before.name!r}")
    return graph


def verify_wiring(inputs: Sequence[Port], outputs: Sequence[Port], layers: Sequence[Layer]) -> None:
    """The part of `verify` that holds for the float graph too.

    Every tensor has a name of its own, is made once and before it is read, and suits its port.
    """
    named: dict[str, Tensor] = {}

    def define(tensor: Tensor) -> None:
        if tensor.name in named:
            raise GraphError(f"two tensors are named {tensor.name!r}")
        named[tensor.name] = tensor

    def read(tensor: Tensor, reader: str) -> None:
        if tensor.is_constant and named.get(tensor.name) is not tensor:
            define(tensor)
        if named.get(tensor.name) is not tensor:
            raise GraphError(f"{reader} reads {tensor.name!r}, which nothing before it makes")

    if not inputs or not outputs:
        raise GraphError("a graph needs an input and an output")
    for port in inputs:
        define(port.tensor)
    for layer in layers:
        for tensor in layer.inputs:
            read(tensor, f"layer {layer.name!r}")
        define(layer.output)
    for port in outputs:
        read(port.tensor, f"output {port.name!r}")
    for port in (*inputs, *outputs):
        if prod(port.shape) != port.tensor.size or sorted(port.axes) != [*range(len(port.shape))]:
            raise GraphError(f"the shape or the axes of {port.name!r} do not suit its tensor")


def _verify_tensor(tensor: Tensor) -> None:
    name, format, data = repr(tensor.name), tensor.format, tensor.data
    if len(tensor.shape) != 3 or min(tensor.shape) < 1 or tensor.size > _MOST_ELEMENTS:
        raise GraphError(f"tensor {name} has the impossible shape {tensor.shape}")
    if not 2 <= format.bits <= _MOST_BITS:
        raise GraphError(f"tensor {name} has a format of {format.bits} bits")
    if not 0 < tensor.scale < inf:
        raise GraphError(f"tensor {name} has a scale of {tensor.scale}")
    if data is not None and not (data.size == tensor.size and format.holds(data)):
        raise GraphError(f"constant {name} must hold {tensor.size} codes within {format.name}")


def overflows(layers: Iterable[Layer], bits: int | None = None) -> list[str]:
    """A reason for each layer whose sums may not fit `bits` (by default, its input format's)."""
    reasons = []
    for layer in with_inner_layers(layers):
        format = layer.inputs[0].format
        if (needed := layer.accumulator_bits) > (limit := bits or format.accumulator_bits):
            reasons.append(
                f"{layer.name}: its sums can need {needed} bits, and {format.name} accumulators "
                f"have {limit}; give it fewer inputs for each output, or smaller weights and biases"
            )
    return reasons
