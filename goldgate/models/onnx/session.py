"""ONNX Runtime, quiet and on one thread, so that results do not depend on the machine's load."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import onnxruntime
from numpy.typing import NDArray

OPSET = 20
_FATAL_ONLY = 4


class RuntimeFailure(Exception):
    """ONNX Runtime's own errors share no base class."""


class OnnxSession:
    """A loaded model. Unless `optimized`, it runs node by node as it is written."""

    def __init__(self, model: onnx.ModelProto, *, optimized: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        if not optimized:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._names = [output.name for output in model.graph.output]
        try:
            self._session = onnxruntime.InferenceSession(
                model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:
            raise RuntimeFailure(str(error).strip()) from error

    def run(self, feeds: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Every output of the model, by name."""
        try:
            return dict(zip(self._names, self._session.run(None, feeds), strict=True))
        except Exception as error:
            raise RuntimeFailure(str(error).strip()) from error


def model_of(
    nodes: Sequence[onnx.NodeProto],
    inputs: Mapping[str, Sequence[int | str]],
    outputs: Sequence[str],
    constants: Sequence[onnx.TensorProto] = (),
    opset: int = OPSET,
) -> onnx.ModelProto:
    """A model with float inputs of these shapes."""
    sources = [
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in inputs.items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    graph = onnx.helper.make_graph(nodes, "goldgate", sources, results)
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=9
    )
    model.graph.initializer.extend(constants)  # `make_model` would copy them once more
    return model
