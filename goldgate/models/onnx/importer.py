"""Walks an ONNX graph, float or QDQ, and makes its float graph."""

from __future__ import annotations

from contextlib import suppress
from math import prod

from goldgate.golden import layers

from ..builder import Builder
from ..float_graph import FloatGraph
from ..graph_builder import Refusal
from ..views import TensorView
from .file import Probe
from .node import Node
from .operators import OPERATORS, kind_of, missing


def _apply(node: Node) -> dict[str, TensorView]:
    kind = kind_of(node.proto)
    if kind not in OPERATORS:
        raise Refusal(missing(kind))
    result = OPERATORS[kind](node)
    if node.unread:
        raise Refusal(f"its attribute {', '.join(node.unread)} is not understood")
    results = [result] if isinstance(result, TensorView) else result
    made = {}
    for position, name in enumerate(node.proto.output):
        view = results[position] if position < len(results) else None
        if name and view is not None:
            whole = node.probe.values[name]
            if view.index.size * node.probe.batch != whole.size:
                raise Refusal("it mixes the samples of a batch; export the model with a batch of 1")
            made[name] = view if node.probe.batch > 1 else view.reshaped(whole.shape)
        elif name and (node.readers(name) or name in node.probe.outputs):
            raise Refusal(f"its output {position} ({name}) is not supported")
    return made


def import_onnx(probe: Probe, channels_first: bool) -> FloatGraph:
    builder = Builder()
    builder.notes += probe.notes
    views: dict[str, TensorView] = {}
    for name, shape in probe.sample_shapes.items():
        dtype = "float32" if probe.dtypes[name].kind == "f" else probe.dtypes[name].name
        view = builder.input(name, shape, dtype, channels_first)
        views[name] = view.reshaped((1,) * (len(probe.shapes[name]) - len(shape)) + shape)

    for proto in probe.nodes:
        if probe.varying.intersection(proto.output):
            with builder.operator(probe.name_of(proto), kind_of(proto)):
                views |= _apply(Node(proto, probe, builder, views))
            for name in set(filter(None, proto.output)) - views.keys():
                with suppress(Refusal, AttributeError):  # a sequence has no shape
                    views[name] = builder.unknown(probe.for_one_sample(probe.values[name].shape))

    classes = {layer.output for layer in builder.layers if isinstance(layer, layers.ArgMax)}
    for name in probe.outputs:
        with builder.operator(name, "output"):
            if name not in views:
                raise Refusal("no supported operator computes it from the inputs")
            view, found = views[name], probe.values[name].dtype
            kept = found.name in (
                ("int32", "int64") if view.tensor in classes else ("int8", "uint8")
            )
            batched = view.shape[:1] == (1,) and prod(view.shape[1:]) == view.index.size
            sample = view.reshaped(view.shape[1:] if batched else view.shape)
            builder.output(name, sample, found.name if kept else "float32")
    for port in builder.inputs:
        if port.dtype != "float32" and port.tensor.name not in builder.scales:
            builder.reasons.append(
                f"{port.name} (input): no Cast or DequantizeLinear gives its scale"
            )
    builder.origins = views
    return builder.finish()
