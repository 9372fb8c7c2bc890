"""From an integer graph to a chain of blocks, or to every reason why there is none."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.fixed_point import Rescale, reciprocal, shift_rescale
from goldgate.golden.graph import Graph, Layer, Shape, Tensor, Wide
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Clip, Lookup
from goldgate.golden.ops.movement import Pad, Reshape, Transpose
from goldgate.golden.ops.pooling import AveragePool, MaxPool, Mean
from goldgate.golden.partition import Partition, partition
from goldgate.golden.windows import Window

from .activations import WIDEST_CODE, is_activation, looked_up, tabulated
from .blocks import POINT, Block, FusedPool, LoweredNetwork, cropped

ELSEWHERE = "use --engine array"
_POOLS = (MaxPool, AveragePool, Mean)
_VIEWS = (Reshape, Transpose)
_SUPPORTED = (Conv, Clip, Pad, *_POOLS, *_VIEWS)


def runs(layer: Layer) -> bool:
    """Whether the streaming engine has a stage for the layer."""
    narrow = layer.output.format.bits <= WIDEST_CODE
    return isinstance(layer, _SUPPORTED) or (is_activation(layer) and narrow)


def lower(graph: Graph) -> LoweredNetwork:
    """Raises `UnsupportedError`."""
    split = partition(graph)
    chain = split.on_engine
    _refuse(_outside_a_chain(graph, split))
    lowering = _StreamLowering(graph.inputs[0].tensor)
    for layer in chain:
        lowering.add(layer)
    if lowering.pad or not lowering.blocks:
        lowering.reasons.append(f"{chain[-1].name}: the pipeline must end in a convolution or pool")
    _refuse(lowering.reasons)
    return LoweredNetwork(
        graph.inputs[0].tensor,
        lowering.input_order,
        cropped(tuple(lowering.blocks)),
        chain[-1].output,
        np.argsort(lowering.order, axis=None),
    )


def _refuse(reasons: list[str]) -> None:
    if reasons:
        raise UnsupportedError([f"{reason}; {ELSEWHERE}" for reason in reasons])


def _outside_a_chain(graph: Graph, split: Partition) -> list[str]:
    if not split.on_engine:
        return ["the model has no layer for the streaming engine"]
    reasons = []
    if len(graph.inputs) != 1:
        reasons.append(f"the streaming engine takes one input, not {len(graph.inputs)}")
    previous = graph.inputs[0].tensor
    for layer in split.on_engine:
        kind = layer.function if isinstance(layer, Lookup) else layer.kind
        if not runs(layer):
            lack = f"{kind} only in int8" if is_activation(layer) else f"no {kind} stage"
            reasons.append(f"{layer.name}: the streaming engine has {lack}")
        elif layer.variables != [previous]:
            reasons.append(f"{layer.name}: it starts a branch, and the streaming engine is a chain")
        elif layer.output.format != previous.format:
            reasons.append(f"{layer.name}: the streaming engine runs a whole model in one format")
        previous = layer.output
    inner = sorted(tensor.name for tensor in split.results if tensor is not previous)
    return reasons + [
        f"{name}: the streaming engine gives only its last layer's output" for name in inner
    ]


class _StreamLowering:
    """`order` says where each element of the latest tensor is in the stream, which has `shape`."""

    def __init__(self, source: Tensor) -> None:
        self.blocks: list[Block] = []
        self.reasons: list[str] = []
        self.pad: Pad | None = None
        self.input_order = np.arange(source.size)
        self.format = source.format
        self._stream(source.shape)

    def _stream(self, shape: Shape) -> None:
        self.shape = shape
        self.order: Wide = np.arange(np.prod(shape)).reshape(shape)

    def add(self, layer: Layer) -> None:
        if self.pad and not isinstance(layer, Conv | MaxPool | AveragePool):
            self.reasons.append(f"{self.pad.name}: padding must lead into a convolution or pool")
            self._stream(layer.inputs[0].shape)
            self.pad = None
        if isinstance(layer, Reshape):
            self.order = self.order.reshape(layer.output.shape)
        elif isinstance(layer, Transpose):
            self.order = self.order.transpose(layer.axes)
        elif isinstance(layer, Pad):
            self.pad = layer
            if layer.output.shape[2] != layer.inputs[0].shape[2]:
                self.reasons.append(f"{layer.name}: the streaming engine cannot pad channels")
        elif is_activation(layer):
            self._activate(layer)
        elif isinstance(layer, Clip):
            self._clip(layer)
        else:
            if isinstance(layer, Conv):
                self._conv(layer)
            elif isinstance(layer, MaxPool):
                self._max_pool(layer)
            elif isinstance(layer, AveragePool | Mean):
                self._average(layer)
            self.pad = None
            self._stream(layer.output.shape)

    def _clip(self, layer: Clip) -> None:
        if not self.blocks:
            self._window(layer, POINT)
            self._copy(layer)
        self._join(layer, ())

    def _window(self, layer: Layer, window: Window) -> Window:
        """The layer's window on the stream, with any padding layer before it taken in."""
        channels = self.order.shape[2]
        if not self.blocks:
            self.input_order = self.order.ravel()
            self._stream((*self.order.shape[:2], channels))
        same_channels = (
            channels == self.shape[2] and (self.order % channels == range(channels)).all()
        )
        whole = window.covers(*self.order.shape[:2]) and not self.pad
        if whole and same_channels and isinstance(layer, _POOLS):
            return Window(self.shape[:2])
        if self.order.shape != self.shape or (np.diff(self.order.ravel()) != 1).any():
            self.reasons.append(
                f"{layer.name}: it reads a reshaped map, which only a linear layer can"
            )
            self._stream((*self.order.shape[:2], channels))
        if self.pad:
            top, left, _ = self.pad.before
            rows, columns, _ = np.subtract(self.pad.output.shape, self.shape)
            sides = np.add(window.padding, (top, rows - top, left, columns - left)).tolist()
            window = replace(window, padding=tuple(sides))
        if window.padding[0] >= window.span[0] or window.padding[2] >= window.span[1]:
            self.reasons.append(f"{layer.name}: its first window is wholly in the padding")
        return window

    def _fill(self, layer: Layer, own_window: Window, own: int, mixes: bool) -> int:
        """The code in the padding. `mixes` is whether a padding layer's can stand with its own."""
        if self.pad and any(own_window.padding) and not (mixes and self.pad.value == own):
            self.reasons.append(f"{layer.name}: it is padded twice, in two ways")
        return self.pad.value if self.pad else own

    def _conv(self, layer: Conv) -> None:
        source, filters = layer.inputs[0], len(layer.weights)
        depthwise, bias = layer.groups == source.shape[2] > 1, layer.folded_bias
        weights = (layer.weights if depthwise else layer.ungrouped_weights).astype(np.int64)
        if layer.window.covers(*source.shape[:2]) and not depthwise and not self.pad:
            if not self.blocks and self.shape[:2] == (1, 1):
                self.shape = (1, source.size, 1)  # a vector comes in a value at a time
            flat = weights.reshape(filters, -1)[:, np.argsort(self.order, axis=None)]
            kind, window, weights = "dense", Window(self.shape[:2]), flat.reshape(-1, *self.shape)
        else:
            kind, window = "depthwise" if depthwise else "conv", self._window(layer, layer.window)
        fill = self._fill(layer, layer.window, source.zero_point, mixes=True)
        rescale = _spread(layer.rescale, filters)
        self._append(
            layer, kind=kind, window=window, fill=fill, weights=weights, bias=bias, **rescale
        )

    def _average(self, layer: AveragePool | Mean) -> None:
        source, channels = layer.inputs[0], layer.output.shape[2]
        if isinstance(layer, Mean):
            window, fill = self._window(layer, layer.window), 0
            bias, rescale = layer.folded_bias, _spread(layer.rescale, channels)
        else:
            window = self._window(layer, layer.window)
            fill, bias = self._fill(layer, layer.window, 0, mixes=False), 0
            rescale = _division(self._counts(layer, source.shape, layer.window), channels)
        self._append(
            layer,
            kind="sum",
            window=window,
            fill=fill,
            weights=np.ones((channels, *window.kernel, 1), np.int64),
            bias=np.full(channels, bias),
            zero_point=layer.output.zero_point if isinstance(layer, Mean) else 0,
            **rescale,
        )

    def _max_pool(self, layer: MaxPool) -> None:
        window = self._window(layer, layer.window)
        self._counts(layer, self.shape, window)
        lowest = self.blocks[-1].lowest_output if self.blocks else self.format.lowest
        if self.pad and self.pad.value > lowest:
            self.reasons.append(f"{layer.name}: its padding could be a window's largest value")
        if not self.blocks or not self.blocks[-1].keeps_order:
            self._copy(layer)
        self._join(layer, () if window == POINT else (FusedPool(window, layer.output.shape[:2]),))

    def _join(self, layer: MaxPool | Clip, pools: tuple[FusedPool, ...]) -> None:
        block = replace(self.blocks[-1], pools=self.blocks[-1].pools + pools)
        if block.activation is None:
            lowest, highest = np.clip(block.clamp, *layer.clamp).tolist()
            self.blocks[-1] = replace(block, clamp=(lowest, highest))
        else:
            self.blocks[-1] = replace(block, activation=block.activation.clip(*layer.clamp))

    def _activate(self, layer: Layer) -> None:
        table = tabulated(layer)
        if not self.blocks:
            if self.order.shape[:2] != (1, 1):
                self._window(layer, POINT)
            elif self.shape[:2] == (1, 1) and len(table) == 1:
                self.shape = (1, self.order.size, 1)  # as for a linear layer
            self._copy(layer)
        if len(table) > 1:
            streamed, own = self.order % self.shape[2], np.zeros(self.shape[2], np.int64)
            own[streamed] = np.arange(len(table))
            if (own[streamed] != np.arange(len(table))).any():
                self.reasons.append(f"{layer.name}: its constants vary within a map")
            table = table[own]
        earlier = self.blocks[-1].activation
        table = table if earlier is None else looked_up(table, earlier)
        self.blocks[-1] = replace(self.blocks[-1], activation=table)

    def _copy(self, layer: Layer) -> None:
        channels = self.shape[2]
        self.blocks.append(
            Block(
                name=layer.name,
                kind="copy",
                source=self.shape,
                window=POINT,
                size=self.shape[:2],
                fill=0,
                weights=np.ones((channels, 1, 1, 1), np.int64),
                bias=np.zeros(channels, np.int64),
                zero_point=0,
                clamp=(self.format.lowest, self.format.highest),
                **_spread(shift_rescale(0), channels),
            )
        )

    def _counts(self, layer: Layer, shape: Shape, window: Window) -> Wide:
        """How many taps of each window are inside the image."""
        counts = window.taps_inside(*shape[:2])[..., None]
        if not counts.all():
            self.reasons.append(f"{layer.name}: one of its windows is wholly in the padding")
        return np.maximum(counts, 1)

    def _append(self, layer: Any, **fields: Any) -> None:
        own = {"size": layer.output.shape[:2], "zero_point": layer.output.zero_point}
        self.blocks.append(
            Block(name=layer.name, source=self.shape, clamp=layer.clamp, **(own | fields))
        )


def _spread(rescale: Rescale, channels: int) -> dict[str, Any]:
    multiplier, shift = (
        np.broadcast_to(part, (1, 1, channels)).astype(np.int64)
        for part in (rescale.multiplier, rescale.shift)
    )
    return {"multiplier": multiplier, "shift": shift, "rounding": rescale.rounding}


def _division(counts: Wide, channels: int) -> dict[str, Any]:
    """The rescale of an average: one for all outputs, or one for each if their counts differ."""
    if (counts == counts.flat[0]).all():
        counts = counts[:1, :1]
    rescale = reciprocal(counts.repeat(channels, axis=2))
    return {"multiplier": rescale.multiplier, "shift": rescale.shift, "rounding": rescale.rounding}
