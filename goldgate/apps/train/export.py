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
    """The scaling is folded into the first and last layers. Metadata names the data."""
    nodes, constants, value = [], [], "features"
    functions = plan.recipe.functions
    ending = {mlp.Head.SOFTMAX: "Softmax", mlp.Head.LINEAR: None}.get(functions.head, "Sigmoid")
    output = "scores" if ending else "values"
    for number, codes in enumerate(weights, 1):
        layer = codes / 2**mlp.WEIGHT_FRACTION_BITS
        matrix, bias, name = layer[:, :-1], layer[:, -1], f"layer{number}"
        if number == 1:
            matrix = matrix * plan.gain
            bias = bias - matrix @ plan.offset
        is_last = number == len(weights)
        if is_last:
            matrix = matrix / plan.target_gain[:, None]
            bias = bias / plan.target_gain + plan.target_offset
        function = ending if is_last else "Clip" if functions.relu else "Tanh"
        result = output if is_last else name
        sums = f"{name}.sums" if function else result
        operands = {f"{name}.weight": matrix, f"{name}.bias": bias}
        limits = {f"{name}.min": 0, f"{name}.max": mlp.RELU_CEILING} if function == "Clip" else {}
        for key, values in (operands | limits).items():
            constants.append(numpy_helper.from_array(np.asarray(values, np.float32), key))
        nodes.append(helper.make_node("Gemm", [value, *operands], [sums], name, transB=1))
        if function:
            node_name = f"{name}.{function.lower()}"
            nodes.append(helper.make_node(function, [sums, *limits], [result], node_name))
        value = result
    features, scores = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["samples", size])
        for name, size in (("features", plan.sizes[0]), (output, plan.sizes[-1]))
    )
    model = helper.make_model(
        helper.make_graph(nodes, "perceptron", [features], [scores], constants),
        producer_name=PRODUCER,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, metadata(plan.data.columns, plan.data.classes))
    return model
