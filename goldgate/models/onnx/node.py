"""One ONNX node as an operator's importer sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import onnx
from numpy.typing import NDArray

from ..builder import Builder, Operand
from ..graph_builder import Refusal
from ..views import TensorView

if TYPE_CHECKING:
    from .file import Probe


class Node:
    """An attribute counts as understood once it is asked for; any other refuses the node."""

    def __init__(
        self, proto: onnx.NodeProto, probe: Probe, builder: Builder, views: dict[str, TensorView]
    ) -> None:
        self.proto, self.probe, self.builder, self._views = proto, probe, builder, views
        self.unread = {attribute.name: attribute for attribute in proto.attribute}

    def attribute(self, name: str, default: Any = None) -> Any:
        if name not in self.unread:
            return default
        value = onnx.helper.get_attribute_value(self.unread.pop(name))
        return value.decode() if isinstance(value, bytes) else value

    def require(self, name: str, *allowed: Any) -> Any:
        """The attribute, which must be one of `allowed`. The first is its default."""
        value = self.attribute(name, allowed[0])
        if value not in allowed:
            choices = " or ".join(map(repr, allowed))
            raise Refusal(f"{name}={value!r} is not supported; it must be {choices}")
        return value

    def settled(self, *names: str) -> None:
        """These attributes are wholly expressed in the result's shape, or only steer training."""
        for name in names:
            self.unread.pop(name, None)

    def has(self, position: int) -> bool:
        return position < len(self.proto.input) and bool(self.proto.input[position])

    def varies(self, position: int) -> bool:
        return self.proto.input[position] in self.probe.varying

    @property
    def source(self) -> TensorView:
        return self.view(0)

    def view(self, position: int) -> TensorView:
        if not self.varies(position):
            raise Refusal(f"its input {position} must be computed from the model's inputs")
        return self._views[self.proto.input[position]]

    def constant(self, position: int) -> NDArray[Any]:
        if self.varies(position):
            raise Refusal(f"its input {self.proto.input[position]!r} must be a constant")
        return self.probe.values[self.proto.input[position]]

    def operand(self, position: int) -> Operand:
        return self.view(position) if self.varies(position) else self.constant(position)

    def setting(self, name: str, position: int, default: Any = None) -> Any:
        """What older opsets give as an attribute and newer ones as an input."""
        if self.has(position):
            return self.constant(position).tolist()
        return self.attribute(name, default)

    def shape(self, position: int = 0) -> tuple[int, ...]:
        """Of an output, for one sample."""
        return self.probe.for_one_sample(self.probe.values[self.proto.output[position]].shape)

    def axis(self, axis: int) -> int:
        return range(len(self.source.shape))[axis]

    def maker(self, name: str) -> onnx.NodeProto | None:
        return next((node for node in self.probe.nodes if name in node.output), None)

    def readers(self, name: str) -> list[onnx.NodeProto]:
        return [node for node in self.probe.nodes if name in node.input]
