"""Unrolls an ONNX `Loop` or `Scan` of a fixed length. `rewrites/rolling.py` makes the loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from ..ops.recurrent.scan import MOST_UNROLLED
from ..refusal import require

Nodes = list[onnx.NodeProto]
# The values of some tensors, given further nodes. None if they depend on the inputs' values.
Evaluate = Callable[[Nodes, Sequence[str]], list[NDArray[Any]] | None]

_VARIES = "its number of steps depends on the data; export it with a fixed length"


def _rename(graph: onnx.GraphProto, names: Mapping[str, str], suffix: str) -> None:
    """Gives `names` to what the graph reads from outside, and the suffix to what it makes."""
    own = [*(x for node in graph.node for x in node.output), *(x.name for x in graph.input)]
    names = {name: name + suffix for name in own if name} | dict(names)
    for value in (*graph.input, *graph.output):
        value.name = names.get(value.name, value.name)
    for node in graph.node:
        node.name += suffix * bool(node.name)
        for listed in (node.input, node.output):
            listed[:] = [names.get(name, name) for name in listed]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename(attribute.g, names, suffix)


class _Unrolling:
    def __init__(self, loop: onnx.NodeProto, opset: int) -> None:
        self.attributes = {a.name: helper.get_attribute_value(a) for a in loop.attribute}
        self._name, self._opset = next(filter(None, loop.output)), opset
        body: onnx.GraphProto = self.attributes["body"]
        self._weights = {x.name: f"{x.name}@{self._name}" for x in body.initializer}
        self._body = helper.make_graph(body.node, "step", body.input, body.output)
        self.nodes: Nodes = [
            helper.make_node("Constant", [], [self._weights[x.name]], value=x)
            for x in body.initializer
        ]

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{self._name}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, values: Any) -> str:
        return self.node("Constant", value=numpy_helper.from_array(np.asarray(values)))

    def step(self, inputs: Sequence[str]) -> list[str]:
        """Adds the body once, and names its outputs."""
        body, suffix = deepcopy(self._body), f"@{self._name}.{len(self.nodes)}"
        require(len(inputs) == len(body.input), "its body does not take its inputs")
        given = {value.name: name for value, name in zip(body.input, inputs, strict=True)}
        _rename(body, self._weights | given, suffix)
        self.nodes += body.node
        return [value.name for value in body.output]

    def stacked(self, names: Iterable[str], axis: int) -> str:
        if self._opset < 13:
            parts = [self.node("Unsqueeze", name, axes=[axis]) for name in names]
        else:
            axes = self.constant(np.array([axis], np.int64))
            parts = [self.node("Unsqueeze", name, axes) for name in names]
        return self.node("Concat", *parts, axis=axis)

    def loop_steps(self, carried: Sequence[str]) -> Iterator[list[str]]:
        """The outputs of each step of a Loop: its condition, its states, and what it collects."""
        carried = [carried[0] or self.constant(True), *carried[1:]]
        for number in range(MOST_UNROLLED + 1):
            outputs = self.step([self.constant(np.int64(number)), *carried])
            carried = outputs[: len(carried)]
            yield outputs


def _trip_count(loop: onnx.NodeProto, opset: int, evaluate: Evaluate) -> int:
    """The conditions are computed for ever more steps, until one is false."""
    limit, condition = loop.input[:2]
    most = evaluate([], [limit]) if limit else [np.array(MOST_UNROLLED + 1)]
    require(most, _VARIES)
    count = min(int(most[0].item()) if most else 0, MOST_UNROLLED + 1)
    trial, conditions = _Unrolling(loop, opset), [condition]
    steps = trial.loop_steps(loop.input[1:])
    while condition and len(conditions) < count:
        conditions += [
            next(steps)[0] for _ in range(min(3 * len(conditions), count - len(conditions)))
        ]
        values = evaluate(trial.nodes, conditions)
        require(values, _VARIES)
        if not all(going := [bool(value) for value in values or ()]):
            return going.index(False)
    return count


def _require_length(steps: int) -> None:
    remedy = "use the framework's own LSTM, GRU or RNN layer, or a shorter sequence"
    require(steps > 0, "it runs no step")
    require(steps <= MOST_UNROLLED, f"it runs over {MOST_UNROLLED:,} steps; {remedy}")


def _loop(loop: onnx.NodeProto, out: _Unrolling, count: int) -> list[str]:
    _require_length(count)
    steps, states = out.loop_steps(loop.input[1:]), len(loop.input) - 2
    _, *columns = zip(*(next(steps) for _ in range(count)), strict=True)
    return [x[-1] for x in columns[:states]] + [out.stacked(x, 0) for x in columns[states:]]


def _scan(
    loop: onnx.NodeProto, out: _Unrolling, shape_of: Callable[[str], Sequence[int]]
) -> list[str]:
    def setting(name: str, place: int) -> int:
        return int(out.attributes[name][place]) if name in out.attributes else 0

    states = len(loop.input) - out.attributes["num_scan_inputs"]
    carried, sequences, collected = loop.input[:states], loop.input[states:], []
    _require_length(count := shape_of(sequences[0])[setting("scan_input_axes", 0)])
    for number in range(count):
        slices = []
        for place, name in enumerate(sequences):
            at = count - 1 - number if setting("scan_input_directions", place) else number
            axis = setting("scan_input_axes", place)
            slices.append(out.node("Gather", name, out.constant(np.int64(at)), axis=axis))
        outputs = out.step([*carried, *slices])
        carried = outputs[:states]
        collected.append(outputs[states:])
    return [*carried] + [
        out.stacked(
            names[:: -1 if setting("scan_output_directions", place) else 1],
            setting("scan_output_axes", place),
        )
        for place, names in enumerate(zip(*collected, strict=True))
    ]


def _without_lists(nodes: Nodes, out: _Unrolling) -> Nodes:
    """TorchScript appends each step's result to a list, and stacks that."""
    lists: dict[str, list[str]] = {}
    out.nodes = []
    for node in nodes:
        items, inputs = lists.get(next(iter(node.input), "")), node.input[1:]
        appends = node.op_type == "SequenceInsert" and len(inputs) == 1
        if node.op_type in ("SequenceEmpty", "SequenceConstruct"):
            lists[node.output[0]] = list(node.input)
        elif items is not None and (appends or node.op_type == "Identity"):
            lists[node.output[0]] = [*items, *inputs]
        elif items and node.op_type == "ConcatFromSequence":
            found = {attribute.name: attribute.i for attribute in node.attribute}
            axis, stacks = found.get("axis", 0), found.get("new_axis")
            joined = out.stacked(items, axis) if stacks else out.node("Concat", *items, axis=axis)
            node = helper.make_node("Identity", [joined], node.output)
        out.nodes.append(node)
    return out.nodes


def unrolled(
    nodes: Nodes,
    loop: onnx.NodeProto,
    opset: int,
    evaluate: Evaluate,
    shape_of: Callable[[str], Sequence[int]],
) -> Nodes:
    """The nodes with this loop written out."""
    require(opset > 8, "its opset is too old for a loop; export it with opset 9 or later")
    out = _Unrolling(loop, opset)
    if loop.op_type == "Loop":
        results = _loop(loop, out, _trip_count(loop, opset, evaluate))
    else:
        results = _scan(loop, out, shape_of)
    pairs = zip(results, loop.output, strict=False)
    joins = [helper.make_node("Identity", [inner], [outer]) for inner, outer in pairs if outer]
    place = nodes.index(loop)
    return _without_lists([*nodes[:place], *out.nodes, *joins, *nodes[place + 1 :]], out)
