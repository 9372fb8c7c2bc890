"""Walks a TFLite graph, float or int8, and makes its float graph."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from math import isfinite

from goldgate.errors import UnsupportedError

from ..builder import Builder
from ..float_graph import FloatGraph
from ..graph_builder import Refusal, no_such_operator
from ..views import TensorView
from .file import File, FileOperator, FileTensor
from .log_softmax import with_wide_log_softmax
from .operators import OPERATORS, Step, scale_of

# Their other inputs only compute a shape, which the file states anyway.
_SHAPED = ("RESHAPE", "EXPAND_DIMS", "RESIZE_NEAREST_NEIGHBOR", "TILE", "BROADCAST_TO")
_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")
_FURTHER_TYPES = dict.fromkeys(_CONVERSIONS, ("uint8",)) | dict.fromkeys(
    ("RESHAPE", "SQUEEZE", "EXPAND_DIMS"), ("uint8", "int32", "int64")
)


def _needed(file: File) -> list[tuple[int, FileOperator]]:
    wanted, found = set(file.outputs), []
    for number, operator in reversed(list(enumerate(file.operators))):
        if wanted.intersection(operator.outputs):
            wanted.update(operator.inputs[:1] if operator.kind in _SHAPED else operator.inputs)
            found.append((number, operator))
    return found[::-1]


def batch_of(file: File) -> int:
    """The batch that the file was made for: the first size of every tensor that it computes."""
    made = [index for _, operator in _needed(file) for index in operator.outputs]
    shapes = [file.tensors[index].shape for index in (*file.inputs, *made)]
    firsts = {shape[0] for shape in shapes if shape}
    return max(firsts.pop(), 1) if len(firsts) == 1 and len(shapes[0]) > 1 else 1


def _for_one_sample(file: File) -> File:
    batch = batch_of(file)
    tensors = [
        replace(tensor, shape=(1, *tensor.shape[1:]))
        if tensor.data is None and tensor.shape[:1] in ((batch,), (-1,))
        else replace(tensor)
        for tensor in file.tensors
    ]
    return replace(file, tensors=tensors)


def _sample_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[1:] if shape[:1] == (1,) else shape


def _check_type(tensor: FileTensor, allowed: tuple[str, ...]) -> None:
    if tensor.dtype not in allowed:
        raise Refusal(
            f"it works on {tensor.dtype} values; convert the model to int8 or leave it in float"
        )
    if tensor.dtype in ("int8", "uint8"):
        scale = scale_of(tensor)
        if not (scale and isfinite(scale[0]) and scale[0] > 0 and -128 <= scale[1] <= 127):
            raise Refusal(f"tensor {tensor.name!r} has no usable scale and zero point")


def _input(builder: Builder, tensor: FileTensor, name: str, channels_first: bool) -> TensorView:
    _check_type(tensor, ("float32", "int8", "uint8"))
    view = builder.input(name, _sample_shape(tensor.shape), tensor.dtype, channels_first)
    if scale := scale_of(tensor):
        builder.scales[view.tensor.name] = scale
    return view.reshaped(tensor.shape)


def _apply(step: Step) -> None:
    if step.operator.kind not in OPERATORS:
        raise Refusal(no_such_operator(step.operator.kind))
    allowed = ("float32", "int8", *_FURTHER_TYPES.get(step.operator.kind, ()))
    for index in step.operator.inputs:
        if index in step.views and index not in step.offsets:
            _check_type(step.file.tensors[index], allowed)
    for index in step.operator.outputs:
        _check_type(step.file.tensors[index], (*allowed, "int32", "int64"))
    known = len(step.builder.layers)
    results = OPERATORS[step.operator.kind](step)
    made = {layer.output for layer in step.builder.layers[known:]}
    for index, view in zip(step.operator.outputs, results, strict=False):
        tensor = step.file.tensors[index]
        if [size for size in view.shape if size != 1] != [n for n in tensor.shape if n != 1]:
            if not tensor.free:
                raise Refusal(f"it makes shape {view.shape}, but the file says {tensor.shape}")
            ranked = len(view.shape) == len(tensor.shape)
            tensor.shape = view.shape if ranked else view.reshaped(tensor.signature).shape
        if scale := scale_of(tensor):
            if view.tensor not in made and step.builder.scales.get(view.tensor.name) != scale:
                view = step.relabelled(view)
            for name in {view.tensor.name, *(t.name for t in made)} - step.builder.scales.keys():
                step.builder.scales[name] = scale
            step.builder.scales[view.tensor.name] = scale
        step.views[index] = view.reshaped(tensor.shape)


def import_tflite(file: File, channels_first: bool = False) -> FloatGraph:
    """`origins` are keyed by the tensors' numbers in the file."""
    file = with_wide_log_softmax(_for_one_sample(file))
    builder = Builder()
    views: dict[int, TensorView] = {}
    offsets: dict[int, tuple[int, int]] = {}
    names = [file.tensors[index].name for index in file.inputs]
    for number, (index, name) in enumerate(zip(file.inputs, names, strict=True)):
        name = name if name and names.count(name) == 1 else f"input_{number}"
        with builder.operator(name, "input"):
            views[index] = _input(builder, file.tensors[index], name, channels_first)
    if builder.reasons:
        raise UnsupportedError(builder.reasons)

    exact = any(scale_of(tensor) for tensor in file.tensors if tensor.data is None)
    for number, operator in _needed(file):
        with builder.operator(f"{operator.kind.lower()}_{number}", operator.kind):
            _apply(Step(builder, file, operator, views, offsets))
        for index in operator.outputs:
            tensor = file.tensors[index]
            if tensor.data is None and index not in views:
                with suppress(Refusal):
                    views[index] = builder.unknown(tensor.shape)
            if index in views and operator.kind not in _CONVERSIONS and tensor.dtype == "float32":
                exact &= views[index].tensor.name in builder.scales

    for number, index in enumerate(file.outputs):
        tensor = file.tensors[index]
        name = tensor.name or f"output_{number}"
        with builder.operator(name, "output"):
            if index not in views or index in offsets:
                raise Refusal("no supported operator computes it from the inputs")
            builder.output(name, views[index].reshaped(_sample_shape(tensor.shape)), tensor.dtype)
    builder.origins = {str(i): view for i, view in views.items() if i not in offsets}
    return builder.finish(exact=exact)
