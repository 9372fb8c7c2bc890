"""Seeded integer graphs for the LSTM engine."""

import numpy as np

from goldgate.engines.lstm.rollout import Rollout
from goldgate.engines.lstm.stages import CELL_BITS, GUARD_BITS
from goldgate.golden import activation
from goldgate.golden.fixed_point import shift_rescale
from goldgate.golden.graph import INT16, Format, Graph, Port, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Clip, Lookup
from goldgate.golden.ops.movement import Concat, Slice
from goldgate.golden.ops.recurrent import Direction, FinalCellState, Lstm
from goldgate.golden.windows import Window

CELL = Format(CELL_BITS)


class Network:
    """Each method adds a layer and gives its output. `extremes` drives every sum to its limits."""

    def __init__(self, seed, extremes=False):
        self.rng, self.extremes = np.random.default_rng(seed), extremes
        self.inputs, self.layers = [], []

    def codes(self, *shape):
        if self.extremes:
            return self.rng.choice(np.array([-32768, -32768, 32767, 0], np.int16), shape)
        return self.rng.integers(-32768, 32768, shape, np.int16)

    def input(self, steps, features, scale=2.0**-15):
        self.inputs.append(
            Tensor(f"x{len(self.inputs)}", (1, steps, features), scale, format=INT16)
        )
        return self.inputs[-1]

    def matrix(self, rows, columns):
        """Weights, biases and a rescale, over all that the engine can hold."""
        if self.extremes:
            shift, bias = self.rng.integers(0, 32, rows), self.rng.integers(-(2**26), 2**26, rows)
        else:
            shift = 12 + columns.bit_length() // 2 + self.rng.integers(-1, 2, rows)
            bias = self.rng.integers(-(2**16), 2**16, rows)
        return self.codes(rows, columns), bias << shift, shift_rescale(-shift - GUARD_BITS)

    def add(self, kind, inputs, steps, features, format=INT16, **fields):
        name = f"{kind.__name__.lower()}{len(self.layers)}"
        output = Tensor(name, (1, steps, features), 2.0**-15, format=format)
        self.layers.append(kind(name=name, inputs=tuple(inputs), output=output, **fields))
        return output

    def lstm(self, x, units, reverses=(False,), initial=None, hidden_bits=0):
        """`initial` is None, "constant" or "input"."""
        _, steps, features = x.shape
        count, state = len(reverses), []
        if initial == "input":
            state = [self.input(count, units), self.input(count, units, 2.0**-12)]
        elif initial == "constant":
            hidden, cells = self.codes(2, count, units)
            cells = cells.astype(np.int32) << (8 if self.extremes else 1)
            state = [
                Tensor(f"state{len(self.layers)}.{f.bits}", (1, count, units), 2.0**-15, 0, d, f)
                for d, f in ((hidden, INT16), (cells, CELL))
            ]
        directions = tuple(
            Direction(*self.matrix(4 * units, features + units), r) for r in reverses
        )
        return self.add(
            Lstm,
            [x, *state],
            steps,
            count * units,
            directions=directions,
            cell_bits=CELL_BITS,
            hidden_bits=hidden_bits,
        )

    def cells(self, output):
        lstm = next(layer for layer in self.layers if layer.output is output)
        return self.add(
            FinalCellState, lstm.inputs, len(lstm.directions), lstm.units, CELL, lstm=lstm
        )

    def linear(self, x, outputs, function="linear"):
        weights, bias, rescale = self.matrix(outputs, x.shape[2])
        fields = {"weights": weights[:, None, None], "bias": bias, "rescale": rescale}
        clamp = 0 if function == "relu" else INT16.lowest, INT16.highest
        x = self.add(
            Conv, [x], x.shape[1], outputs, window=Window((1, 1)), groups=1, clamp=clamp, **fields
        )
        return self.activation(x, function) if function in activation.FUNCTIONS else x

    def activation(self, x, function):
        if function == "relu":
            return self.add(Clip, [x], *x.shape[1:], clamp=(0, INT16.highest))
        table = activation.table(function)
        return self.add(Lookup, [x], *x.shape[1:], function=function, table=table)

    def step(self, x, step=-1, first=0, features=None):
        begin = (0, step % x.shape[1], first)
        return self.add(Slice, [x], 1, features or x.shape[2], begin=begin, step=(1, 1, 1))

    def final_hidden(self, x):
        """Of a bidirectional layer."""
        units = x.shape[2] // 2
        halves = [self.step(x, -1, 0, units), self.step(x, 0, units, units)]
        return self.add(Concat, halves, 1, 2 * units, axis=2)

    def rollout(self, x, units, horizon, feedback):
        inner, values = Network(self.rng), x
        for size in units:
            values = inner.lstm(values, size)
        inner.linear(inner.step(values), x.shape[2])
        stages = tuple(layer for layer in inner.layers if not isinstance(layer, Slice))
        return self.add(Rollout, [x], horizon, x.shape[2], stages=stages, feedback=feedback)

    def graph(self, *outputs):
        def ports(tensors):
            return tuple(Port(t.name, t, t.shape[1:], (0, 1), "float32") for t in tensors)

        outputs = outputs or [self.layers[-1].output]
        return Graph(ports(self.inputs), ports(outputs), tuple(self.layers))

    def samples(self, count):
        return [self.codes(count, *tensor.shape) for tensor in self.inputs]


def forecaster(seed, window=12, units=32):
    net = Network(seed)
    net.linear(net.step(net.lstm(net.input(window, 1), units)), 1)
    return net


def random_network(seed, largest=9):
    """Any mix of the engine's features. Gives the network and its graph."""
    rng = np.random.default_rng(seed)
    net = Network(rng, extremes=rng.random() < 0.25)

    def size():
        return int(rng.integers(1, largest + 1))

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    x = net.input(int(rng.integers(1, 6)), size())
    if rng.random() < 0.2:
        units = [size() for _ in range(pick(1, 2))]
        net.rollout(x, units, pick(1, 2, 4), pick("carry", "slide", "rebase"))
        return net, net.graph()
    if rng.random() < 0.25:
        x = net.linear(x, size(), pick("linear", "relu", "tanh"))
    extras = []
    for _ in range(pick(1, 1, 2, 3)):
        reverses = pick((False,), (False,), (False,), (True,), (False, True))
        x = net.lstm(x, size(), reverses, pick(None, None, "constant", "input"), pick(0, 0, 1, 3))
        if rng.random() < 0.3:
            extras.append(net.cells(x))
        if rng.random() < 0.3:
            extras.append(net.step(x, pick(-1, -1, 0)))
    if rng.random() < 0.6:
        both_ends = len(reverses) == 2 and rng.random() < 0.5
        x = net.final_hidden(x) if both_ends else net.step(x, pick(-1, -1, 0))
    for _ in range(pick(0, 1, 1, 2)):
        x = net.linear(x, size(), pick("linear", "relu", "sigmoid", "tanh"))
    if rng.random() < 0.2:
        x = net.activation(x, pick("relu", "sigmoid", "tanh"))
    return net, net.graph(x, *extras)
