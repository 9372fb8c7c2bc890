"""Rules that fold a gain and an offset, such as a batch norm, into weights."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from goldgate.golden.graph import INT8, Layer, Tensor
from goldgate.golden.ops.movement import Concat, Reshape, Slice

from ..float_graph import UNLIMITED, Constant, Limited, Reals
from ..ops.add import FloatAdd
from ..ops.conv import FloatConv, StoredWeights, channel_affine
from ..ops.mask import FloatMask
from ..ops.multiply import FloatMultiply
from ..ops.rows.normalize import FloatNormalize
from .rules import Edit, Links


def as_affine(layer: Layer | None, by_element: bool = False) -> tuple[Tensor, Reals, Reals] | None:
    """The input, gains and offsets of a layer that scales and shifts each channel, or element."""
    if isinstance(layer, FloatConv):
        source, weights = layer.inputs[0], layer.weights
        unit = weights.shape == (source.shape[2], 1, 1, 1) and not any(layer.window.padding)
        kept = unit and source.shape == layer.output.shape and not layer.stored
        return (source, weights.ravel(), layer.bias) if kept else None
    if not isinstance(layer, FloatAdd | FloatMultiply) or isinstance(layer, FloatMask):
        return None
    for place, constant in enumerate(layer.inputs):
        source = layer.inputs[1 - place]
        if isinstance(constant, Constant) and (by_element or constant.shape[:2] == (1, 1)):
            if source.shape != layer.output.shape:
                return None
            values = np.broadcast_to(constant.values.reshape(constant.shape), source.shape)
            values = values if by_element else values[0, 0]
            if isinstance(layer, FloatMultiply):
                return source, values, np.zeros_like(values)
            signs = (1, -1 if layer.subtract else 1)
            return source, np.full_like(values, signs[1 - place]), signs[place] * values
    return None


def affine_into_maker(layer: Layer, links: Links) -> Edit | None:
    """Into the convolution or the normalization before it."""
    if not (isinstance(layer, Limited) and (found := as_affine(layer))):
        return None
    source, gain, offset = found
    conv = links.private_maker(source)
    if not isinstance(conv, FloatConv | FloatNormalize):
        return None
    if conv.limits != UNLIMITED or links.fixed(source):
        return None
    if isinstance(conv, FloatNormalize):
        scaled = replace(conv, gains=conv.gains * gain, offsets=conv.offsets * gain + offset)
        return {conv: [replace(scaled, output=layer.output, limits=layer.limits)], layer: []}
    stored = conv.stored
    if stored:  # a negative gain turns the codes over, which -128 would not survive
        codes = (stored.codes.T * np.sign(gain).astype(np.int8)).T
        kept = stored.codes.min() > INT8.lowest or gain.min() >= 0
        stored = StoredWeights(codes, stored.scales * np.abs(gain)) if kept else None
    fused = replace(
        conv,
        output=layer.output,
        weights=(conv.weights.T * gain).T,
        bias=conv.bias * gain + offset,
        stored=stored,
        limits=layer.limits,
    )
    return {conv: [fused], layer: []}


def affine_before_move(layer: Layer, links: Links) -> Edit | None:
    """Towards convolutions that are only joined and cropped, as a transposed one's phases are."""
    if not (isinstance(layer, Limited) and (found := as_affine(layer))):
        return None
    source, gain, offset = found
    move = links.private_maker(source)
    if isinstance(move, FloatConv) or not (move and _comes_from_convs(source, links)):
        return None
    affines, first = [], 0
    for part in move.inputs:
        channels = np.arange(first, first + part.shape[2]) % len(gain)
        first += part.shape[2] * (isinstance(move, Concat) and move.axis == 2)
        scaled = replace(part, name=f"{part.name} scaled")
        affine = channel_affine(layer.name, part, scaled, gain[channels], offset[channels])
        affines.append(replace(affine, limits=layer.limits))
    moved = replace(move, inputs=tuple(each.output for each in affines), output=layer.output)
    return {move: [*affines, moved], layer: []}


def _comes_from_convs(tensor: Tensor, links: Links) -> bool:
    maker = None if links.fixed(tensor) else links.private_maker(tensor)
    if isinstance(maker, FloatConv):
        return maker.limits == UNLIMITED
    if isinstance(maker, Concat):
        return all(_comes_from_convs(part, links) for part in maker.inputs)
    if not isinstance(maker, Slice | Reshape):
        return False
    before, after = maker.source.shape[2], tensor.shape[2]
    kept = before == after if isinstance(maker, Slice) else before % after == 0
    return kept and _comes_from_convs(maker.source, links)


def affine_into_reader(layer: Layer, links: Links) -> Edit | None:
    """Not through padding, where the offset would be added to zeros that never had it."""
    if not isinstance(layer, FloatConv) or layer.stored:
        return None
    maker = links.private_maker(layer.inputs[0])
    if not (isinstance(maker, Limited) and (found := as_affine(maker, is_dense(layer)))):
        return None
    source, gain, offset = found
    if maker.limits != UNLIMITED or links.fixed(maker.output):
        return None
    if any(layer.window.padding) and offset.any():
        return None
    return {layer: [replace(with_affine_input(layer, gain, offset), inputs=(source,))]}


def is_dense(layer: Layer) -> bool:
    """Whether it has a weight of its own for each input element and output."""
    if not isinstance(layer, FloatConv) or any(layer.window.padding):
        return False
    return layer.weights.shape[1:] == layer.inputs[0].shape and layer.output.shape[:2] == (1, 1)


def with_affine_input(layer: FloatConv, gain: Reals, offset: Reals) -> FloatConv:
    """The layer that makes of `x` what this one makes of `gain * x + offset`.

    Both have a value for each channel or, if the layer is dense, may have the input's shape.
    """
    filters, *_, depth = layer.weights.shape
    if gain.ndim == 1:
        gain, offset = (
            np.repeat(values.reshape(layer.groups, 1, 1, depth), filters // layer.groups, axis=0)
            for values in (gain, offset)
        )
    bias = layer.bias + (layer.weights * offset).sum(axis=(1, 2, 3))
    return replace(layer, weights=layer.weights * gain, bias=bias, stored=None)


def affine_as_conv(layer: Layer, links: Links) -> Edit | None:
    """A convolution has a scale for each channel, so the constant is not rounded to one."""
    if isinstance(layer, FloatAdd | FloatMultiply) and (found := as_affine(layer)):
        conv = channel_affine(layer.name, found[0], layer.output, *found[1:])
        return {layer: [replace(conv, limits=layer.limits)]}
    return None
