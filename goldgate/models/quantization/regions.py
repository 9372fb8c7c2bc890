"""Regions of the float graph: tensors that are joined by layers which keep channels apart.

Multiplying a channel by a gain where it enters a region multiplies it everywhere in the region,
so the gain can be undone where the channel leaves.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from goldgate.golden.graph import Layer, Port, Tensor, Wide
from goldgate.golden.ops.movement import Concat, Move

from ..float_graph import UNLIMITED, Constant, FloatGraph, Reals
from ..onnx.float_runner import FloatRunner
from ..ops.mean import FloatMean
from ..ops.pool import FloatPool


@dataclass(frozen=True, eq=False)
class ChannelRegion:
    """The channels of the `sources` are numbered from 0, one source after the other."""

    tensors: frozenset[Tensor]
    sources: dict[Tensor, Layer | Port]  # each with the layer or input port that makes it
    carriers: list[Layer]
    sinks: list[Layer | Port]

    def channel_numbers(self) -> dict[Tensor, Wide] | None:
        """The source channel of each element of each tensor. None if a pool mixes channels."""
        numbers, first = {}, 0
        for source in self.sources:
            channels = np.arange(first, first := first + source.shape[2])
            numbers[source] = np.broadcast_to(channels, source.shape)
        if self.carriers:
            outputs = [layer.output for layer in self.carriers]
            runner = FloatRunner(list(self.sources), self.carriers, outputs, {})
            found = runner.run([values[None].astype(np.float32) for values in numbers.values()])
            numbers |= {t: np.rint(found[t.name][0]).astype(np.int64) for t in outputs}
        pools = [layer for layer in self.carriers if isinstance(layer, FloatPool | FloatMean)]
        return numbers if all(is_per_channel(numbers[x.inputs[0]]) for x in pools) else None


def is_per_channel(values: Wide | Reals) -> bool:
    """Whether every position of a tensor has the same values."""
    return bool((values == values[:1, :1]).all())


def _carries(layer: Layer | Port) -> bool:
    if isinstance(layer, Port) or any(isinstance(tensor, Constant) for tensor in layer.inputs):
        return False
    if isinstance(layer, FloatPool | FloatMean):
        return layer.limits == UNLIMITED
    return isinstance(layer, Move)


def regions_at_joins(model: FloatGraph) -> Iterator[ChannelRegion]:
    """The regions that hold an input, an output or a concatenation, in the order of the graph."""
    readers = model.readers()
    makers: dict[Tensor, Layer | Port] = {port.tensor: port for port in model.inputs}
    makers |= {layer.output: layer for layer in model.layers}
    place = {tensor: number for number, tensor in enumerate(makers)}
    seeds = [port.tensor for port in (*model.inputs, *model.outputs)]
    seeds += [layer.output for layer in model.layers if isinstance(layer, Concat)]
    seen: set[Tensor] = set()
    for seed in sorted(place.keys() & seeds, key=place.__getitem__):
        members, waiting = [], [seed]
        while waiting:
            if (tensor := waiting.pop()) not in seen:
                seen.add(tensor)
                members.append(tensor)
                for layer in (makers[tensor], *readers[tensor]):
                    if isinstance(layer, Layer) and _carries(layer):
                        waiting += [*layer.inputs, layer.output]
        made = {tensor: makers[tensor] for tensor in sorted(members, key=place.__getitem__)}
        if made:
            yield ChannelRegion(
                tensors=frozenset(made),
                sources={t: maker for t, maker in made.items() if not _carries(maker)},
                carriers=[x for x in made.values() if isinstance(x, Layer) and _carries(x)],
                sinks=list(dict.fromkeys(x for t in made for x in readers[t] if not _carries(x))),
            )
