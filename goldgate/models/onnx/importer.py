"""Walks an ONNX graph, float or QDQ, and makes its float graph."""

from __future__ import annotations

from contextlib import suppress
from math import prod

import numpy as np

from goldgate.golden.graph import Layer
from goldgate.golden.ops.softmax import ArgMax

from ..float_graph import FloatGraph
from ..graph_builder import GraphBuilder
from ..ops.registry import ONNX_IMPORTS, commutes_with_rounding
from ..refusal import ACROSS_THE_BATCH, Refusal, no_such_operator, require
from ..views import TensorView
from .adaptive_pools import with_adaptive_pools
from .batch import across_the_batch
from .file import name_of
from .masks import with_finite_masks
from .node import OnnxNode
from .probe import CODE_TYPES, Probe
from .qdq import place_roundings


def _pass_codes_on(node: OnnxNode, added: list[Layer]) -> None:
    """Between QuantizeLinear and DequantizeLinear, a node may move or clip codes and no more."""
    require(
        all(map(commutes_with_rounding, added)),
        "it computes on codes, where only moving and clipping them is supported; "
        "put a DequantizeLinear before it",
    )
    for layer in added:
        node.builder.scales[layer.output.name] = node.codes_scale()


def _apply(node: OnnxNode, mixed: set[str]) -> dict[str, TensorView]:
    probe, outputs = node.probe, node.proto.output
    across = ACROSS_THE_BATCH.format(batch=probe.batch)
    require(node.kind in ONNX_IMPORTS, no_such_operator(node.kind))
    require(mixed.isdisjoint(outputs), across)
    known = len(node.builder.layers)
    result = ONNX_IMPORTS[node.kind](node)
    require(not node.unread, f"its attribute {', '.join(node.unread)} is not understood")
    if node.reads_codes and probe.type_of(outputs[0]) in CODE_TYPES:
        _pass_codes_on(node, node.builder.layers[known:])
    results = [result] if isinstance(result, TensorView) else result
    made = {}
    for position, name in enumerate(outputs):
        if name and position < len(results):
            view, whole = results[position], probe.values[name]
            require(probe.batch == 1 or view.index.size * probe.batch == whole.size, across)
            made[name] = view if probe.batch > 1 else view.reshaped(whole.shape)
        elif name and (probe.readers[name] or name in probe.outputs):
            raise Refusal(f"its output {position} ({name}) is not supported")
    return made


def _add_outputs(builder: GraphBuilder, probe: Probe, views: dict[str, TensorView]) -> None:
    classes = {layer.output for layer in builder.layers if isinstance(layer, ArgMax)}
    others = ",".join(name for name in probe.outputs if name in probe.varying)
    remedy = f"leave it out with --outputs {others}" if others else "export the model again"
    constant = f"it does not depend on the inputs; {remedy}"
    for name in probe.outputs:
        with builder.operator(name, "output"):
            require(name in probe.varying or name in views, constant)
            require(name in views, "no supported operator computes it from the inputs")
            view, dtype = views[name], probe.type_of(name)
            require(dtype != "uint16", "it holds uint16 codes; end it with a DequantizeLinear")
            kept = dtype in (("int32", "int64") if view.tensor in classes else CODE_TYPES)
            batched = view.shape[:1] == (1,) and prod(view.shape[1:]) == view.index.size
            sample = view.reshaped(view.shape[1:] if batched else view.shape)
            builder.output(name, sample, dtype if kept else "float32")


def import_onnx(probe: Probe, channels_first: bool, whole_lstms: bool = False) -> FloatGraph:
    """`origins` are keyed by the tensors' names in the file."""
    builder = GraphBuilder(whole_lstms=whole_lstms)
    probe, masked = with_finite_masks(probe)
    builder.notes += probe.notes
    views: dict[str, TensorView] = {}
    for name, shape in probe.sample_shapes.items():
        dtype = "float32" if probe.dtypes[name].kind == "f" else probe.dtypes[name].name
        view = builder.input(name, shape, dtype, channels_first)
        views[name] = view.reshaped((1,) * (len(probe.shapes[name]) - len(shape)) + shape)

    mixed = across_the_batch(probe)
    for proto in with_adaptive_pools(probe):
        if probe.varying.intersection(proto.output):
            node = OnnxNode(proto, probe, builder, views)
            with builder.operator(name_of(proto), node.kind):
                views |= _apply(node, mixed)
            for name in set(proto.output) - views.keys():
                if isinstance(values := probe.values.get(name), np.ndarray):  # not a sequence
                    with suppress(Refusal):
                        views[name] = builder.unknown(probe.for_one_sample(values.shape))
            if mixed.intersection(proto.output):
                return builder.finish()  # which refuses; no shape after this one has a meaning

    _add_outputs(builder, probe, views)
    builder.reasons += [
        f"{port.name} (input): no Cast or DequantizeLinear gives its scale"
        for port in builder.inputs
        if port.dtype != "float32" and port.tensor.name not in builder.scales
    ]
    builder.origins = {name: view for name, view in views.items() if name not in masked}
    return place_roundings(builder.finish())
