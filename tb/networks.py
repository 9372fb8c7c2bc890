"""Seeded integer networks for benches, with scales that use each tensor's whole range.

net = Network(seed=1, format=INT8)
x = net.conv(net.input((9, 7, 3)), 20, kernel=3, stride=2, relu=True)
graph = net.graph(net.dense(net.max_pool(x, 2), 10))
expected = golden.trace(graph, random_codes(graph, 4))
"""

from dataclasses import replace

import numpy as np

from goldgate import golden
from goldgate.golden import tables
from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.graph import INT8, INT16, INT32, Carried, Graph, Port, Tensor
from goldgate.golden.ops.elementwise import Clip, Extremum, Lookup, SigmoidOrTanh
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.matmul import MatMul, join_heads, split_heads
from goldgate.golden.ops.movement import Concat, Pad, Reshape, Slice, Transpose, Upsample
from goldgate.golden.ops.pooling import AveragePool, MaxPool
from goldgate.golden.ops.resampling import Resample, Taps, fit_one_pass
from goldgate.golden.ops.scan import ScanLoop
from goldgate.golden.ops.softmax import INT16_SCALE, ArgMax, LogSoftmax, Softmax
from goldgate.golden.windows import Window
from goldgate.models.float_graph import UNLIMITED
from goldgate.models.ops.add import integer_add
from goldgate.models.ops.conv import integer_conv
from goldgate.models.ops.mean import integer_mean
from goldgate.models.ops.multiply import integer_multiply
from goldgate.models.ops.resizing.adaptive_pool import adaptive_taps
from goldgate.models.ops.resizing.resize import bilinear_taps
from goldgate.models.ops.rows.normalize import integer_normalize
from goldgate.models.ops.selection.compare import integer_compare
from goldgate.models.ops.softmax import softmax_output
from goldgate.models.quantization.integer_constants import clamp, tensor_for_range

PROBES = 4


def pair(value):
    return (value, value) if np.isscalar(value) else tuple(value)


def _codes(rng, format, shape, extremes):
    """Wide Qm.n formats stay within +-4.0, as real signals do."""
    high = format.highest
    if format.fraction_bits is not None:
        high = min(high, (4 << format.fraction_bits) - 1)
    codes = rng.integers(-high - 1, high, shape, endpoint=True)
    if extremes:
        codes = np.where(rng.random(shape) < 0.8, rng.choice([-high - 1, high], shape), codes)
    return codes.astype(format.dtype)


def random_codes(graph, count, seed=0, extremes=False):
    """One array of `count` samples for each input. `extremes` favours the two end codes."""
    rng = np.random.default_rng(seed)
    rows = {x.indices: x.table.shape[1] for x in graph.layers if isinstance(x, Gather)}
    return [
        rng.integers(rows[t], size=(count, *t.shape), dtype=np.int32)
        if t in rows
        else _codes(rng, t.format, (count, *t.shape), extremes)
        for t in (port.tensor for port in graph.inputs)
    ]


class Network:
    """Each method adds a layer and returns its output tensor.

    `extremes` puts most weights at their largest magnitude and zero points at the ends.
    `padding` is "same", "valid" or (top, bottom, left, right).
    """

    def __init__(self, seed=0, format=INT8, extremes=False, weight_format=None):
        self.rng = np.random.default_rng(seed)
        self.format = format
        self.weight_format = weight_format or format
        self.extremes = extremes
        self.inputs = []
        self.layers = []
        self._probes = {}

    def graph(self, *outputs):
        """The graph with these outputs; by default, the last layer's."""

        def port(tensor):
            dtype = tensor.format.dtype.name
            kind = "indices" if tensor.format == INT32 and tensor in self.inputs else "reals"
            return Port(tensor.name, tensor, tensor.shape, (0, 1, 2), dtype, kind=kind)

        outputs = outputs or [self.layers[-1].output]
        inputs, outputs = tuple(map(port, self.inputs)), tuple(map(port, outputs))
        return Graph(inputs, outputs, tuple(self.layers))

    def _name(self, kind):
        return f"{kind}{len(self._probes)}"

    def _source(self, kind, shape):
        low = self.rng.choice([0.0, -1.0]) if self.extremes else -self.rng.random()
        size = self.rng.uniform(2, 8)
        name = self._name(kind)
        tensor = tensor_for_range(self.format, name, shape, low * size, (low + 1) * size)
        count = PROBES if kind == "input" else 1
        self._probes[name] = _codes(self.rng, self.format, (count, *shape), self.extremes)
        return tensor

    def input(self, shape, zero_point=None):
        tensor = self._source("input", tuple(shape))
        self.inputs.append(tensor if zero_point is None else replace(tensor, zero_point=zero_point))
        return self.inputs[-1]

    def constant(self, shape):
        tensor = self._source("constant", tuple(shape))
        return replace(tensor, data=self._probes[tensor.name][0])

    def _real(self, tensor):
        return (self._probes[tensor.name].astype(float) - tensor.zero_point) * tensor.scale

    def _covering(self, kind, values, relu=False):
        """A little narrower than `values`, so that some of them saturate."""
        low, high = 0.0 if relu else 0.9 * values.min(), 0.9 * max(values.max(), 1e-2)
        return tensor_for_range(self.format, self._name(kind), values.shape[1:], low, high)

    def _append(self, layer):
        self.layers.append(layer)
        self._probes[layer.output.name] = golden.run_layer(layer, self._probes)
        return layer.output

    def product(self, left, right, heads, right_heads, *, transposed):
        matrices = split_heads(self._real(right), right_heads).repeat(heads // right_heads, 1)
        sums = split_heads(self._real(left), heads) @ (matrices.mT if transposed else matrices)
        output = self._covering("product", join_heads(sums, heads if transposed else 1))
        layer = MatMul(
            name=output.name,
            inputs=(left, right),
            output=output,
            heads=heads,
            right_heads=right_heads,
            transposed=transposed,
            rescale=double_rescale(left.scale * right.scale / output.scale),
            clamp=clamp(output),
        )
        return self._append(layer)

    def loop(self, sequence, firsts, cell, *, reverse=False, every_step=True):
        """`cell` adds the layers of one step, given a step and the states, and returns the next."""
        starts = []
        for outer in (sequence, *firsts):
            name, shape = self._name("start"), (1, 1, outer.shape[2])
            starts.append(replace(outer, name=name, shape=shape, data=None))
            self._probes[name] = np.resize(self._probes[outer.name], (PROBES, *shape))
        outside = len(self.layers)
        updates = cell(*starts)
        body, self.layers = tuple(self.layers[outside:]), self.layers[:outside]
        name, steps = self._name("loop"), sequence.shape[1]
        layer = ScanLoop(
            name=name,
            inputs=(sequence, *firsts),
            output=replace(updates[0], name=name, shape=(1, steps**every_step, updates[0].size)),
            steps=steps,
            reverse=reverse,
            slices=(starts[0],),
            states=tuple(map(Carried, starts[1:], updates)),
            body=body,
            result=updates[0],
        )
        return self._append(layer)

    def _same_scale(self, layer_type, sources, shape, **fields):
        name = self._name(layer_type.__name__.lower())
        output = replace(sources[0], name=name, shape=tuple(map(int, shape)), data=None)
        return self._append(layer_type(name=name, inputs=tuple(sources), output=output, **fields))

    @staticmethod
    def _window(x, kernel, stride, padding, dilation):
        window = Window(pair(kernel), pair(stride), pair(dilation))
        if padding == "same":
            return window.same(*x.shape[:2])
        return window if padding == "valid" else replace(window, padding=tuple(padding))

    @staticmethod
    def _limits(relu):
        return (0, np.inf) if relu else UNLIMITED

    def conv(
        self, x, channels, kernel=3, stride=1, padding="same", dilation=1, groups=1, relu=False
    ):
        rng, format = self.rng, self.format
        window = self._window(x, kernel, stride, padding, dilation)
        shape = (channels, *window.kernel, x.shape[2] // groups)
        depth = np.prod(shape[1:])
        if format.fraction_bits is None:
            largest = self.weight_format.highest
            scales = (rng.uniform(1, 3, channels) / largest / depth**0.5).astype(np.float32)
        else:
            scales = 2.0**-format.fraction_bits
            largest = min(max(round(2 / scales / depth**0.5), 1), format.highest)
        weights = rng.integers(-largest, largest, shape, endpoint=True)
        if self.extremes:
            weights = np.where(rng.random(shape) < 0.8, np.sign(weights) * largest, weights)
        typical = np.abs(self._real(x)).mean() / x.scale * largest * depth**0.5
        bias = np.round(rng.normal(0, 0.3, channels) * typical).astype(np.int64)

        def layer(output):
            return integer_conv(
                x,
                output,
                name=output.name,
                window=window,
                weights=weights.astype(self.weight_format.dtype),
                weight_scales=scales,
                bias=bias,
                limits=self._limits(relu),
            )

        unscaled = layer(Tensor("sums", (*window.positions(*x.shape[:2]), channels), 1.0))
        values = unscaled.accumulators(self._probes[x.name]) * x.scale * scales
        return self._append(layer(self._covering("conv", values, relu)))

    def depthwise(self, x, kernel=3, multiplier=1, **options):
        return self.conv(x, x.shape[2] * multiplier, kernel, groups=x.shape[2], **options)

    def dense(self, x, channels, relu=False):
        return self.conv(x, channels, x.shape[:2], padding="valid", relu=relu)

    def _pool(self, layer_type, x, kernel, stride, padding, dilation, relu):
        window = self._window(x, kernel, stride or kernel, padding, dilation)
        shape = (*window.positions(*x.shape[:2]), x.shape[2])
        codes = clamp(x, self._limits(relu))
        return self._same_scale(layer_type, [x], shape, window=window, clamp=codes)

    def max_pool(self, x, kernel=2, stride=None, padding="valid", dilation=1, relu=False):
        return self._pool(MaxPool, x, kernel, stride, padding, dilation, relu)

    def average_pool(self, x, kernel=2, stride=None, padding="valid", relu=False):
        return self._pool(AveragePool, x, kernel, stride, padding, 1, relu)

    def clip(self, x, limits=(0, np.inf)):
        return self._same_scale(Clip, [x], x.shape, clamp=clamp(x, limits))

    def mean(self, x, axes=(0, 1), summed=False):
        reduce = np.sum if summed else np.mean
        values = reduce(self._real(x), axis=tuple(1 + axis for axis in axes), keepdims=True)
        output = self._covering("mean", values)
        return self._append(integer_mean(x, output, name=output.name, summed=summed))

    def add(self, left, right, subtract=False, relu=False):
        values = self._real(left) + (-1 if subtract else 1) * self._real(right)
        output = self._covering("add", values, relu)
        options = {"name": output.name, "subtract": subtract, "limits": self._limits(relu)}
        return self._append(integer_add(left, right, output, **options))

    def multiply(self, left, right, relu=False):
        output = self._covering("multiply", self._real(left) * self._real(right), relu)
        options = {"name": output.name, "limits": self._limits(relu)}
        return self._append(integer_multiply(left, right, output, **options))

    def extremum(self, left, right, smallest=False):
        shape = np.broadcast_shapes(left.shape, right.shape)
        return self._same_scale(Extremum, [left, right], shape, smallest=smallest)

    def compare(self, left, right, or_equal=False):
        shape = np.broadcast_shapes(left.shape, right.shape)
        output = tensor_for_range(self.format, self._name("compare"), shape, 0, 1)
        return self._append(
            integer_compare(left, right, output, name=output.name, or_equal=or_equal)
        )

    def resample(self, x, rows, columns):
        """`rows` and `columns` are `RealTaps`. Each takes a layer, unless one layer holds both."""
        rows, columns = rows.trimmed().whole(), columns.trimmed().whole()
        if not fit_one_pass(rows, columns):
            x = self._resample(x, rows, Taps.unchanged(x.shape[1]))
            rows = Taps.unchanged(x.shape[0])
        return self._resample(x, rows, columns)

    def _resample(self, x, rows, columns):
        shape = len(rows.starts), len(columns.starts), x.shape[2]
        return self._same_scale(Resample, [x], shape, rows=rows, columns=columns)

    def bilinear(self, x, size, corners=False):
        sizes = zip(x.shape[:2], size, strict=True)
        return self.resample(
            x, *(bilinear_taps(*each, corners, not corners, True) for each in sizes)
        )

    def adaptive_pool(self, x, size):
        return self.resample(x, *map(adaptive_taps, x.shape[:2], size))

    def gather(self, table, shape, count):
        """Of `shape` pixels, by a new input of `count` indices."""
        indices = Tensor(self._name("input"), (1, 1, count), 1.0, format=INT32)
        self.inputs.append(indices)
        self._probes[indices.name] = self.rng.integers(table.shape[1], size=(PROBES, 1, 1, count))
        positions = self.rng.integers(count, size=np.prod(shape))
        shape = (*shape, table.shape[2])
        return self._same_scale(Gather, [table, indices], shape, positions=positions)

    def lookup(self, x, function="random", alpha=0.125):
        """`function` is "random" or, for int8, one of `golden.tables.FUNCTIONS`."""
        output = self._covering(function, self._real(x), relu=function == "relu")
        if function in tables.FIXED_OUTPUTS:
            output = Tensor(output.name, x.shape, *tables.FIXED_OUTPUTS[function])
        knots = None
        if function == "random" and x.format.bits > 8:
            knots = _codes(self.rng, x.format, 513, False)
            table = tables.interpolated(knots, x.format) >> x.format.bits - self.format.bits
        elif function == "random":
            table = _codes(self.rng, self.format, 1 << x.format.bits, False)
        else:
            table = tables.table(function, x, output, alpha)
        fields = {"function": function, "table": table, "knots": knots, "alpha": alpha}
        return self._append(Lookup(name=output.name, inputs=(x,), output=output, **fields))

    def concat(self, parts, axis=2):
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return self._same_scale(Concat, parts, shape, axis=axis)

    def slice(self, x, begin, shape, step=(1, 1, 1)):
        return self._same_scale(Slice, [x], shape, begin=tuple(begin), step=tuple(step))

    def pad(self, x, before, after, value=None):
        value = x.zero_point if value is None else value
        shape = np.add(x.shape, before) + after
        return self._same_scale(Pad, [x], shape, before=tuple(before), value=value)

    def upsample(self, x, factor=2):
        rows, columns = (
            tuple(index // times for index in range(size * times))
            for size, times in zip(x.shape[:2], pair(factor), strict=True)
        )
        shape = (len(rows), len(columns), x.shape[2])
        return self._same_scale(Upsample, [x], shape, rows=rows, columns=columns)

    def reshape(self, x, shape):
        return self._same_scale(Reshape, [x], shape)

    def transpose(self, x, axes):
        return self._same_scale(Transpose, [x], [x.shape[a] for a in axes], axes=tuple(axes))

    def softmax(self, x, log=False):
        output = softmax_output(self.format, self._name("softmax"), x.shape, log=log)
        layer_type = LogSoftmax if log else Softmax
        return self._append(layer_type(name=output.name, inputs=(x,), output=output))

    def inner_softmax(self, x):
        """With the output that TFLite Micro has for the input's format and the network's."""
        output = Tensor(self._name("softmax"), x.shape, INT16_SCALE, format=INT16)
        if x.format == INT8:
            format = self.format
            output = replace(
                output, scale=2.0**-format.bits, zero_point=format.lowest, format=format
            )
        beta = float(self.rng.choice([0.05, 1, 1, 6]))
        return self._append(Softmax(name=output.name, inputs=(x,), output=output, beta=beta))

    def sigmoid_or_tanh(self, x, function):
        output = Tensor(self._name(function), x.shape, 2.0**-15, format=INT16)
        fields = {"name": output.name, "inputs": (x,), "output": output, "function": function}
        return self._append(SigmoidOrTanh(**fields))

    def normalize(self, x, kind=None):
        """`kind` is "layer", "RMS" or "L2", or else drawn. Gains have both signs, and zeros."""
        rng, kind = self.rng, kind or self.rng.choice(["layer", "layer", "RMS", "L2"])
        channels = 1 if kind == "L2" else x.shape[2]
        gains = rng.normal(0.5, 1, channels) * (rng.random(channels) < 0.9)
        reach = np.linspace(-3, 3, x.size * 2).reshape(2, *x.shape)
        output = self._covering("normalize", reach)
        options = {"name": output.name, "function": f"{kind} norm", "centred": kind == "layer"}
        options |= {"epsilon": rng.choice([0, 1e-5, 0.5]), "offsets": rng.normal(0, 0.5, channels)}
        return self._append(integer_normalize(x, output, gains=gains, **options))

    def argmax(self, x):
        output = Tensor(self._name("argmax"), (*x.shape[:2], 1), 1.0, format=INT32)
        return self._append(ArgMax(name=output.name, inputs=(x,), output=output))
