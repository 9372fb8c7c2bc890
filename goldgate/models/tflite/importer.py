"""Walks a TFLite graph, float or int8, and makes its float graph."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from goldgate.errors import UnsupportedError
from goldgate.golden.ops.movement import Reshape
from goldgate.golden.ops.softmax import ArgMax

from ..float_graph import FloatGraph
from ..graph_builder import WHOLE_TYPES, GraphBuilder
from ..ops.registry import TFLITE_IMPORTS
from ..ops.selection.compare import MASK_SCALE
from ..refusal import Refusal, no_such_operator, require
from ..views import TensorView
from .file import CODE_TYPES, File, FileOperator, FileTensor
from .loops import with_loops_unrolled
from .node import TfliteNode, checked_scale
from .patterns import with_runs_joined
from .port_scaling import split_port_scaling, with_scalings

# The inputs that hold data. The others only compute a shape, which the file states anyway.
_SHAPED = ("RESHAPE", "EXPAND_DIMS", "RESIZE_NEAREST_NEIGHBOR", "RESIZE_BILINEAR", "TILE")
_DATA_INPUTS = dict.fromkeys((*_SHAPED, "BROADCAST_TO"), slice(1)) | {"TRANSPOSE_CONV": slice(1, 4)}
_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")
_TYPES = ("float32", *CODE_TYPES, *WHOLE_TYPES)


def _needed(file: File) -> list[tuple[int, FileOperator]]:
    wanted, found = set(file.outputs), []
    for number, operator in reversed(list(enumerate(file.operators))):
        if wanted.intersection(operator.outputs):
            wanted.update(operator.inputs[_DATA_INPUTS.get(operator.kind, slice(None))])
            found.append((number, operator))
    return found[::-1]


def batch_of(file: File) -> int:
    """The batch that the file was made for: the first size of every tensor that it computes."""
    operators = [operator for _, operator in _needed(file)]
    if any(operator.options.get("TimeMajor") for operator in operators):
        return 1  # the first axis counts steps
    made = [index for x in operators if _computes(file, x) for index in x.outputs]
    shapes = [file.tensors[index].shape for index in (*file.inputs, *made)]
    firsts = {shape[0] for shape in shapes if shape}
    return max(firsts.pop(), 1) if len(firsts) == 1 and len(shapes[0]) > 1 else 1


def _computes(file: File, operator: FileOperator) -> bool:
    """False for an operator that only unpacks a constant, such as float16 weights."""
    unpacked = {x.outputs[0] for x in file.operators if x.kind == "DENSIFY" and x.outputs}
    return any(file.tensors[x].data is None and x not in unpacked for x in operator.inputs)


def _for_one_sample(file: File, batch: int) -> File:
    tensors = [
        replace(tensor, shape=(1, *tensor.shape[1:]))
        if tensor.data is None and tensor.shape[:1] in ((batch,), (-1,))
        else replace(tensor)
        for tensor in file.tensors
    ]
    return replace(file, tensors=tensors)


def _sample_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[1:] if shape[:1] == (1,) else shape


def _check_type(tensor: FileTensor) -> None:
    reason = f"it works on {tensor.dtype} values; convert the model to int8 or leave it in float"
    require(tensor.dtype in _TYPES, reason)
    checked_scale(tensor)


def _input(
    builder: GraphBuilder, tensor: FileTensor, name: str, channels_first: bool
) -> TensorView:
    _check_type(tensor)
    view = builder.input(name, _sample_shape(tensor.shape), tensor.dtype, channels_first)
    if tensor.scale:
        builder.scales[view.tensor.name] = tensor.scale
    return view.reshaped(tensor.shape)


def _in_stated_shape(node: TfliteNode, view: TensorView, tensor: FileTensor) -> TensorView:
    """Where the file leaves a size free, the tensor takes the shape of the view instead."""
    if [size for size in view.shape if size != 1] != [size for size in tensor.shape if size != 1]:
        node.require_whole_batch(tensor.free or view.shape[:1] == (1,))
        require(tensor.free, f"it makes shape {view.shape}, but the file says {tensor.shape}")
        ranked = len(view.shape) == len(tensor.shape)
        tensor.shape = view.shape if ranked else view.reshaped(tensor.signature).shape
    return view.reshaped(tensor.shape)


def _apply(node: TfliteNode) -> None:
    builder, operator = node.builder, node.operator
    require(node.kind in TFLITE_IMPORTS, no_such_operator(node.kind))
    for index in filter(node.views.__contains__, operator.inputs):
        _check_type(node.file.tensors[index])
    for tensor in node.outputs if node.kind != "DENSIFY" else ():
        _check_type(tensor)
    known = len(builder.layers)
    result = TFLITE_IMPORTS[node.kind](node)
    made = {layer.output for layer in builder.layers[known:]}
    results = [result] if isinstance(result, TensorView) else result
    for index, tensor, view in zip(operator.outputs, node.outputs, results, strict=False):
        view = _in_stated_shape(node, view, tensor)
        masks = tensor.dtype == "bool" and node.file.quantized
        if scale := MASK_SCALE if masks else tensor.scale:
            if view.tensor not in made and builder.scales.get(view.tensor.name) != scale:
                view = builder.each(Reshape, view)  # the same codes under another scale
            for name in {t.name for t in made} - builder.scales.keys():
                builder.scales[name] = scale
            builder.scales[view.tensor.name] = scale
        node.views[index] = view


def import_tflite(
    file: File, channels_first: bool = False, whole_lstms: bool = False
) -> FloatGraph:
    """`origins` are keyed by the tensors' numbers in the file."""
    batch, own_tensors = batch_of(file), len(file.tensors)
    file = with_loops_unrolled(file)
    file, at_inputs, at_outputs = split_port_scaling(with_runs_joined(_for_one_sample(file, batch)))
    builder = GraphBuilder(whole_lstms=whole_lstms)
    views: dict[int, TensorView] = {}
    names = [file.tensors[index].name for index in file.inputs]
    for number, (index, name) in enumerate(zip(file.inputs, names, strict=True)):
        name = name if name and names.count(name) == 1 else f"input_{number}"
        with builder.operator(name, "input"):
            views[index] = _input(builder, file.tensors[index], name, channels_first)
    if builder.reasons:
        raise UnsupportedError(builder.reasons)

    exact = file.quantized
    for index in file.inputs:
        if exact and file.tensors[index].dtype == "bool":
            builder.scales[views[index].tensor.name] = MASK_SCALE
    for number, operator in _needed(file):
        kind = operator.kind.removeprefix("goldgate.")
        with builder.operator(f"{kind.lower()}_{number}", kind):
            _apply(TfliteNode(builder, file, operator, views, batch))
        for index in operator.outputs:
            tensor = file.tensors[index]
            if tensor.data is None and index not in views:
                with suppress(Refusal):
                    views[index] = builder.unknown(tensor.shape)
            if index in views and kind not in _CONVERSIONS and tensor.dtype == "float32":
                exact &= views[index].tensor.name in builder.scales

    classes = {layer.output for layer in builder.layers if isinstance(layer, ArgMax)}
    for number, index in enumerate(file.outputs):
        tensor = file.tensors[index]
        name = tensor.name or f"output_{number}"
        with builder.operator(name, "output"):
            require(index in views, "no supported operator computes it from the inputs")
            view = views[index].reshaped(_sample_shape(tensor.shape))
            kept = tensor.dtype not in WHOLE_TYPES or view.tensor in classes
            builder.output(name, view, tensor.dtype if kept else "float32")
    builder.origins = {str(index): view for index, view in views.items() if index < own_tensors}
    model = builder.finish(exact=exact)
    inputs = with_scalings(model.inputs, at_inputs)
    outputs = with_scalings(model.outputs, at_outputs)
    return replace(model, inputs=inputs, outputs=outputs)
