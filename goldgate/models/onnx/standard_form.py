"""Brings an ONNX model into the form that the importer reads: standard nodes of a known opset."""

from __future__ import annotations

from typing import NamedTuple

import onnx
import onnx.version_converter

from goldgate.errors import InputError

from .classical_operators import CLASSICAL
from .file import OLDEST_OPSET, newest_opset, opset_of
from .quantized_operators import CONTRIBUTED, QLINEAR, QONNX
from .rewriting import Replacement, Rewritten, rewrite
from .session import OPSET

_REPLACEMENTS = {
    "": QLINEAR,
    CONTRIBUTED: QLINEAR,
    "ai.onnx.ml": CLASSICAL,
    **dict.fromkeys(("qonnx.custom_op.general", "finn.custom_op.general", "onnx.brevitas"), QONNX),
}
_REPLACING_OPSET = 13  # the oldest that has every node of a replacement
_KEEPS_VALUES = ("Identity", "Reshape", "Cast", "Flatten", "Squeeze", "Unsqueeze")


class StandardForm(NamedTuple):
    """`classes` has the labels of each output that is imported as their index."""

    model: onnx.ModelProto
    notes: list[str]
    classes: dict[str, tuple[int, ...]]


def _replacement(node: onnx.NodeProto) -> Replacement | None:
    return _REPLACEMENTS.get(node.domain, {}).get(node.op_type)


def _set_opset(model: onnx.ModelProto, domain: str, version: int) -> None:
    others = [
        (x.domain, x.version) for x in model.opset_import if x.domain not in (domain, "ai.onnx")
    ]
    del model.opset_import[:]
    model.opset_import.extend(onnx.helper.make_opsetid(*x) for x in (*others, (domain, version)))


def _converted(model: onnx.ModelProto, name: str, wanted: int) -> onnx.ModelProto:
    if not any(node.domain in ("", "ai.onnx") for node in model.graph.node):
        _set_opset(model, "", wanted)
        return model
    try:
        return onnx.version_converter.convert_version(model, wanted)
    except Exception as error:  # the converter raises many kinds, all for what it cannot convert
        reason = (str(error).strip().splitlines() or [""])[0].rpartition("failed: ")[2]
        raise InputError(
            f"{name} uses opset {opset_of(model)}, and ONNX cannot convert it to {wanted} "
            f"({reason}); export it with an opset from {OLDEST_OPSET} to {newest_opset()}"
        ) from error


def _classes_of(name: str, done: Rewritten) -> tuple[int, ...] | None:
    while name not in done.classes:
        if not (maker := done.makers.get(name)) or maker.op_type not in _KEEPS_VALUES:
            return None
        name = maker.input[0]
    return done.classes[name]


def standard_form(model: onnx.ModelProto, name: str) -> StandardForm:
    """The model may be changed in place."""
    foreign = sorted({node.op_type for node in model.graph.node if _replacement(node)})
    opset, notes = opset_of(model), []
    wanted = max(opset, _REPLACING_OPSET if foreign else OLDEST_OPSET)
    wanted = min(wanted, newest_opset()) if wanted > OPSET else wanted
    if wanted != opset:
        model = _converted(model, name, wanted)
        notes += [] if foreign else [f"The model was converted from opset {opset} to {wanted}."]
    if not foreign:
        return StandardForm(model, notes, {})
    done = rewrite(model, _replacement)
    model.ir_version = max(model.ir_version, onnx.IR_VERSION_2020_5_8)
    if any(node.domain == CONTRIBUTED for node in done.nodes):
        _set_opset(model, CONTRIBUTED, 1)
    notes.append(
        f"Standard operators stand for {', '.join(foreign)}, in the import and in ONNX Runtime."
    )
    outputs = {output.name: _classes_of(output.name, done) for output in model.graph.output}
    classes = {k: v for k, v in outputs.items() if v and v != tuple(range(len(v)))}
    return StandardForm(model, notes + done.notes, classes)
