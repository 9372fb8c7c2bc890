"""From an integer graph to a chain of blocks, or to every reason why there is none."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden import layers
from goldgate.golden.graph import Format, Graph, Layer, Shape, Tensor, Wide
from goldgate.golden.layers import Window
from goldgate.golden.windows import taps

from .activations import WIDEST_CODE, is_activation, looked_up, tabulated, variables
from .blocks import POINT, Block, Chain, Pool, covers, cropped

ELSEWHERE = "use --engine array"
_POOLS = (layers.MaxPool, layers.AveragePool, layers.Mean)
_VIEWS = (layers.Reshape, layers.Transpose)
_SUPPORTED = (layers.Conv, layers.Pad, *_POOLS, *_VIEWS)


def lower(graph: Graph) -> Chain:
    """Raises `UnsupportedError`."""
    chain = [layer for layer in graph.layers if not isinstance(layer, layers.HostLayer)]
    _refuse(_outside_a_chain(graph, chain))
    lowering = _Lowering(graph.inputs[0].tensor, graph.format)
    for layer in chain:
        lowering.add(layer)
    if lowering.pad or not lowering.blocks:
        lowering.reasons.append(f"{chain[-1].name}: the pipeline must end in a convolution or pool")
    _refuse(lowering.reasons)
    return Chain(
        graph.inputs[0].tensor,
        lowering.input_order,
        cropped(tuple(lowering.blocks)),
        chain[-1].output,
        np.argsort(lowering.order, axis=None),
    )


def _refuse(reasons: list[str]) -> None:
    if reasons:
        raise UnsupportedError([f"{reason}; {ELSEWHERE}" for reason in reasons])


def _outside_a_chain(graph: Graph, chain: list[Layer]) -> list[str]:
    if not chain:
        return ["the model has no layer for the streaming engine"]
    reasons = [f"the streaming engine takes one input, not {len(graph.inputs)}"]
    reasons *= len(graph.inputs) != 1
    previous = graph.inputs[0].tensor
    for layer in chain:
        kind = layer.function if isinstance(layer, layers.Lookup) else type(layer).__name__
        if not isinstance(layer, _SUPPORTED) and not is_activation(layer):
            reasons.append(f"{layer.name}: the streaming engine has no {kind} stage")
        elif is_activation(layer) and graph.format.bits > WIDEST_CODE:
            reasons.append(f"{layer.name}: the streaming engine has {kind} only in int8")
        elif variables(layer) != [previous]:
            reasons.append(f"{layer.name}: it starts a branch, and the streaming engine is a chain")
        previous = layer.output
    on_host = [layer for layer in graph.layers if layer not in chain]
    ends = [port.tensor for port in graph.outputs] + [layer.inputs[0] for layer in on_host]
    inner = {end.name for end in ends} - {previous.name, *(layer.output.name for layer in on_host)}
    return reasons + [
        f"{name}: the streaming engine gives only its last layer's output" for name in sorted(inner)
    ]


class _Lowering:
    """`order` says where each element of the latest tensor is in the stream, which has `shape`."""

    def __init__(self, source: Tensor, format: Format) -> None:
        self.blocks: list[Block] = []
        self.reasons: list[str] = []
        self.pad: layers.Pad | None = None
        self.input_order = np.arange(source.size)
        self.format = format
        self._stream(source.shape)

    def _stream(self, shape: Shape) -> None:
        self.shape = shape
        self.order: Wide = np.arange(np.prod(shape)).reshape(shape)

    def add(self, layer: Layer) -> None:
        if self.pad and not isinstance(layer, layers.Conv | layers.MaxPool | layers.AveragePool):
            self.reasons.append(f"{self.pad.name}: padding must lead into a convolution or pool")
            self._stream(layer.inputs[0].shape)
            self.pad = None
        if isinstance(layer, layers.Reshape):
            self.order = self.order.reshape(layer.output.shape)
        elif isinstance(layer, layers.Transpose):
            self.order = self.order.transpose(layer.axes)
        elif isinstance(layer, layers.Pad):
            self.pad = layer
            if layer.output.shape[2] != layer.inputs[0].shape[2]:
                self.reasons.append(f"{layer.name}: the streaming engine cannot pad channels")
        elif is_activation(layer):
            self._activate(layer)
        elif isinstance(layer, layers.MaxPool) and self._only_clamps(layer):
            self._join(layer, ())
        else:
            if isinstance(layer, layers.Conv):
                self._conv(layer)
            elif isinstance(layer, layers.MaxPool):
                self._max_pool(layer)
            elif isinstance(layer, layers.AveragePool | layers.Mean):
                self._average(layer)
            self.pad = None
            self._stream(layer.output.shape)

    def _only_clamps(self, layer: layers.MaxPool) -> bool:
        return layer.window == POINT and bool(self.blocks) and not self.pad

    def _window(self, layer: Layer, window: Window) -> Window:
        """The layer's window on the stream, with any padding layer before it taken in."""
        channels = self.order.shape[2]
        if not self.blocks:
            self.input_order = self.order.ravel()
            self._stream((*self.order.shape[:2], channels))
        same_channels = (
            channels == self.shape[2] and (self.order % channels == range(channels)).all()
        )
        whole = covers(window, self.order.shape[:2]) and not self.pad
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
            self.reasons.append(f"{layer.name}: its first window lies wholly in the padding")
        return window

    def _fill(self, layer: Layer, own_window: Window, own: int, mixes: bool) -> int:
        """The code in the padding. `mixes` is whether a padding layer's can stand with its own."""
        if self.pad and any(own_window.padding) and not (mixes and self.pad.value == own):
            self.reasons.append(f"{layer.name}: it is padded twice, in two ways")
        return self.pad.value if self.pad else own

    def _conv(self, layer: layers.Conv) -> None:
        source, filters = layer.inputs[0], len(layer.weights)
        weights = layer.weights.astype(np.int64)
        bias = layer.bias.astype(np.int64) - source.zero_point * weights.sum(axis=(1, 2, 3))
        depthwise = layer.groups == source.shape[2] > 1
        if not depthwise:
            weights = _ungrouped(weights, layer.groups)
        if covers(layer.window, source.shape[:2]) and not depthwise and not self.pad:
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

    def _average(self, layer: layers.AveragePool | layers.Mean) -> None:
        source, channels = layer.inputs[0], layer.output.shape[2]
        if isinstance(layer, layers.Mean):
            rows, columns = np.floor_divide(source.shape, layer.output.shape)[:2].tolist()
            window, fill = self._window(layer, Window((rows, columns))), 0
            bias, rescale = -rows * columns * source.zero_point, _spread(layer.rescale, channels)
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
            zero_point=layer.output.zero_point if isinstance(layer, layers.Mean) else 0,
            **rescale,
        )

    def _max_pool(self, layer: layers.MaxPool) -> None:
        window = self._window(layer, layer.window)
        self._counts(layer, self.shape, window)
        lowest = self.blocks[-1].lowest_output if self.blocks else self.format.lowest
        if self.pad and self.pad.value > lowest:
            self.reasons.append(f"{layer.name}: its padding could be a window's largest value")
        if not self.blocks or not self.blocks[-1].keeps_order:
            self._copy(layer)
        self._join(layer, () if window == POINT else (Pool(window, layer.output.shape[:2]),))

    def _join(self, layer: layers.MaxPool, pools: tuple[Pool, ...]) -> None:
        block = replace(self.blocks[-1], pools=self.blocks[-1].pools + pools)
        if block.activation is None:
            lowest, highest = np.clip(block.clamp, *layer.clamp).tolist()
            self.blocks[-1] = replace(block, clamp=(lowest, highest))
        else:
            self.blocks[-1] = replace(block, activation=block.activation.clip(*layer.clamp))

    def _activate(self, layer: Layer) -> None:
        table = tabulated(layer, self.format)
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
        unchanged = layers.Rescale(np.array([1 << 30]), np.array([1]), "single")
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
                **_spread(unchanged, channels),
            )
        )

    def _counts(self, layer: Layer, shape: Shape, window: Window) -> Wide:
        """How many taps of each window lie in the image."""
        counts: Wide = taps(np.ones((1, *shape[:2], 1)), window, 0, np.int64).sum(axis=(0, 3, 4))
        if not counts.all():
            self.reasons.append(f"{layer.name}: one of its windows lies wholly in the padding")
        return np.maximum(counts, 1)

    def _append(self, layer: Any, **fields: Any) -> None:
        own = {"size": layer.output.shape[:2], "zero_point": layer.output.zero_point}
        self.blocks.append(
            Block(name=layer.name, source=self.shape, clamp=layer.clamp, **(own | fields))
        )


def _ungrouped(weights: Wide, groups: int) -> Wide:
    """A grouped convolution as a full one, with zeros between the groups."""
    filters, _, _, depth = weights.shape
    own = np.arange(filters)[:, None] // (filters // groups) == np.arange(groups * depth) // depth
    return np.where(own[:, None, None], np.tile(weights, groups), 0)


def _spread(rescale: layers.Rescale, channels: int) -> dict[str, Any]:
    multiplier, shift = (
        np.broadcast_to(part, (1, 1, channels)).astype(np.int64)
        for part in (rescale.multiplier, rescale.shift)
    )
    return {"multiplier": multiplier, "shift": shift, "rounding": rescale.rounding}


def _division(counts: Wide, channels: int) -> dict[str, Any]:
    """A rescale a hair above 1 / count, which sends ties away from zero for sums below 2**29."""
    if (counts == counts.flat[0]).all():
        counts = counts[:1, :1]
    counts = counts.repeat(channels, axis=2)
    bits = np.ceil(np.log2(counts)).astype(np.int64)
    multiplier = (np.int64(1) << (30 + bits)) // counts + 1
    return {"multiplier": multiplier, "shift": 1 - bits, "rounding": "single"}
