"""Tells a model's kind by its content and hands it to its importer. Runs no code from a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.softmax import ArgMax

from .float_graph import FloatGraph
from .graph_builder import LARGEST_FILE
from .ops.lstm import as_recurrent, has_lstm, suits_lstm_engine, without_batch
from .other_files import refuse_other_kinds, refuse_saved_model
from .pixel_range import pixel_max
from .rewrites.simplify import moved_values, simplify
from .sample_shapes import Shapes
from .source_model import Framework, Source


def _index_reasons(model: FloatGraph) -> list[str]:
    """A class index is no number to compute with, and neither is an index into a table."""
    indices = {layer.output: layer for layer in model.layers if isinstance(layer, ArgMax)}
    ids = {port.tensor: port.name for port in model.inputs if port.kind == "indices"}
    misread = [
        f"{layer.name}: it computes with input {ids[tensor]!r}, which also holds indices; "
        "give the indices an input of their own"
        for layer in model.layers
        for tensor in layer.inputs[: 1 if isinstance(layer, Gather) else None]
        if tensor in ids
    ]
    return misread + [
        f"{indices[tensor].name} (ArgMax): it must be the last layer, "
        f"but {layer.name} reads it; end the model there"
        for layer in model.layers
        for tensor in layer.inputs
        if tensor in indices
    ]


def _best_layout(importer: Callable[[bool], FloatGraph], usual: bool) -> FloatGraph:
    """No file says whether its inputs have their channels first; the right guess moves no data."""
    imported = importer(usual)
    model = simplify(imported)
    if moved_values(model):
        with suppress(UnsupportedError):
            model = min(model, simplify(importer(not usual)), key=moved_values)
    if reasons := _index_reasons(model):
        raise UnsupportedError(reasons)
    model = replace(model, pixel_max=tuple(pixel_max(imported, port) for port in imported.inputs))
    return as_recurrent(model) if has_lstm(model) else model


def _in_both_forms(read: Callable[[bool], Source], has_lstms: bool) -> Source:
    """`read` is told whether to keep LSTMs whole. The form that is likely to run comes first."""
    looped = read(False)
    if has_lstms:
        with suppress(UnsupportedError):
            whole = read(True)
            if not looped.quantized and suits_lstm_engine(whole.float_graph):
                return replace(whole, other_form=looped)
            return replace(looped, other_form=whole)
    return looped


def _without_batch(model: FloatGraph) -> FloatGraph:
    return replace(model, outputs=tuple(map(without_batch, model.outputs)))


def _from_tflite(content: bytes, name: str, outputs: Sequence[str]) -> Source:
    from .tflite import cut
    from .tflite import file as tflite_file
    from .tflite import importer as tflite_import
    from .tflite import interpreter as tflite_runtime

    file = tflite_file.read(content, name)
    if outputs:
        content, file = cut.end_at(content, file, outputs, name)
    has_lstms = any("LSTM" in operator.kind for operator in file.operators)

    def read(whole_lstms: bool) -> Source:
        importer = partial(tflite_import.import_tflite, file, whole_lstms=whole_lstms)
        model = _best_layout(importer, usual=False)
        if has_lstms:
            model = replace(_without_batch(model), inputs=tuple(map(without_batch, model.inputs)))
        return Source(name, model, tflite_runtime.framework(content, file, model), outline=outline)

    with (outline := cut.outline(file)).offering_a_cut():
        return _in_both_forms(read, has_lstms)


def from_onnx(model: Any, name: str, shapes: Shapes | None, outputs: Sequence[str]) -> Source:
    """Imports an ONNX model that is in memory."""
    from .onnx import cut, recurrent_batch
    from .onnx import file as onnx_file
    from .onnx import importer as onnx_import
    from .onnx.probe import Probe
    from .onnx.standard_form import standard_form

    onnx_file.validate(model, name)
    if outputs:
        cut.end_at(model, outputs, name)
    model, notes, classes = standard_form(model, name)
    kinds = {node.op_type for node in model.graph.node}
    recurrent = not kinds.isdisjoint(recurrent_batch.RECURRENT_OPERATORS)

    def read(whole_lstms: bool) -> Source:
        importer = partial(onnx_import.import_onnx, probe, whole_lstms=whole_lstms)
        found = _best_layout(importer, usual=True)
        ports = tuple(replace(port, classes=classes.get(port.name, ())) for port in found.outputs)
        found = replace(found, outputs=ports, notes=(*notes, *found.notes))
        framework = Framework("ONNX Runtime", probe.run, probe.tolerance, runs_in_any_thread=True)
        return Source(
            name, _without_batch(found) if recurrent else found, framework, outline=outline
        )

    with (outline := cut.outline(model)).offering_a_cut():
        probing = recurrent_batch.recurrent_probe if recurrent else Probe
        probe = probing(model, name, shapes)
        return _in_both_forms(read, "LSTM" in kinds)


def _from_file(path: Path, shapes: Shapes | None, outputs: Sequence[str]) -> Source:
    refuse_saved_model(path)
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is past the limit of {LARGEST_FILE >> 20:,} MiB for a model")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    if content[4:8] == b"TFL3":
        return _from_tflite(content, path.name, outputs)
    refuse_other_kinds(path, content)
    if path.suffix.lower() == ".tflite":
        return _from_tflite(content, path.name, outputs)

    from .onnx.file import load

    model = load(content, path)
    del content  # its memory can then hold the weights
    return from_onnx(model, path.name, shapes, outputs)


def read_model(
    model: str | os.PathLike[str] | Any,
    shapes: Shapes | None = None,
    *,
    masks: Collection[int] = (),
    outputs: Sequence[str] = (),
) -> Source:
    """Imports an `.onnx` or `.tflite` file, or a `torch.nn.Module`.

    `shapes`, of one sample of each input as the user has it, are needed for a module and for an
    ONNX model whose sizes are free. They may lack a channel axis of 1, or have channels last.
    `masks` are the numbers of the inputs whose samples are truth values, which a module then gets.
    With `outputs`, the model ends at the tensors, layers or submodules of those names.
    """
    if isinstance(model, str | os.PathLike):
        return _from_file(Path(model), shapes, outputs)
    if not any(kind.__module__.startswith("torch.nn") for kind in type(model).__mro__):
        raise InputError(f"a model is a path or a torch.nn.Module, not a {type(model).__name__}")

    from .torch.batch_first import with_batch_first
    from .torch.cut import EndedModule
    from .torch.export import TorchModel

    name = type(model).__name__
    if outputs and dict(model.named_modules()).keys() >= {*outputs}:
        model, outputs = EndedModule(model, outputs), ()
    module = TorchModel(with_batch_first(model, shapes), shapes, masks, name)
    source = from_onnx(module.export(), name, None, outputs)
    if outputs:  # PyTorch shows no tensor inside a submodule
        return source
    steps = None if source.quantized else 1  # PyTorch rounds a tie here and there the other way
    framework = Framework("PyTorch", module.run, export=source.framework, steps=steps)
    other_form = source.other_form and replace(source.other_form, framework=framework)
    return replace(source, framework=framework, other_form=other_form)
