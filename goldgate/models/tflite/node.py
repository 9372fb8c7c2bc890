"""One TFLite operator as its importer sees it. Nothing has checked the file, so this does."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Layer

from ..float_graph import Limits, Reals
from ..graph_builder import WHOLE_TYPES, GraphBuilder, Operand
from ..quantization.encoding import Encoding, code_offset
from ..refusal import ACROSS_THE_BATCH, Refusal, checked_axis, require
from ..views import TensorView
from .file import ACTIVATIONS, CODE_TYPES, File, FileOperator, FileTensor, names_of
from .sizes import computed_sizes, slices_of


def checked_scale(tensor: FileTensor) -> Encoding | None:
    """The one scale and zero point of a tensor of codes. None for any other type."""
    if tensor.dtype not in CODE_TYPES:
        return None
    single = len(set(tensor.scales)) <= 1 and len(set(tensor.zero_points)) <= 1
    require(single, f"tensor {tensor.name!r} has a scale for each channel; only weights may")
    scale = tensor.scale
    usable = scale and 0 < scale.scale < inf and scale.format.holds(scale.zero_point)
    require(usable, f"tensor {tensor.name!r} has no usable scale and zero point")
    return scale


@dataclass(frozen=True)
class TfliteNode:
    """Inputs are named by their positions. `views` has the file's tensors computed so far."""

    builder: GraphBuilder
    file: File  # with its shapes for one sample
    operator: FileOperator
    views: dict[int, TensorView]
    batch: int  # that the file was made for

    @property
    def kind(self) -> str:
        return self.operator.kind

    @property
    def outputs(self) -> list[FileTensor]:
        return [self.file.tensors[index] for index in self.operator.outputs]

    @property
    def output(self) -> FileTensor:
        return self.outputs[0]

    @property
    def output_scale(self) -> Encoding | None:
        return checked_scale(self.output)

    @property
    def source(self) -> TensorView:
        return self.view(0)

    @property
    def limits(self) -> Limits:
        """Those of the fused activation."""
        name = self.choice("FusedActivationFunction", "ActivationFunctionType")
        code: int = self.option("FusedActivationFunction")
        require(code < len(ACTIVATIONS), f"its fused activation {name} is not a ReLU or a clip")
        return ACTIVATIONS[code]

    def with_inputs(self, *positions: int) -> TfliteNode:
        """The same operator with these of its inputs, in this order."""
        inputs = [self.operator.inputs[at] if self.has(at) else -1 for at in positions]
        return replace(self, operator=replace(self.operator, inputs=inputs))

    def option(self, name: str) -> Any:
        """By its CamelCase name in the schema, which also gives its default."""
        return self.operator.option(name)

    def choice(self, name: str, enumeration: str) -> str:
        """An option that is a member of one of the schema's enumerations, by its name."""
        code, names = self.option(name), names_of(enumeration)
        require(code in names, f"its option {name} has the unknown value {code}")
        return names[code]

    def has(self, position: int) -> bool:
        """Whether an optional input is given."""
        return position < len(self.operator.inputs) and self.operator.inputs[position] >= 0

    def tensor(self, position: int) -> FileTensor:
        """An input as the file describes it."""
        require(self.has(position), f"its input {position} is missing")
        return self.file.tensors[self.operator.inputs[position]]

    def scale(self, position: int) -> Encoding | None:
        """That of a quantized input."""
        return checked_scale(self.tensor(position))

    def varies(self, position: int) -> bool:
        """Whether an input is computed from the model's inputs."""
        return self.has(position) and self.operator.inputs[position] in self.views

    def view(self, position: int, rank: int | None = None) -> TensorView:
        """A computed input."""
        require(
            self.varies(position), f"its input {position} must be computed from the model's inputs"
        )
        view = self.views[self.operator.inputs[position]]
        _check_rank(position, view.shape, rank)
        return view

    def data(self, position: int, rank: int | None = None) -> NDArray[Any]:
        """A constant input, as it is stored."""
        tensor = self.tensor(position)
        if tensor.data is None:
            raise Refusal(f"its input {tensor.name!r} ({tensor.dtype}) must be a plain constant")
        _check_rank(position, tensor.data.shape, rank)
        return tensor.data

    def integers(self, position: int, count: int | None = None) -> list[int]:
        """A constant list of sizes, axes or positions."""
        values = self.data(position).ravel()
        require(values.dtype.kind == "i", f"its input {position} must hold integers")
        require(count in (None, len(values)), f"its input {position} must hold {count} values")
        return [int(value) for value in values]

    def pairs(self, position: int) -> list[list[int]]:
        """A constant with the amounts before and after each axis."""
        values = self.integers(position, count=2 * len(self.data(position, rank=2)))
        return [values[start : start + 2] for start in range(0, len(values), 2)]

    def slices(self) -> list[slice]:
        """Those of a SLICE or a STRIDED_SLICE, one for each leading axis."""
        if self.kind == "STRIDED_SLICE":
            return slices_of(self.operator, *map(self.integers, (1, 2, 3)))
        starts = self.integers(1)
        bounds = zip(starts, self.integers(2, count=len(starts)), strict=True)
        return [slice(start, None if size < 0 else start + size) for start, size in bounds]

    def computed_sizes(self, position: int) -> list[int]:
        """An input that is a constant, or that the graph works out from shapes."""
        self.tensor(position)
        return computed_sizes(self.file, self.operator.inputs[position])

    def reals(self, position: int, axis: int | None = None) -> Reals:
        """A constant's values. Its scales, if it has several, run along `axis`."""
        tensor, values = self.tensor(position), self.data(position)
        if values.dtype.kind == "f" or (tensor.dtype in WHOLE_TYPES and not len(tensor.scales)):
            return values.astype(np.float32)
        shape, count = [1] * values.ndim, len(tensor.scales)
        if count != 1:
            axis = checked_axis(tensor.quantized_axis if axis is None else axis, values.ndim)
            require(
                0 < count == values.shape[axis],
                f"{tensor.name!r} has {count} scales for shape {values.shape}",
            )
            shape[axis] = count
        zero_points = np.resize(tensor.zero_points, count).reshape(shape)
        reals: Reals = (values - zero_points.astype(np.float64)) * np.reshape(tensor.scales, shape)
        return np.asarray(reals)

    def operand(self, position: int) -> Operand:
        """An input that the operator computes with, whether or not it is a constant."""
        return self.view(position) if self.varies(position) else self.reals(position)

    def as_codes(self, position: int, scale: Encoding | None) -> Reals:
        """A constant that the operator reads as codes of `scale`, whatever the file says of it."""
        step, zero_point, _ = scale or Encoding(1.0, 0)
        zero_point += code_offset(self.tensor(position).dtype)
        return np.asarray((self.data(position).astype(np.float64) - zero_point) * step)

    def elementwise(self, layer_type: type[Layer], **fields: Any) -> TensorView:
        """Adds a layer of the two inputs. One that is a constant keeps its scale."""
        left, right = self.operand(0), self.operand(1)
        scale = next((self.scale(i) for i in (0, 1) if not self.varies(i)), None)
        return self.builder.elementwise(layer_type, left, right, scale, **fields)

    def axis(self, axis: int, rank: int | None = None) -> int:
        """An axis that the operator works along, counted from the front; by default of input 0."""
        axis = checked_axis(axis, len(self.source.shape) if rank is None else rank)
        self.require_whole_batch(axis > 0)
        return axis

    def require_whole_batch(self, kept: bool) -> None:
        """Refuses an operator that does not keep the samples of a fixed batch apart."""
        require(kept or self.batch == 1, ACROSS_THE_BATCH.format(batch=self.batch))

    def require_float(self) -> None:
        """Refuses an int8 operator for which the golden model has no equal of TFLite Micro's."""
        reason = "it is supported only in a float model, which goldgate then quantizes"
        require(not self.output_scale, reason)


def _check_rank(position: int, shape: tuple[int, ...], rank: int | None) -> None:
    require(rank in (None, len(shape)), f"its input {position} has shape {shape}, not {rank} axes")
