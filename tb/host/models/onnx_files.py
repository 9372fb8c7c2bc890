"""Small ONNX files, written node by node as other tools would."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from goldgate.models import quantize, read_model


class Sketch:
    def __init__(self, opset=13):
        self.opset, self.rng = opset, np.random.default_rng(0)
        self.nodes, self.inputs, self.constants = [], [], []

    def input(self, *shape, dtype=onnx.TensorProto.FLOAT):
        self.inputs.append(helper.make_tensor_value_info(f"x{len(self.inputs)}", dtype, shape))
        return self.inputs[-1].name

    def random(self, *shape):
        return self.rng.normal(0, 0.5, shape)

    def _name(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, kind, *inputs, outputs=1, **attributes):
        """An input that is no name becomes a constant."""
        name = f"{kind.lower()}{len(self.nodes)}"
        names = [f"{name}/out:{n}" for n in range(outputs)]
        self.nodes.append(
            helper.make_node(kind, map(self._name, inputs), names, name, **attributes)
        )
        return names if outputs > 1 else names[0]

    def save(self, folder, *outputs):
        results = [onnx.ValueInfoProto(name=name) for name in outputs or self.nodes[-1].output]
        graph = helper.make_graph(self.nodes, "sketch", self.inputs, results, self.constants)
        domains = {node.domain: 1 for node in self.nodes} | {"": self.opset}
        opsets = [helper.make_opsetid(*entry) for entry in domains.items()]
        path = folder / "my model.onnx"
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
        return path


def exported(module, shape, folder, batch=1, **options):
    path = folder / "module.onnx"
    options = {"dynamo": False, "input_names": ["x"], "verbose": False} | options
    torch.onnx.export(module.eval(), (torch.zeros(batch, *shape),), path, **options)
    return path


def load(model, shapes=None, format="int8"):
    """The model, checked against its framework and calibrated on normal samples."""
    source = read_model(model, shapes)
    return quantize(source, source.random_samples(32, seed=5), format)


def kinds(model):
    return [type(layer).__name__ for layer in model.graph.layers]


def snr(found, wanted):
    """In decibels."""
    wanted = np.asarray(wanted, np.float64)
    return 10 * np.log10(np.square(wanted).sum() / (np.square(found - wanted).sum() + 1e-300))
