"""A softmax that other layers follow. It runs on an engine, so it must be one of TFLite Micro's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import INT8, INT16, Format, Graph, Layer, Tensor
from goldgate.golden.ops.softmax import INT16_SCALE, Softmax
from goldgate.golden.partition import partition

from ...float_graph import FloatGraph
from ...quantization.encoding import Dictated, Encoding
from ..multiply import integer_multiply
from ..registry import dictated_encodings, quantization_rule
from ..softmax import softmax_output

if TYPE_CHECKING:
    from ...quantization.lowering import Lowering
    from ...quantization.scaling import Scaling


@dataclass(frozen=True, eq=False, kw_only=True)
class InnerSoftmax(Softmax):
    """The float layer. A final softmax stays a `Softmax`, which may have any output scale."""


def with_inner_softmaxes(model: FloatGraph) -> FloatGraph:
    """The graph with an `InnerSoftmax` for each softmax that the host does not compute."""
    on_host = partition(Graph(model.inputs, model.outputs, model.layers)).on_host
    layers = (
        InnerSoftmax(**vars(layer)) if type(layer) is Softmax and layer not in on_host else layer
        for layer in model.layers
    )
    return replace(model, layers=tuple(layers))


def _int16_shares(source: Format) -> Encoding:
    if source == INT8:
        return Encoding(INT16_SCALE / 2, INT16.lowest, INT16)
    return Encoding(INT16_SCALE, 0, INT16)


@dictated_encodings.register(InnerSoftmax)
def _encodings(layer: InnerSoftmax, scaling: Scaling) -> Dictated:
    if (format := scaling.scheme.format_of(layer.source)) == INT16:
        return Dictated(_int16_shares(format))
    return Dictated(Encoding.of(softmax_output(format, "", layer.output.shape, log=False)))


@quantization_rule.register(InnerSoftmax)
def _quantized(layer: InnerSoftmax, to: Lowering) -> Layer:
    """Any other output, as that of a QDQ file or in Qm.n, is rescaled from int16 shares."""
    direct = Softmax(**to.tensors_of(layer), beta=layer.beta)
    source, output = direct.source, direct.output
    if direct.is_integer or source.format.bits > INT16.bits:
        return direct
    scale, zero_point, format = _int16_shares(source.format)
    shares = Tensor(f"{output.name}.shares", output.shape, scale, zero_point, format=format)
    one = Tensor(
        f"{output.name}.one", (1, 1, 1), 1.0, data=np.ones((1, 1, 1), np.int16), format=INT16
    )
    to.made.append(replace(direct, output=shares))
    return integer_multiply(shares, one, output, name=f"{layer.name}.rescale")
