"""Runs an integer graph on a batch, a few samples at a time so that memory stays bounded."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from .graph import Graph, Integers, Layer, Tensor
from .partition import partition

Values = dict[str, Integers]  # by tensor name, each of shape (samples, height, width, channels)

_CACHED_ELEMENTS = 1 << 16  # a layer's int64 temporaries stay in the processor's cache
_LIVE_ELEMENTS = 1 << 22


def run_layer(layer: Layer, values: Mapping[str, Integers]) -> Integers:
    """One layer's output codes, from the values of those inputs that are not constants."""
    count = max((len(values[t.name]) for t in layer.variables), default=1)
    step = max(_CACHED_ELEMENTS // max(t.size for t in (layer.output, *layer.inputs)), 1)
    result = np.empty((count, *layer.output.shape), layer.output.format.dtype)
    for start in range(0, count, step):
        inputs = (
            values[t.name][start : start + step] if t.data is None else t.data.reshape(1, *t.shape)
            for t in layer.inputs
        )
        result[start : start + step] = layer.compute(*inputs)
    return result


def run(graph: Graph, inputs: Sequence[Integers], tensors: Iterable[Tensor] = ()) -> Values:
    """The codes of the graph's outputs and of any further `tensors`, given each input's codes."""
    wanted = {tensor.name for tensor in (*(port.tensor for port in graph.outputs), *tensors)}
    last_use = {t.name: layer for layer in graph.layers for t in layer.inputs}
    count = len(inputs[0])
    step = max(_LIVE_ELEMENTS // max((layer.output.size for layer in graph.layers), default=1), 1)
    results: Values = {}
    for start in range(0, max(count, 1), step):
        values = {
            port.tensor.name: codes[start : start + step]
            for port, codes in zip(graph.inputs, inputs, strict=True)
        }
        for layer in graph.layers:
            values[layer.output.name] = run_layer(layer, values)
            for name in {t.name for t in layer.inputs if last_use[t.name] is layer} - wanted:
                values.pop(name, None)
        for name, codes in values.items():
            if name in wanted:
                if name not in results:
                    results[name] = np.empty((count, *codes.shape[1:]), codes.dtype)
                results[name][start : start + step] = codes
    return results


def trace(graph: Graph, inputs: Sequence[Integers]) -> Values:
    """The codes of every input and of every layer's output."""
    return run(graph, inputs, graph.tensors)


def finish_on_host(graph: Graph, values: Mapping[str, Integers]) -> Values:
    """`values`, which an engine computed, with the outputs of the host's layers added."""
    finished = dict(values)
    for layer in partition(graph).on_host:
        finished[layer.output.name] = run_layer(layer, finished)
    return finished


def carry_states(graph: Graph, frames: Sequence[Integers]) -> list[Integers]:
    """Every input's codes for a stream, from those of `graph.frame_inputs`.

    The first frame finds the states at zero, and each later one as the frame before leaves them.
    """
    codes = dict(zip((port.tensor for port in graph.frame_inputs), frames, strict=True))
    count, afters = len(frames[0]), [state.after for state in graph.states]
    for first in (state.before for state in graph.states):
        codes[first] = np.full((count, *first.shape), first.zero_point, first.format.dtype)
    inputs = [codes[port.tensor] for port in graph.inputs]
    for frame in range(count - 1 if afters else 0):
        found = run(graph, [values[frame : frame + 1] for values in inputs], afters)
        for state in graph.states:
            codes[state.before][frame + 1] = found[state.after.name][0]
    return inputs
