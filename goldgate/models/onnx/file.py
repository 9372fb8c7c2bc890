"""Loads an ONNX file, checks the form of its nodes, and names them."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from math import prod
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message

from goldgate.errors import InputError

from ..graph_builder import check_model_size
from ..ops.registry import ONNX_IMPORTS
from .session import OPSET, OnnxSession, RuntimeFailure, model_of

OLDEST_OPSET = 7
QUANTIZATION = ("QuantizeLinear", "DequantizeLinear")


def kind_of(node: onnx.NodeProto) -> str:
    """The operator's name, with its domain unless it is a standard one."""
    standard = node.domain in ("", "ai.onnx") or node.op_type in QUANTIZATION
    return node.op_type if standard else f"{node.domain}.{node.op_type}"


def name_of(node: onnx.NodeProto) -> str:
    """What messages and reports call the node's layer."""
    name = node.name.strip("/") or next(iter(node.output), "")
    return name if name and not name.isdigit() else f"{node.op_type.lower()}_{name}"


@cache
def newest_opset() -> int:
    """The newest that the installed ONNX Runtime loads, which may be older than onnx's own."""
    identity = [onnx.helper.make_node("Identity", ["x"], ["y"])]
    for opset in range(onnx.defs.onnx_opset_version(), OPSET, -1):
        with suppress(RuntimeFailure):
            OnnxSession(model_of(identity, {"x": [1]}, ["y"], opset=opset))
            return opset
    return OPSET


def _is_text(message: Message) -> bool:
    """Whether every string is UTF-8. Protobuf hands back any other as bytes."""
    for field, content in message.ListFields():
        values = content if field.is_repeated else [content]
        if field.type == field.TYPE_STRING and any(isinstance(v, bytes) for v in values):
            return False
        if field.type == field.TYPE_MESSAGE and not all(map(_is_text, values)):
            return False
    return True


def load(content: bytes, path: Path) -> onnx.ModelProto:
    """The model in a file's content, with any weights that it keeps in files beside it."""
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.output and model.opset_import and _is_text(model)):
        raise InputError(
            f"{path.name} is cut short, damaged, or neither an ONNX nor a TFLite model "
            f"({len(content):,} bytes); copy or export it again"
        )
    check_model_size(sum(prod(tensor.dims) for tensor in model.graph.initializer))
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (onnx.checker.ValidationError, OSError, ValueError) as error:
        entries = (entry for tensor in model.graph.initializer for entry in tensor.external_data)
        files = ", ".join(sorted({entry.value for entry in entries if entry.key == "location"}))
        raise InputError(
            f"{path.name} keeps its weights in {files}, which is missing or cut short; "
            f"put it beside the model, in {path.parent}"
        ) from error
    return model


def opset_of(model: onnx.ModelProto) -> int:
    """That of the standard operators, or 0 if the model names none."""
    versions = (entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    return int(max(versions, default=0))


def validate(model: onnx.ModelProto, name: str) -> None:
    """Checks each node's form, which is read before ONNX Runtime sees the model."""
    opset = opset_of(model)
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = onnx.IR_VERSION, {"": opset}
    for node in model.graph.node:
        if not node.domain and node.op_type in ONNX_IMPORTS:
            try:
                onnx.checker.check_node(node, context)
            except onnx.checker.ValidationError as error:
                reason = str(error).splitlines()[0]
                raise InputError(
                    f"{name} is no valid ONNX model ({reason}); export it again"
                ) from error
