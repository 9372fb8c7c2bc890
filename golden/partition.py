"""The pass that splits a graph between an engine and the host."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from .graph import Graph, Layer, Tensor


@dataclass(frozen=True)
class Partition:
    """`results` are what the engine returns: the outputs, or what the host makes them from."""

    on_engine: tuple[Layer, ...]
    on_host: tuple[Layer, ...]
    results: tuple[Tensor, ...]


def partition(graph: Graph, engine_runs: Callable[[Layer], bool]) -> Partition:
    """The host takes over at the first layer that the engine lacks, in a model's post-processing.

    Post-processing is every layer that has no weights, reads one computed tensor, and is followed
    only by such layers. Any other layer stays with the engine, which refuses it if it lacks it:
    data never goes back from the host, and the host never does a model's real work.
    """
    needed_by_engine: set[Tensor] = set()
    post_processing = set()
    for layer in reversed(graph.layers):
        if layer.macs or len(layer.variables) != 1 or layer.output in needed_by_engine:
            needed_by_engine.update(layer.inputs)
        else:
            post_processing.add(layer)

    on_host: dict[Tensor, Layer] = {}
    for layer in graph.layers:
        if layer in post_processing and (layer.variables[0] in on_host or not engine_runs(layer)):
            on_host[layer.output] = layer
    wanted = [port.tensor for port in graph.outputs]
    wanted += [layer.variables[0] for layer in on_host.values()]
    return Partition(
        on_engine=tuple(layer for layer in graph.layers if layer.output not in on_host),
        on_host=tuple(on_host.values()),
        results=tuple(tensor for tensor in dict.fromkeys(wanted) if tensor not in on_host),
    )


def partition_by_results(graph: Graph, returned: Collection[str]) -> Partition:
    """The split that an engine made, told from the names of the tensors that it returned."""
    done = graph.layers_behind(tensor for tensor in graph.tensors if tensor.name in returned)
    left = set(graph.layers_behind(port.tensor for port in graph.outputs)).difference(done)
    return partition(graph, lambda layer: layer not in left)
