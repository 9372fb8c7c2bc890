"""A `.tflite` file as plain data, read and written through LiteRT's generated schema."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from math import inf, prod
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from goldgate.errors import InputError

from ..float_graph import UNLIMITED, Limits
from ..graph_builder import check_model_size
from ..quantization.encoding import Encoding
from .sparse import densified

IDENTIFIER = b"TFL3"
ACTIVATIONS: list[Limits] = [UNLIMITED, (0, inf), (-1, 1), (0, 6)]  # by ActivationFunctionType
CODE_TYPES = ("int8", "uint8", "int16")
_VERSION = 3
_MOST_AXES = 32
_NUMERIC = {"float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "bool"}
_SHARED_OPTIONS = {
    **dict.fromkeys(("MAX_POOL_2D", "AVERAGE_POOL_2D"), "POOL_2D"),
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"), "REDUCER"),
    **dict.fromkeys(("REDUCE_PROD", "REDUCE_ANY"), "REDUCER"),
}


@cache
def names_of(enumeration: str) -> dict[int, str]:
    """The members of one of the schema's enumerations, by their codes."""
    members = vars(getattr(schema, enumeration)).items()
    return {code: name for name, code in members if not name.startswith("_")}


@cache
def _options_table(kind: str) -> str | None:
    """The schema's table for an operator's options. It is mostly named after the operator."""
    wanted = _SHARED_OPTIONS.get(kind, kind).replace("_", "") + "OPTIONS"
    return next((x for x in names_of("BuiltinOptions").values() if x.upper() == wanted), None)


def _attribute(option: str) -> str:
    return option[0].lower() + option[1:]


@dataclass
class FileTensor:
    """A tensor of the file. `dtype` also tells of storage that we do not read."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    scales: Sequence[float] = ()
    zero_points: Sequence[int] = ()
    data: NDArray[Any] | None = None
    quantized_axis: int = 0
    is_variable: bool = False  # state that an operator keeps
    signature: tuple[int, ...] = ()  # -1 for each size that is free, which `shape` gives as 1

    @property
    def free(self) -> bool:
        """Whether some size is known only when the model runs."""
        return -1 in self.signature

    @property
    def scale(self) -> Encoding | None:
        """That of a tensor of codes."""
        if self.dtype not in CODE_TYPES or not len(self.scales):
            return None
        zero_point = int(self.zero_points[0]) if len(self.zero_points) else 0
        return Encoding.of_codes(self.dtype, float(self.scales[0]), zero_point)


@dataclass
class FileOperator:
    """An operator of the file. `kind` is its name in the schema's BuiltinOperator."""

    kind: str
    inputs: list[int]  # -1 where an optional one is left out
    outputs: list[int]
    options: dict[str, Any] = field(default_factory=dict)  # by the schema's CamelCase names

    def option(self, name: str) -> Any:
        """The option's value or the schema's default. A name that the schema lacks is an error."""
        default = getattr(getattr(schema, f"{_options_table(self.kind)}T")(), _attribute(name))
        return self.options.get(name, default)


@dataclass
class File:
    """The subgraph that runs. Operators, inputs and outputs name tensors by their numbers."""

    tensors: list[FileTensor] = field(default_factory=list)
    operators: list[FileOperator] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    subgraphs: list[File] = field(default_factory=list)  # the others, which a WHILE calls

    @property
    def quantized(self) -> bool:
        """Whether it fixes the scale of any tensor that it computes."""
        return any(tensor.scale for tensor in self.tensors if tensor.data is None)


def _listed(vector: NDArray[Any] | None) -> list[Any]:
    return [] if vector is None else list(vector.tolist())


def _stored_type(tensor: Any) -> str:
    dtype = names_of("TensorType").get(tensor.type, "unknown").lower()
    if tensor.externalBuffer:
        return f"externally stored {dtype}"
    if details := tensor.quantization and tensor.quantization.detailsType:
        return f"{names_of('QuantizationDetails').get(details, 'specially quantized')} {dtype}"
    return dtype


def _read_tensor(content: bytes, buffers: list[Any], tensor: Any) -> FileTensor:
    dtype, shape = _stored_type(tensor), tuple(_listed(tensor.shape))
    if len(shape) > _MOST_AXES:
        raise ValueError("a tensor has too many axes")
    raw: Any = b""
    if tensor.buffer:  # buffer 0 is always empty
        buffer = buffers[tensor.buffer]
        if buffer.data is not None and len(buffer.data):
            raw = buffer.data
        elif buffer.offset > 1:
            raw = np.frombuffer(content, np.uint8, buffer.size, buffer.offset)
    data = None
    if tensor.sparsity and dtype in _NUMERIC:
        check_model_size(prod(shape))
        data = densified(np.frombuffer(raw, dtype), shape, tensor.sparsity)
    elif (len(raw) or 0 in shape) and dtype in _NUMERIC:
        data = np.frombuffer(raw, dtype, prod(shape)).reshape(shape)
        shape = data.shape
    scaling = tensor.quantization or schema.QuantizationParametersT()
    return FileTensor(
        name=(tensor.name or b"").decode(errors="replace"),
        shape=shape,
        dtype=dtype,
        scales=_listed(scaling.scale),
        zero_points=_listed(scaling.zeroPoint),
        data=data,
        quantized_axis=scaling.quantizedDimension,
        is_variable=tensor.isVariable,
        signature=tuple(_listed(tensor.shapeSignature))[:_MOST_AXES],
    )


def _read_operator(codes: list[Any], operator: Any) -> FileOperator:
    # Writers fill the old one-byte field, the new one, or both. The runtimes take the larger.
    entry = codes[operator.opcodeIndex]
    code = max(entry.builtinCode, entry.deprecatedBuiltinCode)
    kind = names_of("BuiltinOperator").get(code, f"operator {code}")
    if kind == "CUSTOM":
        kind = f"custom {(entry.customCode or b'').decode(errors='replace')}"
    # The runtimes do not read options that are another operator's, so neither do we.
    table = operator.builtinOptions
    given = vars(table) if type(table).__name__ == f"{_options_table(kind)}T" else {}
    options = {name[0].upper() + name[1:]: value for name, value in given.items()}
    return FileOperator(kind, _listed(operator.inputs), _listed(operator.outputs), options)


def _read_subgraph(content: bytes, model: Any, graph: Any) -> File:
    file = File(
        [_read_tensor(content, model.buffers, tensor) for tensor in graph.tensors],
        [_read_operator(model.operatorCodes, each) for each in graph.operators or ()],
        _listed(graph.inputs),
        _listed(graph.outputs),
    )
    used = [*file.inputs, *file.outputs, *(i for op in file.operators for i in op.outputs)]
    used += [index for op in file.operators for index in op.inputs if index != -1]
    if not (file.inputs and file.outputs and 0 <= min(used) <= max(used) < len(file.tensors)):
        raise ValueError("its graph names tensors that it does not have")
    return file


def read(content: bytes, name: str) -> File:
    """The first subgraph, which is the one that runs."""
    try:  # a flatbuffer is not verified: a wrong offset shows as one of the errors below
        model = schema.ModelT.InitFromPackedBuf(content)
        file = _read_subgraph(content, model, model.subgraphs[0])
        if any(operator.kind == "WHILE" for operator in file.operators):
            file.subgraphs = [_read_subgraph(content, model, x) for x in model.subgraphs[1:]]
    except (
        struct.error,
        ValueError,
        TypeError,
        IndexError,
        AttributeError,
        OverflowError,
    ) as error:
        raise InputError(
            f"{name} is cut short, damaged or no TFLite model ({len(content):,} bytes); "
            "copy or export it again"
        ) from error
    if model.version != _VERSION:
        raise InputError(
            f"{name} has version {model.version} of the TFLite schema, and the runtimes read only "
            f"version {_VERSION}; convert it again"
        )
    return file


@dataclass
class _AlignedBuffer:
    """A buffer that starts on a multiple of 16 bytes: microcontrollers read weights in place."""

    raw: bytes

    def Pack(self, builder: flatbuffers.Builder) -> Any:
        builder.Prep(16, len(self.raw))
        data = builder.CreateByteVector(self.raw)
        schema.BufferStart(builder)
        schema.BufferAddData(builder, data)
        return schema.BufferEnd(builder)


def _buffer(tensor: FileTensor) -> Any:
    if tensor.data is None:
        return schema.BufferT()
    return _AlignedBuffer(tensor.data.astype(tensor.dtype).tobytes())


def _integers(values: Sequence[int]) -> NDArray[np.int32]:
    return np.array(values, np.int32)


def _written_tensor(tensor: FileTensor, buffer: int) -> Any:
    scaling = schema.QuantizationParametersT(
        scale=np.array(tensor.scales, np.float32),
        zeroPoint=np.array(tensor.zero_points, np.int64),
        quantizedDimension=tensor.quantized_axis,
    )
    return schema.TensorT(
        name=tensor.name,
        shape=_integers(tensor.shape),
        type=getattr(schema.TensorType, tensor.dtype.upper()),
        buffer=buffer,
        quantization=scaling,
        isVariable=tensor.is_variable,
        shapeSignature=_integers(tensor.signature) if tensor.free else None,
    )


def _written_operator(operator: FileOperator, kinds: list[str]) -> Any:
    written = schema.OperatorT(
        opcodeIndex=kinds.index(operator.kind),
        inputs=_integers(operator.inputs),
        outputs=_integers(operator.outputs),
    )
    if operator.options:
        table = str(_options_table(operator.kind))
        values = {_attribute(name): value for name, value in operator.options.items()}
        written.builtinOptionsType = getattr(schema.BuiltinOptions, table)
        written.builtinOptions = getattr(schema, f"{table}T")(**values)
    return written


def write(file: File) -> bytes:
    """The file's bytes."""
    kinds = sorted({operator.kind for operator in file.operators})
    codes = [getattr(schema.BuiltinOperator, kind) for kind in kinds]
    largest_old = schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
    graph = schema.SubGraphT(
        tensors=[_written_tensor(tensor, 1 + index) for index, tensor in enumerate(file.tensors)],
        operators=[_written_operator(operator, kinds) for operator in file.operators],
        inputs=_integers(file.inputs),
        outputs=_integers(file.outputs),
    )
    model = schema.ModelT(
        version=_VERSION,
        operatorCodes=[
            schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, largest_old))
            for code in codes
        ],
        subgraphs=[graph],
        description="goldgate",
        buffers=[schema.BufferT(), *map(_buffer, file.tensors)],
    )
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), IDENTIFIER)
    return bytes(builder.Output())
