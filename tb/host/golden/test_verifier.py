"""The verifier accepts what the tests generate, and names the fault in each broken graph."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate import golden
from goldgate.golden.fixed_point import Rescale, double_rescale
from goldgate.golden.graph import INT8, INT16, Format, GraphError
from goldgate.golden.windows import Window
from tb.bench import SEED
from tb.lstm.networks import Network as RecurrentNetwork
from tb.lstm.networks import random_network
from tb.networks import Network
from tb.random_graphs import random_graph, seeds_of


def test_generated_graphs_are_well_formed():
    for seed in seeds_of(SEED, 10):
        golden.verify(random_network(seed)[1])
        for format in (INT8, INT16, Format(32, 8)):
            golden.verify(random_graph(seed, format))


def alone(layer):
    """A graph of this layer, with ports that suit it."""
    net = Network()
    net.inputs, net.layers = layer.variables, [layer]
    return net.graph()


LAYERS = {
    "conv": lambda net, x: net.conv(x, 3),
    "max_pool": Network.max_pool,
    "average_pool": Network.average_pool,
    "mean": Network.mean,
    "add": lambda net, x: net.add(x, net.constant((1, 1, 2))),
    "multiply": lambda net, x: net.multiply(x, x),
    "lookup": Network.lookup,
    "clip": Network.clip,
    "concat": lambda net, x: net.concat([x, x]),
    "slice": lambda net, x: net.slice(x, (1, 1, 0), (3, 3, 2)),
    "pad": lambda net, x: net.pad(x, (1, 0, 0), (0, 0, 0)),
    "upsample": Network.upsample,
    "reshape": lambda net, x: net.reshape(x, (1, 1, 48)),
    "transpose": lambda net, x: net.transpose(x, (1, 0, 2)),
    "softmax": Network.softmax,
    "log_softmax": lambda net, x: net.softmax(x, log=True),
    "argmax": Network.argmax,
}


def made(kind):
    net = Network()
    LAYERS[kind](net, net.input((4, 6, 2)))
    golden.verify(alone(net.layers[0]))
    return net.layers[0]


@pytest.mark.parametrize("kind", LAYERS)
def test_every_operator_checks_its_output_shape_and_input_count(kind):
    layer = made(kind)
    for changes in (
        {"output": replace(layer.output, shape=(2, 50, 7))},
        {"inputs": layer.inputs * 2},
    ):
        with pytest.raises(GraphError, match=f"layer '{layer.name}'"):
            golden.verify(alone(replace(layer, **changes)))


@pytest.mark.parametrize(
    ("kind", "changes", "fault"),
    [
        ("conv", {"weights": np.zeros((3, 3, 3, 1), np.int8)}, "weights of shape"),
        ("conv", {"weights": np.zeros((3, 3, 3, 2))}, "hold integers"),
        ("conv", {"bias": np.zeros(2, int)}, "a bias for each"),
        ("conv", {"groups": 2}, "groups that divide"),
        ("conv", {"window": Window((3, 3))}, "each position"),
        ("conv", {"clamp": (0, 128)}, "clamp within int8"),
        ("conv", {"rescale": double_rescale([0.5, 0.5])}, "one for each channel"),
        ("mean", {"rescale": Rescale(np.array([1 << 31]), np.array([0]))}, "31-bit"),
        ("mean", {"rescale": Rescale(np.array([1]), np.array([1 << 40]))}, "shifts"),
        ("add", {"left_shift": -1}, "shifts"),
        ("max_pool", {"clamp": (1, 0)}, "clamp within"),
        ("lookup", {"table": np.zeros(255, np.int8)}, "every code"),
        ("lookup", {"table": np.full(256, 200)}, "entries within int8"),
        ("slice", {"step": (2, 1, 1)}, "inside its input"),
        ("pad", {"value": 300}, "code within int8"),
        ("pad", {"before": (2, 0, 0)}, "inside its output"),
        ("upsample", {"rows": (4,) * 8}, "inside its input"),
        ("transpose", {"axes": (1, 1, 2)}, "each axis once"),
    ],
)
def test_a_field_that_contradicts_its_layer(kind, changes, fault):
    with pytest.raises(GraphError, match=fault):
        golden.verify(alone(replace(made(kind), **changes)))


@pytest.mark.parametrize("kind", ["max_pool", "clip", "concat", "pad", "reshape", "argmax"])
def test_a_format_that_an_operator_cannot_give(kind):
    layer = made(kind)
    with pytest.raises(GraphError, match=r"format|int32"):
        golden.verify(alone(replace(layer, output=replace(layer.output, format=INT16))))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"scale": 0.0}, "scale of 0"),
        ({"scale": float("nan")}, "scale of nan"),
        ({"shape": (1, 0, 2)}, "impossible shape"),
        ({"format": Format(1 << 40)}, "format of"),
        ({"data": np.zeros(3, np.int8)}, "must hold 2 codes"),
        ({"data": np.full(2, 128)}, "within int8"),
    ],
)
def test_a_tensor_that_contradicts_itself(changes, fault):
    layer = made("add")
    inputs = layer.inputs[0], replace(layer.inputs[1], **changes)
    with pytest.raises(GraphError, match=fault):
        golden.verify(alone(replace(layer, inputs=inputs)))


def test_a_recurrent_layer_that_contradicts_itself():
    net = RecurrentNetwork(SEED)
    net.cells(net.lstm(net.input(3, 2), 4, initial="input"))
    lstm, cells = net.layers
    (gates,), (sequence, hidden, cell) = lstm.directions, lstm.inputs
    for layer, changes, fault in (
        (lstm, {"inputs": (sequence, hidden)}, "both states"),
        (lstm, {"inputs": (replace(sequence, format=INT8), hidden, cell)}, "int16 inputs"),
        (lstm, {"inputs": (sequence, hidden, replace(cell, scale=0.3))}, "power of two"),
        (lstm, {"directions": (gates, gates)}, "shapes that suit"),
        (lstm, {"directions": (replace(gates, weights=gates.weights.T),)}, "weights of shape"),
        (lstm, {"cell_bits": 99}, "possible widths"),
        (cells, {"inputs": (sequence,)}, "inputs of its LSTM"),
        (cells, {"output": replace(cells.output, format=INT16)}, "give int24"),
    ):
        with pytest.raises(GraphError, match=fault):
            golden.verify(alone(replace(layer, **changes)))


def test_faults_of_wiring():
    net = Network()
    net.max_pool(net.conv(net.input((4, 4, 1)), 2))
    graph = net.graph()
    (conv, pool), (port,) = graph.layers, graph.inputs
    stale = replace(pool, inputs=(replace(conv.output, scale=2.0),))
    for changes, fault in (
        ({"layers": (pool, conv)}, "nothing before it makes"),
        ({"layers": (conv, stale)}, "nothing before it makes"),
        ({"layers": (conv,)}, "output .* reads"),
        ({"layers": (conv, conv, pool)}, "two tensors are named"),
        ({"inputs": (replace(port, shape=(4, 4, 2)),)}, "do not suit its tensor"),
        ({"inputs": (replace(port, axes=(0, 0, 1)),)}, "do not suit its tensor"),
        ({"outputs": ()}, "needs an input and an output"),
    ):
        with pytest.raises(GraphError, match=fault):
            golden.verify(replace(graph, **changes))
