"""Regions of the float graph: tensors that are joined by layers which keep channels apart.

Multiplying a channel by a gain where it enters a region multiplies it everywhere in the region,
so the gain can be undone where the channel leaves.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf, prod

import numpy as np

from goldgate.golden.graph import Layer, Port, Tensor, Wide
from goldgate.golden.ops.movement import Concat, Move, Reshape, Slice

from ..float_graph import UNLIMITED, Constant, FloatGraph, Reals
from ..onnx.float_runner import FloatRunner
from ..ops.add import FloatAdd
from ..ops.clip import FloatClip
from ..ops.function import Function
from ..ops.mean import FloatMean
from ..ops.multiply import FloatMultiply
from ..ops.pool import FloatPool

RELU = (0, inf)


@dataclass(frozen=True, eq=False)
class ChannelRegion:
    """The channels of the `sources` are numbered from 0, one source after the other."""

    tensors: frozenset[Tensor]
    sources: dict[Tensor, Layer | Port]  # each with the layer or input port that makes it
    carriers: list[Layer]
    sinks: list[Layer | Port]
    by_element: bool = False  # whether each element of a source counts as a channel

    def channel_numbers(self) -> dict[Tensor, Wide] | None:
        """The source channel of each element of each tensor. None if a pool mixes channels.

        A sum has the numbers of its first term, and `added_channels` pairs those with the others.
        """
        numbers, first = {}, 0
        for source in self.sources:
            shape = source.shape if self.by_element else source.shape[2:]
            channels = np.arange(first, first := first + prod(shape)).reshape(shape)
            numbers[source] = np.broadcast_to(channels, source.shape)
        if self.carriers:
            outputs = [layer.output for layer in self.carriers]
            moves = [
                Reshape(name=x.name, inputs=self._terms(x)[:1], output=x.output)
                if isinstance(x, FloatAdd | FloatMultiply)
                else x
                for x in self.carriers
            ]
            runner = FloatRunner(list(self.sources), moves, outputs, {})
            found = runner.run([values[None].astype(np.float32) for values in numbers.values()])
            numbers |= {t: np.rint(found[t.name][0]).astype(np.int64) for t in outputs}
        pools = [layer for layer in self.carriers if isinstance(layer, FloatPool | FloatMean)]
        return numbers if all(is_per_channel(numbers[x.inputs[0]]) for x in pools) else None

    def added_channels(self, numbers: Mapping[Tensor, Wide]) -> Wide:
        """Two rows, with a column for each two channels that are added and so must share a gain."""
        sums = [layer for layer in self.carriers if isinstance(layer, FloatAdd)]
        pairs = [np.stack([numbers[term].ravel() for term in self._terms(x)]) for x in sums]
        return np.concatenate([np.zeros((2, 0), np.int64), *pairs], axis=1)

    def _terms(self, layer: FloatAdd | FloatMultiply) -> tuple[Tensor, ...]:
        """A model's input comes first where it can, as it is the likelier to need an offset."""
        if isinstance(layer, FloatMultiply):
            return _carried(layer, gated=True)
        swap = isinstance(self.sources.get(layer.inputs[1]), Port) and not layer.subtract
        return layer.inputs[::-1] if swap else layer.inputs

    @property
    def carries_offsets(self) -> bool:
        """Whether an offset passes through as a gain does. A ReLU would then cut elsewhere."""
        return not any(
            isinstance(layer, Function) or getattr(layer, "limits", UNLIMITED) != UNLIMITED
            for layer in self.carriers
        )


def is_per_channel(values: Wide | Reals) -> bool:
    """Whether every position of a tensor has the same values."""
    return bool((values == values[:1, :1]).all())


def _carries(layer: Layer | Port) -> bool:
    if isinstance(layer, Port) or any(isinstance(tensor, Constant) for tensor in layer.inputs):
        return False
    if isinstance(layer, FloatPool | FloatMean):
        return layer.limits == UNLIMITED
    if isinstance(layer, FloatAdd | FloatClip):
        unbroadcast = all(tensor.shape == layer.output.shape for tensor in layer.inputs)
        return unbroadcast and layer.limits in (UNLIMITED, RELU)
    if isinstance(layer, Function):
        return layer.operator in ("LeakyRelu", "Abs")
    return isinstance(layer, Move)


def _carried(layer: Layer | Port, gated: bool) -> tuple[Tensor, ...]:
    """The inputs whose gains pass to the output. With `gated`, a product passes on one input's."""
    if gated and isinstance(layer, FloatMultiply) and layer.limits in (UNLIMITED, RELU):
        whole = [tensor for tensor in layer.variables if tensor.shape == layer.output.shape]
        return tuple(whole[:1]) if len(set(layer.inputs)) == 2 else ()
    return layer.inputs if isinstance(layer, Layer) and _carries(layer) else ()


def regions_at_joins(model: FloatGraph) -> Iterator[ChannelRegion]:
    """The regions that hold an input, an output, a join or a split, in the order of the graph."""
    seeds = [port.tensor for port in (*model.inputs, *model.outputs)]
    seeds += [layer.output for layer in model.layers if isinstance(layer, Concat | Slice)]
    return _regions(model, seeds, gated=False)


def inner_regions(model: FloatGraph) -> Iterator[ChannelRegion]:
    """Every region. These take no offsets, so they also pass through products with a gate."""
    return _regions(model, model.tensors, gated=True)


def _regions(model: FloatGraph, seeds: Iterable[Tensor], gated: bool) -> Iterator[ChannelRegion]:
    readers = model.readers()
    makers: dict[Tensor, Layer | Port] = {port.tensor: port for port in model.inputs}
    makers |= {layer.output: layer for layer in model.layers}
    carried = {x: _carried(x, gated) for x in (*makers.values(), *model.outputs)}
    place = {tensor: number for number, tensor in enumerate(makers)}
    seen: set[Tensor] = set()
    for seed in sorted(place.keys() & seeds, key=place.__getitem__):
        members, waiting = [], [seed]
        while waiting:
            if (tensor := waiting.pop()) not in seen:
                seen.add(tensor)
                members.append(tensor)
                waiting += carried[makers[tensor]]
                onward = (x for x in readers[tensor] if tensor in carried[x])
                waiting += [layer.output for layer in onward if isinstance(layer, Layer)]
        made = {tensor: makers[tensor] for tensor in sorted(members, key=place.__getitem__)}
        if made:
            sinks = (x for tensor in made for x in readers[tensor] if tensor not in carried[x])
            yield ChannelRegion(
                tensors=frozenset(made),
                sources={tensor: maker for tensor, maker in made.items() if not carried[maker]},
                carriers=[x for x in made.values() if isinstance(x, Layer) and carried[x]],
                sinks=list(dict.fromkeys(sinks)),
            )
