"""A `.tflite` file as plain data, read and written through the schema package."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import flatbuffers
import numpy as np
import tflite
from numpy.typing import NDArray

from goldgate.errors import InputError

IDENTIFIER = b"TFL3"
_NUMERIC = {"float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "bool"}


def _names(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}


_OPERATORS, _OPTIONS, _TYPES = map(
    _names, (tflite.BuiltinOperator, tflite.BuiltinOptions, tflite.TensorType)
)


@dataclass
class FileTensor:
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
        return -1 in self.signature


@dataclass
class FileOperator:
    kind: str
    inputs: list[int]  # -1 where an optional one is left out
    outputs: list[int]
    options_type: str = ""
    options: dict[str, Any] = field(default_factory=dict)  # by the schema's CamelCase names


@dataclass
class File:
    tensors: list[FileTensor] = field(default_factory=list)
    operators: list[FileOperator] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)


def _vector(table: Any, name: str) -> list[Any]:
    if table is None or not getattr(table, f"{name}Length")():
        return []
    return list(getattr(table, f"{name}AsNumpy")().tolist())


def _read_tensor(content: bytes, model: Any, tensor: Any) -> FileTensor:
    name = (tensor.Name() or b"").decode(errors="replace")
    dtype = "sparse" if tensor.Sparsity() else _TYPES.get(tensor.Type(), "unknown").lower()
    shape = tuple(_vector(tensor, "Shape"))
    raw: Any = b""
    if tensor.Buffer() < model.BuffersLength():
        buffer = model.Buffers(tensor.Buffer())
        if buffer.DataLength():
            raw = buffer.DataAsNumpy()
        elif buffer.Offset() > 1:
            raw = np.frombuffer(content, np.uint8, buffer.Size(), buffer.Offset())
    data = None
    if (len(raw) or 0 in shape) and dtype in _NUMERIC:
        data = np.frombuffer(raw, dtype, prod(shape)).reshape(shape)
    scaling = tensor.Quantization()
    axis = scaling.QuantizedDimension() if scaling else 0
    scales, zero_points = _vector(scaling, "Scale"), _vector(scaling, "ZeroPoint")
    signature = tuple(_vector(tensor, "ShapeSignature"))
    return FileTensor(name, shape, dtype, scales, zero_points, data, axis, signature=signature)


def _read_operator(model: Any, operator: Any) -> FileOperator:
    if operator.OpcodeIndex() >= model.OperatorCodesLength():
        raise ValueError("an operator has no code")
    entry = model.OperatorCodes(operator.OpcodeIndex())
    code = max(entry.BuiltinCode(), entry.DeprecatedBuiltinCode())
    kind = _OPERATORS.get(code, f"operator {code}")
    if kind == "CUSTOM":
        kind = f"custom {(entry.CustomCode() or b'').decode(errors='replace')}"
    result = FileOperator(kind, _vector(operator, "Inputs"), _vector(operator, "Outputs"))
    table = operator.BuiltinOptions()
    if table and operator.BuiltinOptionsType() in _OPTIONS.keys() - {0}:
        result.options_type = _OPTIONS[operator.BuiltinOptionsType()]
        options = getattr(tflite, result.options_type)()
        options.Init(table.Bytes, table.Pos)
        for name in vars(type(options)):
            scalar = not hasattr(options, f"{name}Length")
            if scalar and hasattr(tflite, f"{result.options_type}Add{name}"):
                result.options[name] = getattr(options, name)()
    return result


def read(content: bytes, name: str) -> File:
    """The first subgraph, which is the one that runs."""
    try:
        model = tflite.Model.GetRootAs(content)
        if not model.SubgraphsLength():
            raise ValueError("it has no graph")
        graph = model.Subgraphs(0)
        file = File(
            [_read_tensor(content, model, graph.Tensors(i)) for i in range(graph.TensorsLength())],
            [_read_operator(model, graph.Operators(i)) for i in range(graph.OperatorsLength())],
            _vector(graph, "Inputs"),
            _vector(graph, "Outputs"),
        )
        used = [*file.inputs, *file.outputs, *(i for op in file.operators for i in op.outputs)]
        used += [index for op in file.operators for index in op.inputs if index != -1]
        if not (file.inputs and file.outputs and 0 <= min(used) <= max(used) < len(file.tensors)):
            raise ValueError("its graph names tensors that it does not have")
    except (struct.error, ValueError, TypeError, IndexError, OverflowError) as error:
        raise InputError(
            f"{name} is cut short, damaged or no TFLite model ({len(content):,} bytes); "
            "copy or export it again"
        ) from error
    return file


class _Writer:
    def __init__(self) -> None:
        self.builder = flatbuffers.Builder(1024)

    def table(self, kind: str, /, **fields: Any) -> int:
        getattr(tflite, f"{kind}Start")(self.builder)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name}")(self.builder, value)
        return int(getattr(tflite, f"{kind}End")(self.builder))

    def numbers(self, values: Any, dtype: Any = np.int32) -> int:
        return int(self.builder.CreateNumpyVector(np.array(values, dtype)))

    def tables(self, write: Callable[[Any], int], items: Sequence[Any]) -> int:
        offsets = [write(item) for item in items]
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return int(self.builder.EndVector())

    def buffer(self, tensor: FileTensor | None) -> int:
        if tensor is None or tensor.data is None:
            return self.table("Buffer")
        raw = tensor.data.astype(tensor.dtype).tobytes()
        self.builder.Prep(16, len(raw))  # microcontrollers read weights in place
        return self.table("Buffer", Data=self.builder.CreateByteVector(raw))

    def tensor(self, numbered: tuple[int, FileTensor]) -> int:
        index, tensor = numbered
        scaling = self.table(
            "QuantizationParameters",
            Scale=self.numbers(tensor.scales, np.float32),
            ZeroPoint=self.numbers(tensor.zero_points, np.int64),
            QuantizedDimension=tensor.quantized_axis,
        )
        return self.table(
            "Tensor",
            Name=self.builder.CreateString(tensor.name),
            Shape=self.numbers(tensor.shape),
            Type=getattr(tflite.TensorType, tensor.dtype.upper()),
            Buffer=index + 1,
            Quantization=scaling,
            IsVariable=tensor.is_variable,
            ShapeSignature=self.numbers(tensor.signature) if tensor.free else 0,
        )

    def code(self, kind: str) -> int:
        code = getattr(tflite.BuiltinOperator, kind)
        return self.table("OperatorCode", BuiltinCode=code, DeprecatedBuiltinCode=min(code, 127))

    def operator(self, operator: FileOperator, kinds: list[str]) -> int:
        options = {}
        if operator.options_type:
            options["BuiltinOptionsType"] = getattr(tflite.BuiltinOptions, operator.options_type)
            options["BuiltinOptions"] = self.table(operator.options_type, **operator.options)
        return self.table(
            "Operator",
            OpcodeIndex=kinds.index(operator.kind),
            Inputs=self.numbers(operator.inputs),
            Outputs=self.numbers(operator.outputs),
            **options,
        )


def write(file: File) -> bytes:
    writer = _Writer()
    kinds = sorted({operator.kind for operator in file.operators})
    buffers = writer.tables(writer.buffer, [None, *file.tensors])
    graph = writer.table(
        "SubGraph",
        Tensors=writer.tables(writer.tensor, list(enumerate(file.tensors))),
        Operators=writer.tables(lambda op: writer.operator(op, kinds), file.operators),
        Inputs=writer.numbers(file.inputs),
        Outputs=writer.numbers(file.outputs),
    )
    model = writer.table(
        "Model",
        Version=3,
        OperatorCodes=writer.tables(writer.code, kinds),
        Subgraphs=writer.tables(int, [graph]),
        Description=writer.builder.CreateString("goldgate"),
        Buffers=buffers,
    )
    writer.builder.Finish(model, IDENTIFIER)
    return bytes(writer.builder.Output())
