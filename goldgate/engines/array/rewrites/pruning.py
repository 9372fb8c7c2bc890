"""Removes the channels that are constant or that nothing reads. No output code changes.

A channel runs from the filter that makes it, through layers that keep channels apart, to the
convolutions that mix it with others. A constant one becomes part of their biases. Beside padding
it counts only for the taps inside the image, so a few constant channels then stand in for all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from goldgate.golden import run_layer
from goldgate.golden.graph import INT8, Graph, Integers, Layer, Tensor, Wide
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Binary, Clip, Lookup
from goldgate.golden.ops.movement import Pad, Upsample
from goldgate.golden.ops.pooling import Mean, Pool

from .filters import mixes_channels, with_filters

_APART = (Pool, Mean, Binary, Clip, Lookup, Pad, Upsample, Conv)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Span:
    """The layers that share one set of channels, each list in the order of the graph."""

    makers: list[Conv]
    carriers: list[Layer]
    readers: list[Conv]

    @property
    def tensors(self) -> list[Tensor]:
        return [layer.output for layer in (*self.makers, *self.carriers)]


def prune(graph: Graph, whole: Collection[Tensor] = ()) -> Graph:
    """The same function with fewer channels. The tensors in `whole` keep all of theirs."""
    kept = {tensor.name for tensor in (*whole, *(port.tensor for port in graph.outputs))}
    while True:
        before = graph
        for names in [[t.name for t in span.tensors] for span in _spans(graph)]:
            if kept.isdisjoint(names) and (span := _span_of(graph, names)):
                graph = _pruned(graph, span)
        if graph is before:  # removing a channel can leave a filter on either side with no work
            return graph


def _keeps_apart(layer: Layer) -> bool:
    channels = layer.output.shape[2]
    if isinstance(layer, Conv) and (type(layer) is not Conv or not 1 < layer.groups == channels):
        return False
    alike = all(t.shape[2] == channels and not t.is_constant for t in layer.inputs)
    return isinstance(layer, _APART) and alike


def _spans(graph: Graph) -> Iterator[_Span]:
    """Those that begin and end in convolutions, and have a filter or an input with no weights."""
    makers = {layer.output: layer for layer in graph.layers}
    readers = defaultdict(list)
    for layer in graph.layers:
        for tensor in layer.inputs:
            readers[tensor].append(layer)
    seen: set[Tensor] = set()
    for first in makers:
        members, waiting = set(), [first]
        while waiting:
            if (tensor := waiting.pop()) not in seen:
                seen.add(tensor)
                members.add(tensor)
                for near in (makers.get(tensor), *readers[tensor]):
                    if near and _keeps_apart(near):
                        waiting += [*near.inputs, near.output]
        ends = [x for t in members for x in (makers.get(t), *readers[t])]
        if members and all(mixes_channels(x) or (x and _keeps_apart(x)) for x in ends):
            yield from filter(None, [_span_of(graph, [tensor.name for tensor in members])])


def _span_of(graph: Graph, names: Collection[str]) -> _Span | None:
    made = [layer for layer in graph.layers if layer.output.name in names]
    makers = [layer for layer in made if mixes_channels(layer)]
    readers = [x for x in graph.layers if mixes_channels(x) and x.source.name in names]
    filters = [layer for layer in made if isinstance(layer, Conv)]
    has_zeros = not all(layer.weights.any(axis=(1, 2, 3)).all() for layer in filters)
    has_zeros |= not all(layer.weights.any(axis=(0, 1, 2)).all() for layer in readers)
    carriers = [layer for layer in made if not mixes_channels(layer)]
    return _Span(makers, carriers, readers) if has_zeros and readers else None


def _constants(span: _Span) -> dict[Tensor, tuple[Mask, Wide]]:
    """For each tensor, which channels hold one code everywhere for any input, and the codes."""
    fixed: dict[Tensor, Mask] = {}
    values: dict[str, Integers] = {}
    for layer in (*span.makers, *span.carriers):
        given = values
        if layer in span.makers:
            given = {t.name: np.zeros((1, *t.shape), t.format.dtype) for t in layer.inputs}
            fixed[layer.output] = np.zeros(layer.output.shape[2], bool)
        else:
            fixed[layer.output] = np.all([fixed[tensor] for tensor in layer.inputs], axis=0)
        if isinstance(layer, Conv):
            fixed[layer.output] |= ~layer.weights.any(axis=(1, 2, 3))
        values[layer.output.name] = run_layer(layer, given)
    found = {}
    for tensor, mask in fixed.items():
        codes = values[tensor.name].reshape(-1, len(mask)).astype(np.int64)
        found[tensor] = mask & (codes == codes[0]).all(axis=0), codes[0]
    return found


def _pruned(graph: Graph, span: _Span) -> Graph:
    constants = _constants(span)
    varies = np.zeros(span.makers[0].output.shape[2], bool)
    at_borders = varies.copy()
    for reader in span.readers:
        constant, codes = constants[reader.source]
        read = reader.weights.any(axis=(0, 1, 2))
        varies |= read & ~constant
        at_borders |= read & (codes != reader.source.zero_point) & any(reader.window.padding)
    varies[0] |= not varies.any()
    at_borders &= ~varies
    stand_ins = _stand_ins(span, constants, ~varies) if at_borders.any() else None
    if stand_ins is None or len(stand_ins[0]) >= at_borders.sum():
        stand_ins, varies = None, varies | at_borders
    if varies.all():
        return graph

    keep, count = np.flatnonzero(varies), varies.sum() + (len(stand_ins[0]) if stand_ins else 0)
    narrowed = {t: replace(t, shape=(*t.shape[:2], int(count))) for t in span.tensors}
    layers = []
    for layer in graph.layers:
        new = layer
        if isinstance(layer, Conv) and layer in span.readers:
            extra = stand_ins[1].get(layer) if stand_ins else None
            new = _reading_fewer(layer, varies, constants[layer.source][1], extra)
        if isinstance(new, Conv) and layer.output in narrowed:
            new = with_filters(new, keep, stand_ins[0] if stand_ins else [])
        if new is not layer or layer.output in narrowed:
            inputs = tuple(narrowed.get(tensor, tensor) for tensor in layer.inputs)
            new = replace(new, inputs=inputs, output=narrowed.get(layer.output, layer.output))
        layers.append(new)
    return replace(graph, layers=tuple(layers))


def _stand_ins(
    span: _Span, constants: dict[Tensor, tuple[Mask, Wide]], gone: Mask
) -> tuple[list[int], dict[Conv, Wide]] | None:
    """Constant channels, as offsets from the zero point, and each reader's weights for them.

    Together they add to every tap just what the channels that go did: one counts in ones, and the
    others in the largest step that the codes allow. None if the span would change their codes.
    """
    maker, *others = span.makers
    plain = all(isinstance(x, Pool) and x.clamp[0] <= maker.clamp[0] for x in span.carriers)
    plain &= all(getattr(x, "clamp", (0, 0))[1] >= maker.clamp[1] for x in span.carriers)
    step = min(maker.clamp[1] - maker.output.zero_point, INT8.highest)
    if others or not plain or step < 2 or maker.clamp[0] > maker.output.zero_point + 1:
        return None
    taps = {}
    for reader in span.readers:
        offsets = constants[reader.source][1] - reader.source.zero_point
        taps[reader] = reader.weights[..., gone].astype(np.int64) @ offsets[gone]
    steps = {reader: np.rint(sums / step).astype(np.int64) for reader, sums in taps.items()}
    count = -(-max(int(np.abs(each).max()) for each in steps.values()) // INT8.highest)
    weights = {}
    for reader, whole in steps.items():
        shares = [(whole + part) // count for part in range(count)]
        weights[reader] = np.stack([taps[reader] - whole * step, *shares], axis=-1)
    return [1, *[step] * count], weights


def _reading_fewer(layer: Conv, keep: Mask, codes: Wide, stand_ins: Wide | None) -> Conv:
    weights = layer.weights[..., keep]
    if stand_ins is not None:
        return replace(layer, weights=np.concatenate([weights, stand_ins.astype(weights.dtype)], 3))
    offsets = (codes - layer.source.zero_point)[~keep]
    folded = layer.weights[..., ~keep].sum(axis=(1, 2), dtype=np.int64) @ offsets
    return replace(layer, weights=weights, bias=layer.bias + folded)
