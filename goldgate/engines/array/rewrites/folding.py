"""Folds shuffles of channels and of pixels into weights and addresses. No output code changes.

A run of reshapes, transposes and slices is followed by position, back to the tensor that it
starts from. If it only picks channels, a convolution that reads it takes them from there itself.
If it moves channels into neighbouring pixels, each part is written straight to its place.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from goldgate.golden.fixed_point import shift_rescale
from goldgate.golden.graph import Graph, Integers, Layer, Shape, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.movement import Concat, Reshape, Slice, Transpose
from goldgate.golden.windows import Window

from ..geometry import Geometry
from .filters import mixes_channels, with_filters

MOST_ELEMENTS = 1 << 22  # of a tensor whose positions are followed
MOST_CHANNELS = 1 << 12  # that a matrix of zeros and ones picks from


class _Origin(NamedTuple):
    """Where each code of a moved tensor is in the `source` of its run of moves."""

    source: Tensor
    positions: Integers
    transposed: bool = False
    private: bool = True  # nothing else reads the source, or a tensor on the way

    @property
    def channels(self) -> Integers | None:
        """The channels that it picks, if every code stays in its pixel."""
        height, width, depth = self.source.shape
        if self.positions.shape[:2] != (height, width) or depth > MOST_CHANNELS:
            return None
        picked = self.positions - np.arange(0, self.source.size, depth).reshape(height, width, 1)
        first: Integers = picked[0, 0]
        return first if first.max() < depth and (picked == first).all() else None

    @property
    def parts(self) -> Integers | None:
        """If it moves depth to space: the source's channels by plane, output row and place."""
        height, width, depth = self.source.shape
        if self.positions.size != self.source.size or width == 1 or depth > MOST_CHANNELS:
            return None
        places = np.empty(self.source.size, np.int64)
        places[self.positions.ravel()] = np.arange(self.source.size)
        length = int(places[depth] - places[0])
        row = int(places[width * depth] - places[0]) if height > 1 else self.source.size
        if length < 2 or row < width * length or depth % (row // width) or row % (width * length):
            return None
        order = np.argsort(places[:depth])
        layout = np.arange(self.source.size).reshape(
            -1, height, row // width // length, width, length
        )
        expected = layout.transpose(1, 3, 0, 2, 4).reshape(-1, depth)
        matches = (places.reshape(-1, depth)[:, order] == expected).all()
        return order.reshape(len(layout), -1, length) if matches else None


def _like(tensor: Tensor, suffix: str, shape: Shape) -> Tensor:
    return replace(tensor, name=f"{tensor.name} {suffix}", shape=shape)


def _picking(name: str, source: Tensor, channels: Integers, output: Tensor) -> Layer:
    """A layer that copies these channels: a slice, or a product with zeros and ones."""
    if (np.diff(channels) == 1).all():
        begin = 0, 0, int(channels[0])
        return Slice(name=name, inputs=(source,), output=output, begin=begin, step=(1, 1, 1))
    weights = (channels[:, None] == np.arange(source.shape[2])).astype(np.int8)
    return Conv(
        name=name,
        inputs=(source,),
        output=output,
        window=Window((1, 1)),
        groups=1,
        weights=weights[:, None, None],
        bias=np.zeros(len(channels), np.int64),
        rescale=shift_rescale(0),
        clamp=(output.format.lowest, output.format.highest),
    )


def _scattered(
    last: Layer, source: Tensor, parts: Integers, maker: Conv | None, geometry: Geometry
) -> Iterator[Layer]:
    """Depth to space as concats, whose inputs are written in place. `maker` may be rewritten."""
    name, output, (height, width, depth) = last.name, last.output, source.shape
    planes, rows, length = parts.shape
    if maker and length % geometry.cols and length < depth:  # apart, they would leave columns idle
        source = _like(output, "ordered", source.shape)
        yield replace(with_filters(maker, parts.ravel()), output=source)
        maker, parts = None, np.arange(depth).reshape(parts.shape)
    joined = []
    for plane in range(planes):
        pieces = [_like(output, f"part {plane} {n}", (height, width, length)) for n in range(rows)]
        for channels, piece in zip(parts[plane], pieces, strict=True):
            yield (
                replace(with_filters(maker, channels), output=piece)
                if maker
                else _picking(name, source, channels, piece)
            )
        joined.append(_like(output, f"plane {plane}", (height, rows * width, length)))
        yield Concat(name=name, inputs=tuple(pieces), output=joined[-1], axis=1)
    whole = _like(output, "planes", (planes * height, rows * width, length))
    yield Concat(name=name, inputs=tuple(joined), output=whole, axis=0)
    yield Reshape(name=name, inputs=(whole,), output=output)


def _reading_source(layer: Conv, source: Tensor, channels: Integers, geometry: Geometry) -> Conv:
    """With weights on the source's own channels, unless copying them first takes fewer passes."""
    rows = geometry.rows // geometry.width(source.format.bits)

    def tiles(picked: Integers) -> int:
        return len(np.unique(picked // rows))

    copying = sum(
        map(tiles, np.split(channels, range(geometry.cols, len(channels), geometry.cols)))
    )
    strips, added = (
        -(-len(layer.weights) // geometry.cols),
        tiles(channels) + len(channels) // -rows,
    )
    taps = layer.macs // layer.weights.shape[0] // layer.source.size
    if added * strips * max(taps, 1) > copying:
        return layer
    weights = np.zeros((*layer.weights.shape[:3], source.shape[2]), layer.weights.dtype)
    weights[..., channels] = layer.weights
    return replace(layer, inputs=(source,), weights=weights)


def _follows(layer: Layer) -> bool:
    if type(layer) not in (Reshape, Slice, Transpose):
        return False
    source = layer.source
    alike = source.zero_point == layer.output.zero_point
    return alike and source.size <= MOST_ELEMENTS and not source.is_constant


def fold_moves(graph: Graph, geometry: Geometry, whole: Collection[Tensor] = ()) -> Graph:
    """The same function with fewer copies. The tensors in `whole` are still computed."""
    kept = [*whole, *(port.tensor for port in graph.outputs)]
    uses = Counter([*kept, *(tensor for layer in graph.layers for tensor in layer.inputs)])
    moved_on = Counter(layer.source for layer in graph.layers if _follows(layer))
    makers = {layer.output: layer for layer in graph.layers if mixes_channels(layer)}
    origins: dict[Tensor, _Origin] = {}
    layers: list[Layer] = []
    for layer in graph.layers:
        made: list[Layer] = [layer]
        if _follows(layer):
            source = layer.source
            before = origins.get(source) or _Origin(
                source, np.arange(source.size, dtype=np.int32).reshape(source.shape)
            )
            origins[layer.output] = origin = _Origin(
                before.source,
                layer.compute(before.positions[None])[0],
                before.transposed or isinstance(layer, Transpose),
                before.private and uses[source] == 1,
            )
            if origin.transposed and uses[layer.output] > moved_on[layer.output]:
                maker = makers.get(origin.source) if origin.private else None
                if (channels := origin.channels) is not None:
                    made = [
                        replace(with_filters(maker, channels), output=layer.output)
                        if maker
                        else _picking(layer.name, origin.source, channels, layer.output)
                    ]
                    if maker:
                        del origins[layer.output]
                elif (parts := origin.parts) is not None:
                    made = list(_scattered(layer, origin.source, parts, maker, geometry))
        elif mixes_channels(layer) and layer.source in origins:
            origin = origins[layer.source]
            if (channels := origin.channels) is not None:
                made = [_reading_source(layer, origin.source, channels, geometry)]
        layers += made
    graph = replace(graph, layers=tuple(layers))
    return replace(graph, layers=tuple(graph.layers_behind(kept)))
