"""A forecaster's ONNX file: its network, inside nodes that do what its `ForecastFrame` does.

Any runtime computes the whole file, in the series' own units. goldgate gives the network to an
engine and leaves the frame to the host, whose floating point keeps the precision.
"""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from goldgate.golden.forecast_frame import OUTPUTS, ForecastFrame

from .trained_columns import FORECAST_KEY, PRODUCER

NETWORK_INPUT, NETWORK_OUTPUT = "relative window", "changes"
_INPUT, _PREFIX = "window", "frame/"


class Nodes:
    """Collects nodes. An argument that is no tensor's name becomes a constant."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix, self.nodes, self.constants = prefix, list[Any](), list[Any]()

    def add(self, operator: str, output: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Gives the output's name. Whole numbers become int64, and others float32."""
        name, names = self.prefix + output, []
        for place, given in enumerate(inputs):
            if not isinstance(given, str):
                values = np.asarray(given)
                values = values.astype(np.int64 if values.dtype.kind == "i" else np.float32)
                self.constants.append(numpy_helper.from_array(values, given := f"{name}.{place}"))
            names.append(given)
        if output in (NETWORK_INPUT, *OUTPUTS):
            name = output
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name


def network_model(nodes: Any, constants: Any, frame: ForecastFrame) -> onnx.ModelProto:
    """From nodes that make `NETWORK_OUTPUT` of `NETWORK_INPUT`."""
    outputs = {NETWORK_OUTPUT: (len(frame.drifts),)}
    return _model(nodes, constants, {NETWORK_INPUT: frame.shape}, outputs)


def framed(network: onnx.ModelProto, frame: ForecastFrame) -> onnx.ModelProto:
    """The whole forecaster, from a window to the next value."""
    before, after, count = Nodes(_PREFIX), Nodes(_PREFIX), len(frame.drifts)
    add = before.add
    last = add("Slice", "last", _INPUT, [frame.window - 1], [frame.window], [1])
    earlier = add("Slice", "earlier", _INPUT, [0], [frame.window - 1], [1])
    moves = add("Div", "moves", add("Sub", "from last", earlier, last), frame.units)
    level = add("Mul", "level", add("Sub", "from centre", last, frame.centres), frame.level_gains)
    relative = add("Concat", "relative", moves, level, axis=1)
    peak = add("ReduceMax", "peak", add("Abs", "sizes", relative), axes=[1, 2])
    shrink = add("Max", "shrink", peak, 1.0)
    add("Div", NETWORK_INPUT, relative, shrink)

    add = after.add
    grown = add("Mul", "grown", NETWORK_OUTPUT, add("Flatten", "growth", shrink))
    moves = add("Add", "drifted", add("Mul", "own", grown, frame.units[:count]), frame.drifts)
    start = add("Slice", "start", add("Flatten", "last row", last), [0], [count], [1])
    rows = add("Add", "next", start, moves)
    spans = dict(zip(OUTPUTS, [(0, 1), (1, count)][:count], strict=False))
    for name, (first, end) in spans.items():
        add("Slice", name, rows, [first], [end], [1])

    model = _model(
        [*before.nodes, *network.graph.node, *after.nodes],
        [*before.constants, *network.graph.initializer, *after.constants],
        {_INPUT: frame.shape},
        {name: (end - first,) for name, (first, end) in spans.items()},
    )
    helper.set_model_props(model, {FORECAST_KEY: json.dumps(asdict(frame))})
    return model


def unframed(model: onnx.ModelProto, frame: ForecastFrame) -> onnx.ModelProto | None:
    """The reverse of `framed`. None if the file has been changed outside its network."""
    graph, outer = model.graph, (_PREFIX, NETWORK_INPUT, *OUTPUTS)
    nodes, constants = (
        [each for each in kind if not each.name.startswith(outer)]
        for kind in (graph.node, graph.initializer)
    )
    network = network_model(nodes, constants, frame)
    again = framed(network, frame).graph
    parts = ("node", "initializer", "input", "output")
    return network if all(getattr(again, part) == getattr(graph, part) for part in parts) else None


def _model(nodes: Any, constants: Any, *ports: dict[str, Any]) -> onnx.ModelProto:
    inputs, outputs = (
        [
            helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, ["samples", *side[n]])
            for n in side
        ]
        for side in ports
    )
    graph = helper.make_graph(nodes, "forecaster", inputs, outputs, constants)
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, producer_name=PRODUCER, opset_imports=opsets, ir_version=8)
