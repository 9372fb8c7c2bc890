"""One graph whose tensors have different formats."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate import golden
from goldgate.bundle import codec
from goldgate.engines import registry
from goldgate.golden.fixed_point import dequantize
from goldgate.golden.graph import INT8, INT16, Graph, Port, Tensor
from goldgate.golden.windows import Window
from goldgate.models.float_graph import FloatGraph
from goldgate.models.ops.conv import FloatConv, StoredWeights
from goldgate.models.ops.registry import quantization_rule
from goldgate.models.quantization.encoding import Encoding, Scheme
from goldgate.models.quantization.lowering import Lowering
from tb.bench import rng

SIZE = 8


def linear_layers(*formats):
    """Two linear layers with int8 weights, between tensors of these formats."""
    tensors = [Tensor(name, (1, 1, SIZE), 1.0) for name in ("x", "first", "second")]
    weights = rng().integers(-127, 128, (2, SIZE, 1, 1, SIZE))
    weights[..., 0] = 127  # so that they are int8 exactly
    layers = tuple(
        FloatConv(
            name=output.name,
            inputs=(source,),
            output=output,
            window=Window((1, 1)),
            weights=codes / 127 / SIZE,
            bias=np.zeros(SIZE),
        )
        for source, output, codes in zip(tensors, tensors[1:], weights, strict=False)
    )
    x, y = (Port(t.name, t, (SIZE,), (0,), "float32") for t in tensors[::2])
    encodings = {
        t.name: Encoding(1 / f.highest, 0, f) for t, f in zip(tensors, formats, strict=True)
    }
    return Lowering(Scheme(INT8), encodings).graph(FloatGraph((x,), (y,), layers)), layers


def largest_error(graph: Graph, layers):
    (port,), output = graph.inputs, graph.outputs[0].tensor
    codes = golden.encode(port, rng().uniform(-1, 1, (50, SIZE)))
    values = golden.trace(graph, [codes])
    assert [values[t.name].dtype for t in graph.tensors] == [t.format.dtype for t in graph.tensors]
    wanted = dequantize(codes, port.tensor.scale, 0)
    for layer in layers:
        wanted = wanted @ layer.weights.reshape(SIZE, SIZE).T
    return np.abs(dequantize(values[output.name], output.scale, 0) - wanted).max()


def test_wider_tensors_make_the_same_weights_more_exact():
    narrow, mixed = linear_layers(INT8, INT8, INT8), linear_layers(INT8, INT16, INT16)
    assert {layer.weights.dtype for layer in mixed[0].layers} == {np.dtype(np.int8)}
    assert largest_error(*mixed) < 1e-4 < 1e-3 < largest_error(*narrow) < 1e-2


def test_the_formats_are_stored():
    graph, _ = linear_layers(INT8, INT16, INT8)
    stored = golden.verify(codec.build(codec.parse(*codec.encode(graph))))
    assert [tensor.format for tensor in stored.tensors] == [INT8, INT16, INT8]


@pytest.mark.parametrize(("name", "config"), [("array", "large"), ("stream", None)])
def test_an_engine_of_one_format_refuses_the_layers_that_have_another(name, config):
    engine, (graph, _) = registry.hardware(name), linear_layers(INT8, INT8, INT16)
    (reason,) = engine.refusals(graph, engine.configure(config))
    assert reason.startswith("second: ") and ("int16" in reason or "one format" in reason)
    cut = replace(graph.outputs[0], tensor=graph.layers[0].output)
    assert not engine.refusals(Graph(graph.inputs, (cut,), graph.layers[:1]), engine.configure())


def test_a_files_integer_weights_never_pass_through_float():
    """The real values are spoiled, so only the file's own integers can give this result."""
    graph, (layer, _) = linear_layers(INT8, INT8, INT8)
    codes, bias = graph.layers[0].weights, rng().integers(-(2**31), 2**31, SIZE) >> 1 | 1
    stored = StoredWeights(codes, np.full(SIZE, 1e-3), bias)
    spoiled = replace(layer, weights=layer.weights * np.nan, bias=bias * np.nan, stored=stored)
    lowering = Lowering(Scheme(INT8), {t.name: Encoding.of(t) for t in graph.tensors})
    conv = quantization_rule(spoiled, lowering)
    assert np.array_equal(conv.weights, codes) and np.array_equal(conv.bias, bias)
