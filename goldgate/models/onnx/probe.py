"""Runs an ONNX model once, which gives every shape and folds every constant."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from math import prod
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from numpy.typing import NDArray

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.windows import Window

from ..graph_builder import LARGEST_FILE, WHOLE_TYPES, check_model_size, check_size
from ..ops.registry import ONNX_IMPORTS
from ..quantization.encoding import CODE_FORMATS
from ..refusal import Refusal, no_such_operator
from ..sample_shapes import Shapes, readings
from ..source_model import FrameworkResults, Samples, run_in_batches
from .file import QUANTIZATION, kind_of, name_of, opset_of
from .loops import unrolled
from .session import FEWEST_FED_WEIGHTS, OnnxSession, RuntimeFailure, Weights

_INPUT_TYPES = ("float16", "float32", "float64", "int8", "uint8", "int16", *WHOLE_TYPES)
CODE_TYPES = tuple(CODE_FORMATS)
_LOOPS = ("Loop", "Scan")
REARRANGING = ("Transpose", "Identity", "Reshape", "Flatten", "Cast", "Unsqueeze", "Squeeze")


def _type_name(code: int) -> str:
    known = code in onnx.helper.get_all_tensor_dtypes()
    return onnx.helper.tensor_dtype_to_np_dtype(code).name if known else "an unknown type"


def _fits_numpy(code: int) -> bool:
    """False for ONNX's types that NumPy lacks: bfloat16, and all that were added after it."""
    return bool(code < onnx.TensorProto.BFLOAT16)


def _needed(nodes: Iterable[onnx.NodeProto], outputs: Iterable[str]) -> list[onnx.NodeProto]:
    """Those that the outputs depend on, in the file's order if that is one in which they run."""
    nodes = list(nodes)
    maker = {name: number for number, node in enumerate(nodes) for name in node.output if name}
    before: dict[int, set[int]] = {}
    waiting = [maker[name] for name in outputs if name in maker]
    while waiting:
        if (number := waiting.pop()) not in before:
            before[number] = {maker[name] for name in _reads(nodes[number]) if name in maker}
            waiting += before[number]
    ordered = all(earlier < number for number in before for earlier in before[number])
    return [
        nodes[n] for n in (sorted(before) if ordered else TopologicalSorter(before).static_order())
    ]


def _reads(node: onnx.NodeProto) -> list[str]:
    inner = (part for attribute in node.attribute for part in attribute.g.node)
    return [*node.input, *(name for part in inner for name in _reads(part))]


def _sizes(value: onnx.ValueInfoProto) -> list[int | None]:
    dims = value.type.tensor_type.shape.dim
    return [dim.dim_value if dim.dim_value > 0 else None for dim in dims]


def _without_weights(tensor: onnx.TensorProto) -> onnx.TensorProto:
    """Shape inference copies a model several times, and reads no matrix of floats."""
    if tensor.data_type != onnx.TensorProto.FLOAT or len(tensor.dims) < 2 or prod(tensor.dims) < 64:
        return tensor
    return onnx.TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)


def _large_weights(tensors: Iterable[onnx.TensorProto]) -> Weights:
    """Those that are plainly well formed. ONNX Runtime says what is wrong with any other."""
    weights = {}
    for tensor in tensors:
        size = prod(max(dim, 0) for dim in tensor.dims)
        is_large = tensor.data_type == onnx.TensorProto.FLOAT and size >= FEWEST_FED_WEIGHTS
        if is_large and len(content := tensor.raw_data) == 4 * size:
            weights[tensor.name] = np.frombuffer(content, "<f4").reshape(tensor.dims)
    return weights


def _with_free_sizes(model: onnx.ModelProto, weights: Weights | None = None) -> OnnxSession:
    """Before opset 22, the sizes inferred after a ceil_mode pool are not those computed."""
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            dim.Clear()
    return OnnxSession(model, weights)


class Probe:
    """`values` are from one run; `varying` names the tensors that depend on the inputs' values."""

    def __init__(self, model: onnx.ModelProto, name: str, shapes: Shapes | None) -> None:
        self.name = name
        self.notes: list[str] = []
        self._empty: set[str] = set()
        self.model = onnx.inliner.inline_local_functions(model) if model.functions else model
        graph = self.model.graph
        self.opset = opset_of(model)
        self.outputs = [output.name for output in graph.output]
        stored = {tensor.name for tensor in graph.initializer}
        self._set_inputs([value for value in graph.input if value.name not in stored], shapes)
        self.tolerance = 3e-2 if np.float16 in self.dtypes.values() else 1e-3
        try:
            self.set_nodes(graph.node)
            self._inline_branches()
            self._unroll_loops()
            self._spell_out_padding()
            self._run_once()
            self._fold_empty_slices()
        except (RuntimeFailure, CycleError, onnx.shape_inference.InferenceError) as error:
            self._refuse_unknown(self.nodes)
            raise InputError(f"ONNX Runtime cannot run {name}: {error}") from error

    def _set_inputs(self, inputs: list[onnx.ValueInfoProto], shapes: Shapes | None) -> None:
        """`shapes` has each input's whole shape, and `sample_shapes` that without the batch."""
        if not inputs:
            raise InputError(f"{self.name} has no input")
        if not isinstance(shapes, Mapping) or len(shapes) == len(inputs) == 1:
            listed = shapes.values() if isinstance(shapes, Mapping) else shapes or ()
            shapes = {value.name: shape for value, shape in zip(inputs, listed, strict=False)}
        self.batch = 1
        self.dtypes: dict[str, np.dtype[Any]] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.sample_shapes: dict[str, tuple[int, ...]] = {}
        for value in inputs:
            code = value.type.tensor_type.elem_type
            if (dtype := _type_name(code)) not in _INPUT_TYPES:
                raise UnsupportedError(
                    [f"input {value.name!r} holds {dtype}; it must be {' or '.join(_INPUT_TYPES)}"]
                )
            sizes = _sizes(value)
            batch = [] if len(sizes) == 1 and sizes[0] else [(sizes or [1])[0] or 1]
            sample = self._sample_shape(value, sizes[len(batch) :], shapes.get(value.name))
            try:
                check_size([*batch, *sample])
            except Refusal as refusal:
                raise UnsupportedError([f"input {value.name!r}: {refusal}"]) from None
            self.dtypes[value.name], self.sample_shapes[value.name] = np.dtype(dtype), sample
            self.shapes[value.name] = (*batch, *sample)
            self.batch = max([self.batch, *batch])
            if batch and sizes[:1] != [1]:
                self.notes.append("The batch axis is fixed at 1: samples run one after another.")
            value.CopyFrom(onnx.helper.make_tensor_value_info(value.name, code, (*batch, *sample)))

    def _sample_shape(
        self, value: onnx.ValueInfoProto, sizes: list[int | None], given: Sequence[int] | None
    ) -> tuple[int, ...]:
        if not value.type.tensor_type.HasField("shape") and given is not None:
            return tuple(given)
        if None not in sizes:
            return tuple(filter(None, sizes))
        for shape in [] if given is None else readings(given):
            if len(shape) == len(sizes) and all(
                size in (None, found) for size, found in zip(sizes, shape, strict=True)
            ):
                return shape
        wanted = " x ".join(str(size or "any") for size in sizes)
        remedy = "give --inputs to fix them" if given is None else f"the samples are {tuple(given)}"
        raise InputError(f"input {value.name!r} of {self.name} has sizes {wanted}; {remedy}")

    def set_nodes(self, nodes: Iterable[onnx.NodeProto]) -> None:
        """Takes those of the nodes that the outputs need, and finds out which tensors vary."""
        self.nodes: list[onnx.NodeProto] = []  # which the error for a cycle still reads
        self.varying = set(self.shapes)
        self.nodes = _needed(nodes, self.outputs)
        self.makers = {name: node for node in self.nodes for name in node.output if name}
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in self.nodes:
            for name in _reads(node):
                self.readers[name].append(node)
            if node.op_type not in ("Shape", "Size") and self.varying.intersection(_reads(node)):
                self.varying.update({*node.output} - {""} - self._empty)
        self.quantized = any(
            node.op_type == "QuantizeLinear" and self.varying.intersection(node.output)
            for node in self.nodes
        )

    def _refuse_unknown(self, nodes: Sequence[onnx.NodeProto]) -> None:
        reasons = [
            f"{name_of(node)} ({kind_of(node)}): {no_such_operator(kind_of(node))}"
            for node in nodes
            if kind_of(node) not in ONNX_IMPORTS
            and (self.varying.intersection(node.output) or node.op_type in _LOOPS)
        ]
        if reasons:
            raise UnsupportedError(reasons)

    def _model_for(
        self,
        wanted: Sequence[str],
        constants: Iterable[onnx.TensorProto] | None = None,
        fed: Container[str] = (),
    ) -> onnx.ModelProto:
        """It leaves out the constants that will be `fed`."""
        graph = self.model.graph
        nodes = _needed(self.nodes, wanted)
        parts = (part for node in nodes for a in node.attribute for part in a.g.node)
        if any(node.op_type in _LOOPS for node in (*nodes, *parts)):
            raise RuntimeFailure("it has a loop, which may never end")
        outputs = [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(wanted)]
        inputs = [value for value in graph.input if value.name not in fed]
        model = onnx.helper.make_model(
            onnx.helper.make_graph(nodes, "probe", inputs, outputs),
            opset_imports=self.model.opset_import,
            ir_version=min(self.model.ir_version, 10),
        )
        model.graph.initializer.extend(
            x for x in constants or graph.initializer if x.name not in fed
        )
        return model

    def _feeds(self, samples: Samples) -> dict[str, NDArray[Any]]:
        return {
            name: values.reshape(shape).astype(self.dtypes[name])
            for (name, shape), values in zip(self.shapes.items(), samples, strict=True)
        }

    def _zeros(self) -> dict[str, NDArray[Any]]:
        return self._feeds([np.zeros(shape) for shape in self.shapes.values()])

    def _value(self, name: str) -> NDArray[Any]:
        return _with_free_sizes(self._model_for([name])).run(self._zeros())[name]

    def _spell_out_padding(self) -> None:
        """ONNX Runtime has no SAME padding for a dilated kernel."""
        for node in self.nodes:
            if kind_of(node) not in ("Conv", "MaxPool", "AveragePool"):
                continue
            found = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            mode, dilations = found.get("auto_pad"), found.get("dilations", [1])
            if mode not in (b"SAME_UPPER", b"SAME_LOWER") or set(dilations) == {1}:
                continue
            sizes = self._value(node.input[0]).shape[2:]
            kernel = found.get("kernel_shape") or self._value(node.input[:2][-1]).shape[2:]
            strides = found.get("strides", [1] * len(sizes))
            ranks = {len(values) for values in (sizes, kernel, strides, dilations)}
            if len(ranks) > 1 or min(strides, default=0) < 1:
                continue  # ONNX Runtime says what is wrong with it
            sides = [
                Window((taps, 1), (stride, 1), (dilation, 1)).same(size, 1).padding[:2]
                for size, taps, stride, dilation in zip(
                    sizes, kernel, strides, dilations, strict=True
                )
            ]
            order = (0, 1) if mode == b"SAME_UPPER" else (1, 0)
            pads = onnx.helper.make_attribute("pads", [pair[i] for i in order for pair in sides])
            next(a for a in node.attribute if a.name == "auto_pad").CopyFrom(pads)

    def _is_settled_branch(self, node: onnx.NodeProto) -> bool:
        return node.op_type == "If" and len(node.input) == 1 and node.input[0] not in self.varying

    def _before_loops(self) -> Iterator[onnx.NodeProto]:
        return takewhile(lambda node: node.op_type not in _LOOPS, self.nodes)

    def _constants(
        self, further: list[onnx.NodeProto], names: Sequence[str]
    ) -> list[NDArray[Any]] | None:
        """Values that the model and some further nodes compute. None if they are not constants."""
        trial = copy(self)
        trial.outputs = list(names)
        trial.set_nodes([*self.nodes, *further])
        if trial.varying.intersection(names):
            return None
        found = _with_free_sizes(trial._model_for(names)).run(self._zeros())
        return [found[name] for name in names]

    def _unroll_loops(self) -> None:
        while loop := next((node for node in self.nodes if node.op_type in _LOOPS), None):
            try:
                nodes = unrolled(
                    self.nodes, loop, self.opset, self._constants, lambda x: self._value(x).shape
                )
            except Refusal as refusal:
                reason = f"{name_of(loop)} ({loop.op_type}): {refusal}"
                raise UnsupportedError([reason]) from None
            self.set_nodes(nodes)
            self._inline_branches()

    def _inline_branches(self) -> None:
        """Exporters guard a squeeze with an If on a size, which is known once the shapes are."""
        while branch := next(filter(self._is_settled_branch, self._before_loops()), None):
            side = "then_branch" if self._value(branch.input[0]).any() else "else_branch"
            taken = next((a.g for a in branch.attribute if a.name == side), onnx.GraphProto())
            if len(taken.output) != len(branch.output):
                raise RuntimeFailure(f"the {side} of {name_of(branch)} has the wrong outputs")
            self.model.graph.initializer.extend(taken.initializer)
            joins = [
                onnx.helper.make_node("Identity", [inner.name], [outer])
                for inner, outer in zip(taken.output, branch.output, strict=True)
                if inner.name != outer
            ]
            place = self.nodes.index(branch)
            self.set_nodes([*self.nodes[:place], *taken.node, *joins, *self.nodes[place + 1 :]])

    def _run_once(self) -> None:
        outline = self._model_for(self.outputs, map(_without_weights, self.model.graph.initializer))
        graph = onnx.shape_inference.infer_shapes(outline, data_prop=True).graph
        values = (*graph.input, *graph.value_info, *graph.output)
        self._types = {v.name: code for v in values if (code := v.type.tensor_type.elem_type)}
        self._types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
        self._refuse_other_codes()
        self._refuse_large(graph)
        self._check_scale_counts({v.name for v in values if v.type.tensor_type.HasField("shape")})
        kept = [*self.outputs]
        for node in self.nodes:
            # Those that only lead to a constant are kept too, for `OnnxNode.stored_constant`.
            if self.varying.intersection(node.output) or node.op_type in QUANTIZATION + REARRANGING:
                names = (name for name in (*node.input, *node.output) if name in self.makers)
                kept += [name for name in names if _fits_numpy(self._types.get(name, 0))]
        # ONNX Runtime checks only the constants that are read.
        stored = [tensor for tensor in self.model.graph.initializer if self.readers[tensor.name]]
        weights = _large_weights(stored)
        self._session = _with_free_sizes(self._model_for(kept, fed=weights), weights)
        feeds = self._zeros()
        self.values = feeds | self._session.run(feeds)
        self.values |= weights
        for tensor in stored:
            if tensor.name not in weights:
                self.values[tensor.name] = onnx.numpy_helper.to_array(tensor)

    def _fold_empty_slices(self) -> None:
        """A roll by zero joins a tensor to a slice of nothing, which is the same for any sample."""
        self._empty = {
            node.output[0]
            for node in self.nodes
            if kind_of(node) == "Slice"
            and self.varying.isdisjoint(node.input[1:])
            and not np.size(self.values.get(node.output[0], 0))
        }
        self.set_nodes(self.nodes)

    def _check_scale_counts(self, ranked: set[str]) -> None:
        """ONNX Runtime aborts the process at too few scales, unless it knows the rank early."""
        for node in self.nodes:
            found = {a.name: a for a in node.attribute}
            if kind_of(node) not in ("Upsample", "Resize") or node.input[0] in ranked:
                continue
            name = node.input[1:3][-1] if len(node.input) > 1 else ""
            count = self._value(name).size if name else 0
            count = len(found["scales"].floats) if "scales" in found else count
            by_sizes = len(node.input) > 3 and node.input[3]
            if not by_sizes and "axes" not in found and count != self._value(node.input[0]).ndim:
                raise RuntimeFailure(f"{name_of(node)} does not have a scale for each axis")

    def type_of(self, name: str) -> str:
        """NumPy's name for a tensor's type. ONNX Runtime's results would give float8 as uint8."""
        if name not in self._types and isinstance(self.values.get(name), np.ndarray):
            return self.values[name].dtype.name
        return _type_name(self._types.get(name, 0))

    def _refuse_other_codes(self) -> None:
        """Before anything runs, since ONNX Runtime cannot give all such values back."""
        reasons = []
        for node in self.nodes:
            if not self.varying.intersection(node.output):
                continue
            if node.op_type == "QuantizeLinear":  # its zero point has the type of its codes
                codes = {self._types.get(name, 0) for name in (*node.output, *node.input[2:])}
                others = {_type_name(code) for code in codes if code}.difference(CODE_TYPES)
            elif node.op_type in ("Cast", "CastLike"):
                codes = {self._types.get(name, 0) for name in node.output}
                others = {_type_name(code) for code in codes if not _fits_numpy(code)}
            else:
                continue
            reasons += [
                f"{name_of(node)} ({kind_of(node)}): it makes {other} values; "
                "give a QDQ model of 8 or 16 bits, or the float one"
                for other in others
            ]
        if reasons:
            raise UnsupportedError(reasons)

    def _refuse_large(self, graph: onnx.GraphProto) -> None:
        """Before anything runs, so that the refusal is quick. `graph` has inferred shapes."""
        for value in (*graph.value_info, *graph.output):
            sizes = [size or 1 for size in _sizes(value)]
            try:
                if value.name in self.varying or prod(sizes) > LARGEST_FILE // 4:
                    check_size(self.for_one_sample(sizes))
            except Refusal as refusal:
                raise UnsupportedError([f"{value.name}: {refusal}"]) from None
        shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
        for value in (*graph.value_info, *graph.output):
            shapes.setdefault(value.name, [size or 1 for size in _sizes(value)])
        macs = sum(
            prod(shapes.get(node.output[0], [])) * prod(shapes.get(node.input[1], [])[1:])
            for node in graph.node
            if node.op_type == "Conv" and node.output and node.input[1:]
        )
        check_model_size(0, macs // self.batch)

    def for_one_sample(self, shape: Sequence[int]) -> tuple[int, ...]:
        """A varying tensor's shape, had the model been exported for a batch of one."""
        sizes = list(shape)
        found = [axis for axis, size in enumerate(sizes) if size % self.batch == 0]
        for axis in sorted(found, key=lambda axis: axis > 0 and sizes[axis] != self.batch)[:1]:
            sizes[axis] //= self.batch
        return tuple(sizes)

    def run_whole(self, inputs: Samples) -> dict[str, NDArray[Any]]:
        """Every tensor, for inputs of the model's own batch."""
        return self._session.run(self._feeds(inputs))

    def run(self, samples: Samples) -> FrameworkResults:
        """The outputs and the inner float tensors, with a row for each sample."""

        def run_batch(batch: Samples) -> dict[str, NDArray[Any]]:
            found = self.run_whole(batch)
            return {name: values for name, values in found.items() if name in self.varying}

        try:
            found = run_in_batches(run_batch, samples, self.batch)
        except RuntimeFailure as error:
            raise InputError(f"ONNX Runtime cannot run {self.name}: {error}") from error
        inner = {
            name: values
            for name, values in found.items()
            if values.dtype.kind == "f" and (self.values[name].shape or (1,))[0] % self.batch == 0
        }
        return FrameworkResults([found[name] for name in self.outputs], inner)
