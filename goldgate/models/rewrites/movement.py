"""Rules that fold padding, crops, slices and clips into the layers beside them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from goldgate.golden.graph import Layer
from goldgate.golden.ops.movement import Reshape, Slice, Upsample

from ..float_graph import UNLIMITED, FloatGraph, Limited, Limits
from ..ops.clip import FloatClip
from ..ops.conv import FloatConv
from ..ops.pad import FloatPad
from ..ops.pool import FloatPool
from ..ops.registry import selects
from .rules import Edit, Links

_FEWEST_FILTERS = 16  # of a layer that is cut out of another: fewer would leave multipliers idle


def _within(limits: Limits, outer: Limits) -> Limits:
    low, high = np.clip(limits, *outer).tolist()
    return low, high


def pad_into_window(layer: Layer, links: Links) -> Edit | None:
    """Padding before a convolution or a max pool becomes the window's own."""
    pad = links.makers.get(layer.inputs[0])
    if not (isinstance(layer, FloatConv | FloatPool) and isinstance(pad, FloatPad)):
        return None
    source = pad.inputs[0]
    if source.shape[2] != pad.output.shape[2] or not links.alike(pad):
        return None
    top, left, _ = pad.before
    bottom, right, _ = np.subtract(pad.output.shape, source.shape) - pad.before
    top, bottom, left, right = np.add(layer.window.padding, (top, bottom, left, right)).tolist()
    window = replace(layer.window, padding=(top, bottom, left, right))
    if isinstance(layer, FloatConv):
        neutral = pad.value == 0
    else:
        floor = getattr(links.makers.get(source), "limits", UNLIMITED)[0]
        touches = max(top, bottom) < window.kernel[0] and max(left, right) < window.kernel[1]
        neutral = selects(layer) and touches and window.dilation == (1, 1)
        neutral &= pad.value <= max(floor, -1e30)
    return {layer: [replace(layer, inputs=(source,), window=window)]} if neutral else None


def crop_into_window(layer: Layer, links: Links) -> Edit | None:
    """A causal convolution is often one padded at both ends, and cut."""
    conv = links.private_maker(layer.inputs[0])
    if not (isinstance(layer, Slice) and isinstance(conv, FloatConv)):
        return None
    before = np.array(layer.begin)
    after = np.subtract(conv.output.shape, layer.output.shape) - before
    cut = np.column_stack([before, after])[:2].ravel() * np.repeat(conv.window.stride, 2)
    padding = tuple((conv.window.padding - cut).tolist())
    if max(layer.step) > 1 or before[2] or after[2] or min(padding) < 0 or not links.alike(layer):
        return None
    window = replace(conv.window, padding=padding)
    return {conv: [replace(conv, output=layer.output, window=window)], layer: []}


def upsamples_as_one(layer: Layer, links: Links) -> Edit | None:
    """Two upsamplings in a row are one."""
    first = links.private_maker(layer.inputs[0])
    if not (isinstance(layer, Upsample) and isinstance(first, Upsample)):
        return None
    rows = tuple(first.rows[row] for row in layer.rows)
    columns = tuple(first.columns[column] for column in layer.columns)
    both = replace(layer, inputs=first.inputs, rows=rows, columns=columns)
    return {layer: [both]} if links.alike(first) and links.alike(layer) else None


def clip_into_maker(layer: Layer, links: Links) -> Edit | None:
    """A clip becomes the limits of the layer before it."""
    if not (isinstance(layer, FloatClip) and links.alike(layer)):
        return None
    maker = links.private_maker(layer.inputs[0])
    if maker is None:
        return None
    if selects(maker) and not links.fixed(*maker.inputs) and _reaches_limited(maker, links):
        # Clipping first lets the layers before spend their codes on the values that remain.
        clips = [
            replace(layer, inputs=(source,), output=replace(source, name=f"{source.name} clipped"))
            for source in maker.inputs
        ]
        moved = replace(maker, inputs=tuple(clip.output for clip in clips), output=layer.output)
        return {maker: [*clips, moved], layer: []}
    if isinstance(maker, Limited):
        fused = replace(maker, output=layer.output, limits=_within(maker.limits, layer.limits))
        return {maker: [fused], layer: []}
    return None


def _reaches_limited(layer: Layer, links: Links) -> bool:
    if getattr(layer, "limits", UNLIMITED) != UNLIMITED:
        return False
    makers = [links.private_maker(source) for source in layer.inputs]
    return all(
        maker is not None
        and (isinstance(maker, Limited) or (selects(maker) and _reaches_limited(maker, links)))
        for maker in makers
    )


def slice_into_conv(layer: Layer, links: Links) -> Edit | None:
    """Queries, keys and values are often made by one layer. Apart, they need no copy."""
    conv = links.makers.get(layer.inputs[0])
    if not (isinstance(layer, Slice) and isinstance(conv, FloatConv) and conv.groups == 1):
        return None
    slices = [x for x in links.readers[conv.output] if isinstance(x, Slice) and links.alike(x)]
    shapes = [each.output.shape for each in slices]
    if len(slices) < max(len(links.readers[conv.output]), 2) or any(
        shape[:2] != conv.output.shape[:2] or shape[2] < _FEWEST_FILTERS for shape in shapes
    ):
        return None
    if sum(shape[2] for shape in shapes) > conv.output.shape[2]:
        return None

    def part(each: Slice) -> Layer:
        rows = each.begin[2] + each.step[2] * np.arange(each.output.shape[2])
        stored = conv.stored and replace(
            conv.stored,
            codes=conv.stored.codes[rows],
            scales=conv.stored.scales[rows],
            bias=None if conv.stored.bias is None else conv.stored.bias[rows],
        )
        own = {"weights": conv.weights[rows], "bias": conv.bias[rows], "stored": stored}
        return replace(conv, name=each.name, output=each.output, **own)  # type: ignore[arg-type]

    return {each: [part(each)] for each in slices}


def reshapes_into_ports(model: FloatGraph) -> FloatGraph:
    """The host can give an input in any shape at no cost."""
    links = Links(model)
    results = {port.tensor for port in model.outputs}
    inputs, absorbed = [], []
    for port in model.inputs:
        reader, *others = links.readers[port.tensor] or [port]
        plain = isinstance(reader, Reshape) and links.alike(reader) and not others
        plain &= port.channel_scaling is None  # which is in the layout of the port's tensor
        if plain and isinstance(reader, Layer) and reader.output not in results:
            absorbed.append(reader)
            port = replace(port, tensor=reader.output)
        inputs.append(port)
    kept = tuple(layer for layer in model.layers if layer not in absorbed)
    return replace(model, inputs=tuple(inputs), layers=kept)
