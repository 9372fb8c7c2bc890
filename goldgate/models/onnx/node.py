"""One ONNX node as its importer sees it. ONNX Runtime has run it, so it is well formed."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray

from goldgate.golden.graph import Layer

from ..float_graph import Reals
from ..graph_builder import GraphBuilder, Operand
from ..quantization.encoding import Encoding, code_offset
from ..refusal import ACROSS_THE_BATCH, Refusal, checked_axis, require
from ..views import TensorView
from .file import kind_of
from .probe import CODE_TYPES, REARRANGING, Probe
from .session import OnnxSession, model_of


class StoredConstant(NamedTuple):
    """A constant that a QDQ model holds as integers. Each array has the constant's shape."""

    codes: NDArray[Any]
    zero_points: NDArray[Any]
    scales: Reals


class OnnxNode:
    """Inputs are named by their positions.

    An attribute counts as understood once it is asked for, and any other refuses the node.
    """

    def __init__(
        self,
        proto: onnx.NodeProto,
        probe: Probe,
        builder: GraphBuilder,
        views: dict[str, TensorView],
    ) -> None:
        self.proto, self.probe, self.builder, self._views = proto, probe, builder, views
        self.kind = kind_of(proto)
        self.unread = {attribute.name: attribute for attribute in proto.attribute}

    def attribute(self, name: str, default: Any = None) -> Any:
        """The attribute's value, with text as `str`."""
        if name not in self.unread:
            return default
        value = onnx.helper.get_attribute_value(self.unread.pop(name))
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def require(self, name: str, *allowed: Any) -> Any:
        """The attribute, which must be one of `allowed`. The first is its default."""
        value, choices = self.attribute(name, allowed[0]), " or ".join(map(repr, allowed))
        require(value in allowed, f"{name}={value!r} is not supported; it must be {choices}")
        return value

    def settled(self, *names: str) -> None:
        """These attributes are wholly expressed in the result's shape, or only steer training."""
        for name in names:
            self.unread.pop(name, None)

    def require_one_sample(self) -> None:
        """Refuses a node whose constant indices cover the whole of a fixed batch."""
        require(self.probe.batch == 1, ACROSS_THE_BATCH.format(batch=self.probe.batch))

    def has(self, position: int) -> bool:
        """Whether an optional input is given."""
        return position < len(self.proto.input) and bool(self.proto.input[position])

    def varies(self, position: int) -> bool:
        """Whether an input is computed from the model's inputs."""
        return self.proto.input[position] in self.probe.varying

    @property
    def source(self) -> TensorView:
        return self.view(0)

    def view(self, position: int) -> TensorView:
        """A computed input."""
        name = self.proto.input[position]
        require(
            self.varies(position), f"its input {position} must be computed from the model's inputs"
        )
        require(name in self._views, f"no supported operator computes its input {name!r}")
        return self._views[name]

    def constant(self, position: int) -> NDArray[Any]:
        """An input that does not depend on the values of the model's inputs."""
        name = self.proto.input[position]
        require(not self.varies(position), f"its input {name!r} must be a constant")
        return self.probe.values[name]

    def operand(self, position: int) -> Operand:
        """An input that the operator computes with, whether or not it is a constant."""
        if self.varies(position):
            return self.view(position)
        values = self.constant(position)
        return self.as_reals(values) if self.reads_codes else values

    @property
    def operands(self) -> list[Operand]:
        return [self.operand(position) for position in range(len(self.proto.input))]

    def setting(self, name: str, position: int, default: Any = None) -> Any:
        """What older opsets give as an attribute and newer ones as an input."""
        if self.has(position):
            return self.constant(position).tolist()
        return self.attribute(name, default)

    def shape(self, position: int = 0) -> tuple[int, ...]:
        """Of an output, for one sample."""
        name = self.proto.output[position]
        require(name, f"its output {position} has no name")
        return self.probe.for_one_sample(self.probe.values[name].shape)

    def axis(self, axis: int) -> int:
        """An axis of input 0, counted from the front."""
        return checked_axis(axis, len(self.source.shape))

    def elementwise(self, layer_type: type[Layer], **fields: Any) -> TensorView:
        """Adds a layer for each input after the first. An 8-bit constant keeps its scale."""
        order = list(range(len(self.proto.input)))
        if len(order) != 2:  # only an operator whose order does not matter takes more or fewer
            order.sort(key=lambda position: not self.varies(position))
        result = self.operand(order[0])
        for position in order[1:]:
            scale = self._constant_scale(position if isinstance(result, TensorView) else order[0])
            other = self.operand(position)
            result = self.builder.elementwise(layer_type, result, other, scale, **fields)
        assert isinstance(result, TensorView)
        return result

    def run_on(self, values: NDArray[np.float32]) -> NDArray[Any]:
        """The node's result if its input 0 held `values`."""
        name, *others = self.proto.input
        positions = {other: position for position, other in enumerate(others, 1) if other}
        constants = [
            onnx.numpy_helper.from_array(self.constant(at), x) for x, at in positions.items()
        ]
        shapes, opset = {name: values.shape}, self.probe.opset
        model = model_of([self.proto], shapes, self.proto.output, constants, opset)
        return OnnxSession(model).run({name: values})[self.proto.output[0]]

    def scale_of(self, node: onnx.NodeProto) -> Encoding | None:
        """That of a QuantizeLinear or DequantizeLinear, with unsigned codes made signed.

        None if it has several.
        """
        dtype = self.probe.type_of(
            (node.output if node.op_type == "QuantizeLinear" else node.input)[0]
        )
        require(
            dtype in CODE_TYPES,
            f"its codes are {dtype}; give a QDQ model of 8 or 16 bits, or the float one",
        )
        names = [name for name in node.input[1:] if name]
        require(self.probe.varying.isdisjoint(names), "its scale must be a constant")
        scales, *rest = (np.unique(self.probe.values[name]) for name in names)
        zero_points = rest[0] if rest else np.zeros(1)
        if len(scales) != 1 or len(zero_points) != 1:
            return None
        return Encoding.of_codes(dtype, float(scales[0]), int(zero_points[0]))

    @property
    def output_scale(self) -> Encoding | None:
        """The scale to which the result is rounded, if only a QuantizeLinear reads it."""
        readers = self.probe.readers[self.proto.output[0]]
        if len(readers) != 1 or readers[0].op_type != "QuantizeLinear":
            return None
        scale = self.scale_of(readers[0])
        return scale if scale and scale.scale > 0 else None

    @property
    def changes_scale(self) -> bool:
        """Whether, in a quantized model, the result may be rounded otherwise than input 0 was."""
        scale = self.builder.scales.get(self.source.tensor.name)
        return self.probe.quantized and (scale is None or scale != self.output_scale)

    @property
    def reads_codes(self) -> bool:
        """Whether the node is between a QuantizeLinear and its DequantizeLinear."""
        computed = self.probe.varying.intersection(self.proto.input)
        return any(self.probe.type_of(name) in CODE_TYPES for name in computed)

    def codes_scale(self) -> Encoding:
        """The scale of the codes that the node reads."""
        views = [self.view(i) for i in range(len(self.proto.input)) if self.varies(i)]
        scales = {self.builder.scales.get(view.tensor.name) for view in views}
        scale = scales.pop()
        if scale is None or scales:
            raise Refusal(
                "it works on codes that have no scale yet, or several; "
                "put it after the DequantizeLinear or the Cast"
            )
        return scale

    def as_reals(self, values: ArrayLike) -> Reals:
        """Numbers in the terms of the node's inputs, which may be codes, as real values."""
        reals = np.asarray(values, np.float64)
        if not self.reads_codes:
            return reals
        scale, zero_point, _ = self.codes_scale()
        offset = code_offset(self.probe.type_of(self.proto.input[0]))
        return np.asarray((reals - zero_point - offset) * scale)

    def _dequantization(self, position: int) -> list[onnx.NodeProto]:
        """The DequantizeLinear that makes a constant, and then the nodes that rearrange it."""
        path, maker = [], self.probe.makers.get(self.proto.input[position])
        while maker is not None and maker.op_type in REARRANGING:
            path.append(maker)
            maker = self.probe.makers.get(maker.input[0])
        found = maker is not None and maker.op_type == "DequantizeLinear"
        return [maker, *reversed(path)] if maker and found and not self.varies(position) else []

    def dequantizes(self, position: int) -> bool:
        """Whether the model holds a constant input quantized, in any way."""
        return bool(self._dequantization(position))

    def _constant_scale(self, position: int) -> Encoding | None:
        path = self._dequantization(position)
        if not path or self.probe.type_of(path[0].input[0]) not in CODE_TYPES:
            return None
        scale = self.scale_of(path[0])
        return scale if scale and 0 < scale.scale < np.inf else None

    def stored_constant(self, position: int) -> StoredConstant | None:
        """The integers behind a constant input, if they have one scale or one along an axis."""
        if not self.dequantizes(position):
            return None
        (dequantize, *path), values = self._dequantization(position), self.probe.values
        names = [name for name in dequantize.input if name]
        if "int" not in self.probe.type_of(names[0]) or not values.keys() >= {*names}:
            return None
        codes, scales, *rest = (values[name] for name in names)
        attributes = {each.name: each.i for each in dequantize.attribute}
        if attributes.get("block_size") or not codes.size:
            return None
        along = [1] * codes.ndim
        if scales.size > 1:
            along[attributes.get("axis", 1)] = -1
        zero_points = rest[0].astype(np.int32) if rest else np.zeros(scales.shape, np.int32)
        arrays = [
            codes,
            *(np.broadcast_to(x.reshape(along), codes.shape) for x in (zero_points, scales)),
        ]
        for node in path:
            if node.op_type == "Transpose":
                perm = next((list(each.ints) for each in node.attribute), None)
                arrays = [array.transpose(perm) for array in arrays]
            elif node.op_type != "Cast":
                arrays = [array.reshape(values[node.output[0]].shape) for array in arrays]
        return StoredConstant(*arrays)
