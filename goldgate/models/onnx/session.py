"""ONNX Runtime, quiet and on one thread, so that results do not depend on the machine's load."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

OPSET = 20
_FATAL_ONLY = 4

# Building and loading a model copies its constants five times, so large ones are fed to it instead.
FEWEST_FED_WEIGHTS = 1 << 14
Weights = Mapping[str, NDArray[np.float32]]


class RuntimeFailure(Exception):
    """ONNX Runtime's own errors share no base class."""


class OnnxSession:
    """A loaded model, which runs node by node as it is written.

    `weights` are constants that the model reads and does not hold. They are added to its inputs.
    """

    def __init__(self, model: onnx.ModelProto, weights: Weights | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = False  # it would keep all that it has ever needed
        self._weights = dict(weights or {})
        model.graph.input.extend(_float_input(name, x.shape) for name, x in self._weights.items())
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
            outputs = self._session.run(None, {**feeds, **self._weights})
        except Exception as error:
            raise RuntimeFailure(str(error).strip()) from error
        return dict(zip(self._names, outputs, strict=True))


def _float_input(name: str, shape: Sequence[int | str]) -> onnx.ValueInfoProto:
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def model_of(
    nodes: Sequence[onnx.NodeProto],
    inputs: Mapping[str, Sequence[int | str]],
    outputs: Sequence[str],
    constants: Sequence[onnx.TensorProto] = (),
    opset: int = OPSET,
) -> onnx.ModelProto:
    """A model with float inputs of these shapes."""
    sources = [_float_input(name, shape) for name, shape in inputs.items()]
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    graph = onnx.helper.make_graph(nodes, "goldgate", sources, results)
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=9
    )
    model.graph.initializer.extend(constants)  # `make_model` would copy them once more
    return model
