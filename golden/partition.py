"""The pass that splits a graph between an engine and the host."""

from __future__ import annotations

from dataclasses import dataclass

from .graph import Graph, Layer, Tensor
from .ops.movement import Reshape
from .ops.softmax import ArgMax, LogSoftmax, Softmax

_ENDINGS = (Softmax, LogSoftmax, ArgMax)


@dataclass(frozen=True)
class Partition:
    """`results` are what the engine returns: the outputs, or what the host makes them from."""

    on_engine: tuple[Layer, ...]
    on_host: tuple[Layer, ...]
    results: tuple[Tensor, ...]


def partition(graph: Graph) -> Partition:
    """The host computes a final softmax, log-softmax or argmax, and any reshape after it.

    These keep the order of the scores, so firmware that leaves them out still finds the model's
    class. Every other layer stays with the engine, which refuses it if it lacks it.
    """
    needed_by_engine: set[Tensor] = set()
    for layer in reversed(graph.layers):
        if layer.output in needed_by_engine or not isinstance(layer, (*_ENDINGS, Reshape)):
            needed_by_engine.update(layer.inputs)

    on_host: dict[Tensor, Layer] = {}
    for layer in graph.layers:
        follows = isinstance(layer, Reshape) and layer.source in on_host
        if layer.output not in needed_by_engine and (follows or isinstance(layer, _ENDINGS)):
            on_host[layer.output] = layer
    wanted = [port.tensor for port in graph.outputs]
    wanted += [layer.source for layer in on_host.values()]
    return Partition(
        on_engine=tuple(layer for layer in graph.layers if layer.output not in on_host),
        on_host=tuple(on_host.values()),
        results=tuple(tensor for tensor in dict.fromkeys(wanted) if tensor not in on_host),
    )
