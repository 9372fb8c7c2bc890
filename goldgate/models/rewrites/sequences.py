"""Rules for attention and loops."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from goldgate.golden.graph import Layer, Port, Tensor
from goldgate.golden.ops.movement import Concat, Move, Reshape, Slice
from goldgate.golden.ops.softmax import Softmax

from ..float_graph import UNLIMITED, Constant
from ..ops.add import FloatAdd
from ..ops.mask import LEAST_MASK, FloatMask
from ..ops.matmul import FloatMatMul
from ..ops.multiply import FloatMultiply
from ..ops.recurrent.scan import FloatScan
from .affine import as_affine
from .rules import Edit, Links


def gain_into_product(layer: Layer, links: Links) -> Edit | None:
    """The scale of attention's scores becomes that of their product."""
    if not (isinstance(layer, FloatMultiply) and (found := as_affine(layer))):
        return None
    source, gain, _ = found
    product = None if links.fixed(source) else links.private_maker(source)
    plain = layer.limits == UNLIMITED and gain.min() == gain.max() > 0
    if not (plain and isinstance(product, FloatMatMul)):
        return None
    scaled = replace(product, output=layer.output, gain=product.gain * float(gain[0]))
    return {product: [scaled], layer: []}


def _holds_a_mask(tensor: Tensor, links: Links) -> bool:
    if isinstance(tensor, Constant):
        return bool(np.abs(tensor.values).max() >= LEAST_MASK)
    maker = links.makers.get(tensor)
    if found := as_affine(maker):
        return np.abs(found[1:]).max() >= LEAST_MASK or _holds_a_mask(found[0], links)
    passes = isinstance(maker, FloatAdd | FloatMultiply | Move)
    return passes and any(_holds_a_mask(each, links) for each in maker.inputs)  # type: ignore[union-attr]


def mask_before_softmax(layer: Layer, links: Links) -> Edit | None:
    """Adding a huge negative number is masking, and must not set the scale of the scores."""
    if type(layer) is not FloatAdd or layer.subtract or links.fixed(*layer.tensors):
        return None
    reader: Layer | Port = layer
    while isinstance(reader, Reshape) or reader is layer:
        reader, *others = links.readers[reader.output]
        if others:
            return None
    if not isinstance(reader, Softmax | FloatMask) or layer.limits != UNLIMITED:
        return None
    for scores, mask in (layer.inputs, layer.inputs[::-1]):
        whole = scores.shape == layer.output.shape and not scores.is_constant
        if whole and _comes_from_scores(scores, links) and _holds_a_mask(mask, links):
            return {layer: [FloatMask(name=layer.name, inputs=(scores, mask), output=layer.output)]}
    return None


def _comes_from_scores(tensor: Tensor, links: Links) -> bool:
    """Whether it is more than a mask: weights or a product of two tensors have made it."""
    maker = links.makers.get(tensor)
    if maker is None or (maker.macs and not as_affine(maker)):
        return maker is not None
    return any(_comes_from_scores(each, links) for each in maker.variables)


def last_step_only(layer: Layer, links: Links) -> Edit | None:
    """A loop need not keep the steps that nothing reads."""
    scan = links.makers.get(layer.inputs[0])
    if not (isinstance(layer, Slice) and isinstance(scan, FloatScan) and links.alike(layer)):
        return None
    last = 0, 0 if scan.cell.reverse else scan.cell.steps - 1, 0
    if layer.begin != last or layer.output.shape != (1, 1, scan.output.shape[2]):
        return None
    return {layer: [replace(scan, name=f"{scan.name}.last", output=layer.output)]}


def steps_as_one(layer: Layer, links: Links) -> Edit | None:
    """Every step of a sequence, joined again in order, is that sequence."""
    parts = [links.makers.get(tensor) for tensor in layer.inputs]
    if not (isinstance(layer, Concat) and layer.axis < 2 and isinstance(parts[0], Slice)):
        return None
    whole = parts[0].source
    for number, part in enumerate(parts):
        if not (isinstance(part, Slice) and part.source is whole and links.alike(part)):
            return None
        if part.begin != (0, number, 0) or part.output.shape != (1, 1, whole.shape[2]):
            return None
    same = whole.size == layer.output.size and links.alike(layer)
    return (
        {layer: [Reshape(name=layer.name, inputs=(whole,), output=layer.output)]} if same else None
    )
