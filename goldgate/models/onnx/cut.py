"""An ONNX model's outline, and the same model ending at other tensors."""

from __future__ import annotations

from collections.abc import Sequence

import onnx

from ..cut import ModelOutline, OutlineNode
from .file import name_of


def outline(model: onnx.ModelProto) -> ModelOutline:
    """What depends only on constants and shapes is left out."""
    graph, operations = model.graph, []
    inputs = {value.name for value in graph.input} - {tensor.name for tensor in graph.initializer}
    computed = set(inputs)
    for node in graph.node:
        reads = [name for name in node.input if name in computed]
        if reads and node.op_type not in ("Shape", "Size"):
            operations.append(OutlineNode(name_of(node), reads, [*filter(None, node.output)]))
            computed.update(operations[-1].makes)
    return ModelOutline(operations, inputs, [value.name for value in graph.output])


def end_at(model: onnx.ModelProto, names: Sequence[str], model_name: str) -> None:
    """Makes the named tensors or layers the model's outputs."""
    tensors = outline(model).tensors(names, model_name)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tensors)
