"""TensorFlow Lite Micro, which the golden model is compared with."""

import numpy as np
import pytest

from goldgate import golden
from goldgate.models.tflite.export import Exporter
from goldgate.models.tflite.file import write


class Micro:
    def __init__(self, content, arena=1 << 24, preserve=True):
        runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
        config = runtime.InterpreterConfig(int(preserve))
        self._interpreter = runtime.Interpreter.from_bytes(
            content, arena_size=arena, intrepreter_config=config
        )

    def invoke(self, *sample):
        for place, values in enumerate(sample):
            shape = self._interpreter.get_input_details(place)["shape"]
            self._interpreter.set_input(np.ascontiguousarray(values).reshape(shape), place)
        self._interpreter.invoke()

    def output(self, place=0):
        return self._interpreter.get_output(place)

    def tensor(self, number):
        return self._interpreter.GetTensor(number, 0)["tensor_data"]


def assert_export_matches(graph, samples, arena=1 << 24):
    """Every tensor and output of the exported file, as TFLite Micro computes them."""
    exporter = Exporter(graph)
    content = write(exporter.file)
    micro = Micro(content, arena)
    codes = [golden.encode(p, x) for p, x in zip(graph.inputs, samples, strict=True)]
    values = golden.trace(graph, codes)
    for row, sample in enumerate(zip(*samples, strict=True)):
        micro.invoke(*sample)
        for layer in graph.layers:
            name = layer.output.name
            found = micro.tensor(exporter.numbers[name]).reshape(layer.output.shape)
            np.testing.assert_array_equal(values[name][row], found, f"{type(layer)} {layer.name}")
        for place, port in enumerate(graph.outputs):
            wanted = golden.decode(port, values[port.tensor.name][row : row + 1])
            np.testing.assert_array_equal(wanted, micro.output(place), port.name)
    return content


def assert_import_matches(model, content, samples):
    """Every tensor of an int8 file that the import keeps, and every output."""
    micro = Micro(content)
    values = golden.trace(model.graph, model.encode(samples))
    outputs = model.run_golden(samples)
    kept = {
        int(number): view.read(values[view.tensor.name])
        for number, view in model.source.float_graph.origins.items()
        if view.tensor.name in values
    }
    for row, sample in enumerate(zip(*samples, strict=True)):
        micro.invoke(*sample)
        for number, codes in kept.items():
            if (found := micro.tensor(number)).dtype == np.int8:
                np.testing.assert_array_equal(codes[row], found, f"tensor {number}")
        for place, wanted in enumerate(outputs):
            assert wanted[row].ravel().tolist() == micro.output(place).ravel().tolist()
    return len(kept)
