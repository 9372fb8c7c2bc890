"""A trained network as an ONNX model that takes the data's own features."""

from __future__ import annotations

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from goldgate.golden import mlp
from goldgate.models.onnx.trained_columns import PRODUCER, metadata

from .recipe import TrainingPlan

_OPSET, _IR_VERSION = 17, 8


def to_onnx(plan: TrainingPlan, weights: mlp.Weights) -> onnx.ModelProto:
    """The scaling of the features is folded into the first layer. Metadata names the data."""
    nodes, constants, value = [], [], "features"
    for number, codes in enumerate(weights, 1):
        layer = codes / 2**mlp.WEIGHT_FRACTION_BITS
        matrix, bias, name = layer[:, :-1], layer[:, -1], f"layer{number}"
        if number == 1:
            matrix = matrix * plan.gain
            bias = bias - matrix @ plan.offset
        operands = {f"{name}.weight": matrix, f"{name}.bias": bias}
        constants += [numpy_helper.from_array(v.astype(np.float32), k) for k, v in operands.items()]
        function, result = ("Sigmoid", "scores") if number == len(weights) else ("Tanh", name)
        nodes += [
            helper.make_node("Gemm", [value, *operands], [f"{name}.sums"], name, transB=1),
            helper.make_node(function, [f"{name}.sums"], [result], f"{name}.{function.lower()}"),
        ]
        value = result
    features, scores = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["samples", size])
        for name, size in (("features", plan.sizes[0]), ("scores", plan.sizes[-1]))
    )
    model = helper.make_model(
        helper.make_graph(nodes, "perceptron", [features], [scores], constants),
        producer_name=PRODUCER,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, metadata(plan.data.columns, plan.data.classes))
    return model
