"""Rewrites an ONNX model that has a recurrent layer to take one sample, with the batch axis first.

Such a layer wants steps x batch x features, and many models take their inputs that way or have a
larger batch built in. The importer, like the user's data, has one sample on the first axis.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from goldgate.errors import UnsupportedError

from ..sample_shapes import Shapes
from .file import name_of
from .probe import Probe

TIME_MAJOR_NOTE = "The model takes steps x batch x features; each sample is steps x features."

RECURRENT_OPERATORS = ("LSTM", "GRU", "RNN")

_SWAP = (1, 0, 2)
_SEQUENCE, _LENGTHS, _STATES = 0, 4, (5, 6)
_KEEPS_AXES = {"Add", "Sub", "Mul", "Div", "MatMul", "Relu", "Sigmoid", "Tanh", "Clip", "Cast"}
_KEEPS_AXES |= {"Identity", "Dropout", "Slice", "Split", "Concat"}


def recurrent_probe(model: onnx.ModelProto, name: str, shapes: Shapes | None) -> Probe:
    """The probe of the rewritten model."""
    _steps_first_inside(model.graph)
    moved = _batch_first_outside(model.graph)
    probe = Probe(model, name, shapes)
    if probe.batch > 1:
        probe = Probe(_for_one_sample(probe), name, shapes)
    probe.notes += [TIME_MAJOR_NOTE] * moved
    return probe


def _set_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    graph.CopyFrom(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )


def _steps_first_inside(graph: onnx.GraphProto) -> None:
    """ONNX Runtime has no `layout=1`, so that becomes transposes around the usual LSTM."""
    nodes = []
    for number, node in enumerate(graph.node):
        before, after = [], []
        layout = next((a for a in node.attribute if a.name == "layout"), None)
        if node.op_type in RECURRENT_OPERATORS and layout and layout.i == 1:
            layout.i = 0
            for position, outer in enumerate(node.input):
                if outer and position in (_SEQUENCE, *_STATES):
                    node.input[position] = inner = f"{outer}.{number}.{position}"
                    before.append(helper.make_node("Transpose", [outer], [inner], perm=_SWAP))
            for position, outer in enumerate(node.output):
                if outer:
                    node.output[position] = inner = f"{outer}.steps_first"
                    perm = _SWAP if position else (2, 0, 1, 3)
                    after.append(helper.make_node("Transpose", [inner], [outer], perm=perm))
        nodes += [*before, node, *after]
    _set_nodes(graph, nodes)


def _added_axis(node: onnx.NodeProto, makers: Mapping[str, onnx.NodeProto]) -> int | None:
    """The one axis that an Unsqueeze adds to make three, if it is a plain constant."""
    if node.op_type != "Unsqueeze":
        return None
    attributes = [
        *node.attribute,
        *(a for x in node.input[1:] if x in makers for a in makers[x].attribute),
    ]
    for attribute in attributes[:1]:
        stored = attribute.t
        if attribute.ints or len(stored.raw_data) == 8 or len(stored.int64_data) == 1:
            values = attribute.ints or stored.int64_data or np.frombuffer(stored.raw_data, "<i8")
            return int(values[0]) % 3
    return None


def _batch_axes(name: str, makers: Mapping[str, onnx.NodeProto]) -> dict[str, int | None]:
    """Follows the batch axis of an LSTM's input back to the model's inputs. None: one has none."""
    found: dict[str, int | None] = {}
    waiting: list[tuple[str, int | None]] = [(name, 1)]
    seen = set()
    while waiting:
        name, axis = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        node = makers.get(name)
        if node is None:
            found[name] = axis
        elif node.op_type in _KEEPS_AXES:
            sources = node.input[:1] if node.op_type in ("Slice", "Split") else node.input
            waiting += [(source, axis) for source in sources]
        elif node.op_type == "Transpose" and axis is not None:
            perm = next((list(a.ints) for a in node.attribute if a.name == "perm"), [2, 1, 0])
            if axis < len(perm) and sorted(perm) == list(range(len(perm))):
                waiting += [(source, perm[axis]) for source in node.input]
        elif axis is not None and (added := _added_axis(node, makers)) is not None:
            earlier = None if added == axis else axis - int(added < axis)
            waiting += [(source, earlier) for source in node.input[:1]]
    return found


def _batch_first_outside(graph: onnx.GraphProto) -> bool:
    """Gives whether a sequence's batch axis had to move."""
    makers = {name: node for node in graph.node for name in node.output}
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT64:
            makers[tensor.name] = helper.make_node("Constant", [], [tensor.name], value=tensor)
    axes: dict[str, int | None] = {}
    sequences: set[str] = set()
    for node in (node for node in graph.node if node.op_type in RECURRENT_OPERATORS):
        for position, name in enumerate(node.input):
            if name and position in (_SEQUENCE, *_STATES):
                found = _batch_axes(name, makers)
                axes |= found
                sequences |= found.keys() if position == _SEQUENCE else set()

    added, moved = [], False
    stored = {tensor.name for tensor in graph.initializer}
    for value in graph.input:
        axis, dims = axes.get(value.name, 0), value.type.tensor_type.shape.dim
        sizes = [dim.dim_value or None for dim in dims]
        if value.name in stored or axis == 0 or len(sizes) <= (axis or 1):
            continue
        inner = f"{value.name}.as_given"
        for node in graph.node:
            node.input[:] = [inner if name == value.name else name for name in node.input]
        if axis is None:
            first = numpy_helper.from_array(np.array(0), f"{inner}.index")
            graph.initializer.append(first)
            added.append(helper.make_node("Gather", [value.name, first.name], [inner]))
            sizes.insert(0, 1)
        else:
            perm = [*range(1, axis + 1), 0, *range(axis + 1, len(sizes))]
            added.append(helper.make_node("Transpose", [value.name], [inner], perm=perm))
            sizes.insert(0, sizes.pop(axis))
            moved |= value.name in sequences
        kind = value.type.tensor_type.elem_type
        value.CopyFrom(helper.make_tensor_value_info(value.name, kind, sizes))
    _set_nodes(graph, [*added, *graph.node])
    return moved


def _for_one_sample(probe: Probe) -> onnx.ModelProto:
    """Cuts the batch out of the inputs, of every reshape, and of the LSTMs' constants."""
    graph, batch = probe.model.graph, probe.batch
    rng, feeds = np.random.default_rng(0), []
    for shape in probe.shapes.values():
        feeds.append(np.zeros(shape))
        feeds[-1][0] = rng.uniform(1, 2, shape[1:])
    changed = probe.run_whole(feeds)

    def fix(node: onnx.NodeProto, position: int, values: NDArray[Any]) -> None:
        name = f"{node.input[position]}.{len(graph.initializer)}"
        graph.initializer.append(numpy_helper.from_array(values, name))
        node.input[position] = name

    for node in probe.nodes:
        if node.op_type == "Reshape" and (name := node.output[0]) in probe.varying:
            fix(node, 1, _one_sample_shape(changed[name] != probe.values[name], batch))
        elif node.op_type in RECURRENT_OPERATORS:
            for position, name in enumerate(node.input):
                if name and position in (_LENGTHS, *_STATES) and name not in probe.varying:
                    values, axis = probe.values[name], int(position != _LENGTHS)
                    if (values != values.take([0], axis)).any():
                        reason = "each sample of its batch has a start or a length of its own"
                        layer = f"{name_of(node)} ({node.op_type})"
                        raise UnsupportedError([f"{layer}: {reason}"])
                    fix(node, position, values.take([0], axis))
    _set_nodes(graph, probe.nodes)
    for value in graph.input:
        if value.name in probe.shapes:
            value.type.tensor_type.shape.dim[0].dim_value = 1
    return probe.model


def _one_sample_shape(changed: NDArray[np.bool_], batch: int) -> NDArray[np.int64]:
    """`changed` marks the first sample's values. They keep to a share of the batch's axis."""
    shape, places = np.array(changed.shape), np.nonzero(changed)
    axes = [axis for axis, size in enumerate(shape) if size % batch == 0]
    for axis in sorted(axes, key=lambda a: len(np.unique(places[a])) / shape[a])[:1]:
        shape[axis] //= batch
    return shape
