"""Rules that make one table or one layer of several functions."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from goldgate.golden.graph import Layer
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.movement import Reshape
from goldgate.golden.ops.softmax import ArgMax, LogSoftmax, Softmax

from ..float_graph import UNLIMITED, Constant
from ..ops.add import FloatAdd
from ..ops.clip import FloatClip
from ..ops.function import Formula, Function
from ..ops.multiply import FloatMultiply
from ..ops.selection.compare import FloatCompare
from ..ops.selection.gather import traced_indices
from ..refusal import Refusal
from ..views import TensorView
from .rules import Edit, Links

_POINTWISE = (Function, Formula, FloatClip, FloatAdd, FloatMultiply)


def _pointwise(layer: Layer | None) -> bool:
    return isinstance(layer, _POINTWISE) and all(
        tensor.size == 1 if isinstance(tensor, Constant) else tensor.shape == layer.output.shape
        for tensor in layer.inputs
    )


def formula(layer: Layer, links: Links) -> Edit | None:
    """The longest run of layers up to this one that is a function of one tensor."""
    if not _pointwise(layer):
        return None
    region, best = [layer], None
    while True:
        edge = {t for part in region for t in part.inputs if not isinstance(t, Constant)}
        edge -= {part.output for part in region}
        curved = (isinstance(part, Function | Formula) for part in region)
        branched = sum(not isinstance(t, Constant) for part in region for t in part.inputs)
        if len(edge) == 1 and len(region) > 1 and (any(curved) or branched > len(region)):
            best = tuple(edge), [part for part in links.model.layers if part in region]
        inner = [
            links.makers[tensor]
            for tensor in edge
            if _pointwise(links.makers.get(tensor))
            and all(reader in region for reader in links.readers[tensor])
            and not links.fixed(tensor)
        ]
        if not inner:
            break
        region.append(max(inner, key=links.model.layers.index))
    # Of an input whose scale is fixed, a table is exact even for a polynomial.
    if best is None or not (any(map(_bends, best[1])) or links.fixed(*best[0])):
        return None
    inputs, parts = best
    table = Formula(name=layer.name, inputs=inputs, output=layer.output, parts=tuple(parts))
    return {part: [table] if part is layer else [] for part in parts}


def _bends(layer: Layer) -> bool:
    return not isinstance(layer, FloatAdd | FloatMultiply) or layer.limits != UNLIMITED


def after_softmax(layer: Layer, links: Links) -> Edit | None:
    """An argmax needs no softmax, and the logarithm of one is a log-softmax."""
    maker = links.makers.get(layer.inputs[0])
    if isinstance(layer, ArgMax) and isinstance(maker, Softmax | LogSoftmax):
        return {layer: [replace(layer, inputs=maker.inputs)]}
    logarithm = isinstance(layer, Function) and layer.operator == "Log"
    if logarithm and isinstance(maker, Softmax) and maker.beta == 1:
        return {layer: [LogSoftmax(name=layer.name, inputs=maker.inputs, output=layer.output)]}
    return None


def compare_as_gather(layer: Layer, links: Links) -> Edit | None:
    """Indices have no scale, so a mask such as `ids != 0` is looked up as an embedding is."""
    if not isinstance(layer, FloatCompare) or len(layer.variables) != 1:
        return None
    (source,), ports = layer.variables, [x for x in links.model.inputs if x.kind == "indices"]
    if source.shape != layer.output.shape or any(
        t.size > 1 for t in layer.inputs if t is not source
    ):
        return None
    for port in ports:
        with suppress(Refusal):
            rows, view = port.choices or 1, TensorView.of(source)
            _, positions = traced_indices([port], links.model.layers, view, rows)
            sides = [t.values if isinstance(t, Constant) else np.arange(rows) for t in layer.inputs]
            holds = (np.greater_equal if layer.or_equal else np.greater)(*sides)
            values = holds.reshape(1, rows, 1).astype(np.float32)
            table = Constant(f"{layer.name} table", values.shape, 1.0, values=values)
            column = replace(layer.output, name=f"{layer.name} gathered", shape=(1, source.size, 1))
            if scale := links.scales.get(layer.output.name):
                links.scales.update({table.name: scale, column.name: scale})
            inputs = table, port.tensor
            gather = Gather(name=layer.name, inputs=inputs, output=column, positions=positions)
            return {
                layer: [gather, Reshape(name=column.name, inputs=(column,), output=layer.output)]
            }
    return None
