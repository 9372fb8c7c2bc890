"""Replaces the nodes of other operator sets by standard ones, before a model is imported."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import UnsupportedError

from ..refusal import Refusal, require


class ForeignNode:
    """A node that is being replaced, and the standard nodes that take its place."""

    def __init__(
        self, proto: onnx.NodeProto, constants: Mapping[str, onnx.TensorProto], done: Rewritten
    ) -> None:
        self.proto, self._constants, self.done = proto, constants, done
        self._named = False
        self.attributes = {a.name: onnx.helper.get_attribute_value(a) for a in proto.attribute}

    def input(self, position: int) -> str:
        """The name of an input, which is empty if it is left out."""
        return self.proto.input[position] if position < len(self.proto.input) else ""

    def is_constant(self, position: int) -> bool:
        """Whether the file stores an input's values."""
        return self.input(position) in self._constants

    def constant(self, position: int) -> NDArray[Any]:
        """The values of such an input."""
        require(self.is_constant(position), f"its input {position} must be a stored constant")
        return onnx.numpy_helper.to_array(self._constants[self.input(position)])

    def add(
        self, kind: str, *inputs: str | ArrayLike, to_output: int | None = None, **attributes: Any
    ) -> str:
        """Adds a node, and names its result. An input that is no name becomes a constant."""
        label = self.proto.name or self.proto.output[0]
        unique = f"{label}/{kind}_{len(self.done.nodes)}"
        names = [x if isinstance(x, str) else self._stored(x, label) for x in inputs]
        result = unique if to_output is None else self.proto.output[to_output]
        # The first node that computes something takes the name, and so gives it to its layer.
        first = not self._named and "Linear" not in kind
        self._named |= first
        self.done.append(
            onnx.helper.make_node(kind, names, [result], label if first else unique, **attributes)
        )
        return result

    def _stored(self, values: ArrayLike, label: str) -> str:
        name = f"{label}/constant:{len(self.done.constants)}"
        self.done.constants.append(onnx.numpy_helper.from_array(np.asarray(values), name))
        return name


class Rewritten:
    """The model's nodes so far, and what the replacements have added."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.makers: dict[str, onnx.NodeProto] = {}
        self.constants: list[onnx.TensorProto] = []
        self.notes: list[str] = []
        self.distributions: set[str] = set()  # tensors whose rows add up to 1
        self.classes: dict[str, tuple[int, ...]] = {}  # what the indices in a tensor stand for

    def append(self, node: onnx.NodeProto) -> None:
        """Adds the next node."""
        self.nodes.append(node)
        self.makers |= dict.fromkeys(node.output, node)


Replacement = Callable[[ForeignNode], object]


def rewrite(
    model: onnx.ModelProto, replacement_of: Callable[[onnx.NodeProto], Replacement | None]
) -> Rewritten:
    """Changes the model in place. It must have opset 13 or later."""
    graph, done, reasons = model.graph, Rewritten(), []
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and [a.name for a in node.attribute] == ["value"]:
            constants |= dict.fromkeys(node.output, node.attribute[0].t)
        if not (replacement := replacement_of(node)) or not node.output:
            done.append(node)
            continue
        try:
            replacement(ForeignNode(node, constants, done))
        except (Refusal, KeyError, IndexError, TypeError, ValueError) as error:
            reason = error if isinstance(error, Refusal) else "it is malformed; export it again"
            reasons.append(f"{node.name or node.output[0]} ({node.op_type}): {reason}")
    if reasons:
        raise UnsupportedError(reasons)
    nodes = [*map(copy, done.nodes)]
    del graph.node[:]
    graph.node.extend(nodes)
    graph.initializer.extend(done.constants)
    return done
