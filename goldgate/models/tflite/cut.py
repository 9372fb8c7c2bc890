"""A TFLite file's outline, and the same file ending at other tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ..cut import ModelOutline, OutlineNode
from .file import IDENTIFIER, File


def _names(file: File) -> dict[int, str]:
    """Of each computed tensor. Converters write very long ones, so its layer's is taken."""
    names = {index: f"input {index}" for index in file.inputs}
    for number, operator in enumerate(file.operators):
        if operator.kind != "SHAPE" and names.keys() & operator.inputs:
            for place, index in enumerate(operator.outputs):
                suffix = f":{place}" * (len(operator.outputs) > 1)
                names[index] = f"{operator.kind.lower()}_{number}{suffix}"
    return names


def outline(file: File) -> ModelOutline:
    """What depends only on constants and shapes is left out."""
    names = _names(file)

    def named(indices: Sequence[int]) -> list[str]:
        return [names[index] for index in indices if index in names]

    operations = [
        OutlineNode(f"{x.kind.lower()}_{number}", named(x.inputs), named(x.outputs))
        for number, x in enumerate(file.operators)
        if named(x.outputs)
    ]
    return ModelOutline(operations, named(file.inputs), named(file.outputs))


def end_at(content: bytes, file: File, names: Sequence[str], model_name: str) -> tuple[bytes, File]:
    """With the named tensors or layers as the outputs.

    The content loses the later operators, which the runtimes may lack too.
    """
    numbers = {name: index for index, name in _names(file).items()}
    own = {file.tensors[index].name: name for name, index in numbers.items()}
    tensors = outline(file).tensors([own.get(name, name) for name in names], model_name)
    file = replace(file, outputs=[numbers[name] for name in tensors])

    whole = schema.ModelT.InitFromPackedBuf(content)
    graph, wanted, kept = whole.subgraphs[0], set(file.outputs), []
    for stored, operator in reversed(list(zip(graph.operators, file.operators, strict=True))):
        if wanted.intersection(operator.outputs):
            wanted.update(operator.inputs)
            kept.append(stored)
    graph.operators, graph.outputs, whole.signatureDefs = kept[::-1], file.outputs, None
    for buffer in whole.buffers:
        if buffer.offset > 1:  # stored after the flatbuffer
            buffer.data = np.frombuffer(content[buffer.offset :][: buffer.size], np.uint8)
            buffer.offset = buffer.size = 0
    builder = flatbuffers.Builder(len(content))
    builder.Finish(whole.Pack(builder), IDENTIFIER)
    return bytes(builder.Output()), file
