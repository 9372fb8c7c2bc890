"""The golden arithmetic against plain Python integers and PyTorch."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from goldgate import golden
from goldgate.golden import tables
from goldgate.golden.fixed_point import (
    Rescale,
    double_rescale,
    quantize,
    requantize,
    single_rescale,
)
from goldgate.golden.graph import INT8, INT16, Format, Port, Tensor
from goldgate.golden.verifier import overflows
from tb.bench import SEED, count
from tb.networks import Network, random_codes
from tb.random_graphs import random_graph, seeds_of

FORMATS = [INT8, INT16, Format(32, 8), Format(32, 20), Format(12, 6)]


def rescaled(value, multiplier, shift, rounding):
    """The definitions, step by step."""
    if rounding == "single":
        return (value * multiplier + (1 << (30 - shift))) >> (31 - shift)
    high = ((value << max(shift, 0)) * multiplier + (1 << 30)) >> 31
    magnitude = (2 * abs(high) + (1 << max(-shift, 0))) >> (1 + max(-shift, 0))
    return magnitude if high >= 0 else -magnitude


@given(
    values=st.lists(st.integers(-300, 300) | st.integers(-(2**62), 2**62), min_size=1),
    multiplier=st.sampled_from([0, 1 << 30, 3 << 29]) | st.integers(0, 2**31 - 1),
    shift=st.integers(-4, 2) | st.integers(-31, 30),
    rounding=st.sampled_from(["double", "single"]),
    zero_point=st.integers(-128, 127),
    low=st.sampled_from([-(2**31), -128, 0]),
)
def test_requantize_follows_its_definition(values, multiplier, shift, rounding, zero_point, low):
    rescale = Rescale(np.array([multiplier]), np.array([shift]), rounding)
    clamp = low + zero_point, 2**31 - 1
    wanted = [rescaled(value, multiplier, shift, rounding) + zero_point for value in values]
    found = requantize(np.array(values), rescale, zero_point, clamp)
    assert found.tolist() == [min(max(value, clamp[0]), clamp[1]) for value in wanted]


def test_two_roundings_differ_from_one():
    values = np.array([1, 5, 2, -2, -6])
    assert requantize(values, double_rescale(0.25)).tolist() == [1, 2, 1, -1, -2]
    assert requantize(values, single_rescale(0.25)).tolist() == [0, 1, 1, 0, -1]


def test_multipliers_at_their_corners():
    found = double_rescale([0, 2.0**-33, 1 - 2.0**-33, 0.5 + 2.0**-32])
    assert found.multiplier.tolist() == [0, 0, 1 << 30, (1 << 30) + 1]
    assert found.shift.tolist() == [0, 0, 1, 0]
    assert single_rescale(1 - 2.0**-20).multiplier.tolist() == [0x7FFF << 16]


def test_quantize_rounds_away_from_zero_and_saturates():
    values = [0.5, -0.5, 1.5, 0.49999997, 1e30, -np.inf]
    assert quantize(values, 1.0, 0, INT8).tolist() == [1, -1, 2, 0, 127, -128]


def summed_by_loops(layer, codes):
    top, bottom, left, right = layer.window.padding
    centred = codes.astype(np.int64) - layer.inputs[0].zero_point
    padded = np.pad(centred, [(0, 0), (top, bottom), (left, right), (0, 0)])
    sums = np.empty((len(codes), *layer.output.shape), np.int64)
    (down, across), (tall, wide) = layer.window.stride, layer.window.dilation
    filters, rows, columns, depth = layer.weights.shape
    for y, x, channel in np.ndindex(layer.output.shape):
        first = channel // (filters // layer.groups) * depth
        under = padded[:, y * down :: tall, x * across :: wide, first : first + depth]
        sums[:, y, x, channel] = (under[:, :rows, :columns] * layer.weights[channel]).sum((1, 2, 3))
    return sums + layer.bias


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_convolutions_equal_integer_loops(format):
    for seed in seeds_of(SEED, count(12)):
        operators = ("conv", "depthwise", "grouped", "dense")
        graph = random_graph(seed, format, operators, steps=1, extremes=seed % 2)
        (layer,), (codes,) = graph.layers, random_codes(graph, 2, seed, extremes=seed % 2)
        sums = summed_by_loops(layer, codes)
        assert np.array_equal(layer.accumulators(codes), sums), seed
        wanted = requantize(sums, layer.rescale, layer.output.zero_point, layer.clamp)
        assert np.array_equal(golden.run(graph, [codes])[layer.output.name], wanted), seed


@pytest.mark.parametrize(
    ("format", "depth", "weight"),
    [(INT8, 512, -128), (INT8, 1501, 127), (INT16, 999, 32767), (Format(32, 8), 33, 2**24 + 1)],
)
def test_sums_past_the_float_types_stay_exact(format, depth, weight):
    net = Network(format=format)
    net.dense(net.input((1, 1, depth), zero_point=0), 1)
    layer = replace(net.layers[0], weights=np.full((1, 1, 1, depth), weight, format.dtype))
    for code in (format.lowest, format.highest):
        codes = np.full((1, 1, 1, depth), code, format.dtype)
        wanted = depth * weight * code + int(layer.bias[0])
        assert layer.accumulators(codes).item() == wanted
        assert wanted in np.ravel(layer.accumulator_range)


def test_a_layer_that_can_overflow_is_named():
    net = Network()
    net.dense(net.input((1, 1, 66311), zero_point=-128), 1)
    weights = np.full((1, 1, 1, 66311), 127, np.int8)
    spare = 2**31 - 1 - 66311 * 127 * 255
    fits, past = (
        replace(net.layers[0], weights=weights, bias=np.array([spare + i])) for i in (0, 1)
    )
    assert overflows([fits]) == []
    (reason,) = overflows([past])
    assert past.name in reason and "33 bits" in reason


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_elementwise_layers_are_within_a_step_of_their_real_values(format):
    net = Network(SEED, format)
    x, y = net.input((5, 4, 6)), net.input((1, 1, 6))
    cases = {
        net.add(x, y): lambda a, b: a + b,
        net.add(y, x, subtract=True): lambda a, b: b - a,
        net.multiply(x, y): lambda a, b: a * b,
        net.mean(x): lambda a, b: a.mean((1, 2), keepdim=True),
        net.softmax(x): lambda a, b: a.softmax(-1),
        net.softmax(x, log=True): lambda a, b: a.log_softmax(-1),
    }
    graph = net.graph(*cases)
    values = golden.trace(graph, random_codes(graph, 20))
    reals = [torch.tensor((values[t.name] - float(t.zero_point)) * t.scale) for t in (x, y)]
    for tensor, function in cases.items():
        wanted = function(*reals).numpy() / tensor.scale + tensor.zero_point
        errors = values[tensor.name] - wanted.clip(format.lowest, format.highest)
        assert (np.abs(errors) <= 1 + np.abs(wanted) * 2**-15).all(), tensor.name


def test_padding_counts_as_zero_and_an_average_does_not_wrap():
    net = Network()
    x = net.input((17, 17, 1), zero_point=-128)
    average, conv = net.average_pool(x, 17), net.conv(x, 1)
    unbiased = replace(net.layers[1], bias=np.zeros(1, np.int64))
    lowest, highest = ({x.name: np.full((1, 17, 17, 1), code, np.int8)} for code in (-128, 127))
    assert (golden.run_layer(unbiased, lowest) == conv.zero_point).all()
    assert golden.run(net.graph(average), [highest[x.name]])[average.name].item() == 127


def test_interpolation_passes_through_its_knots():
    knots = np.random.default_rng(SEED).integers(-32768, 32768, 513)
    table = tables.interpolated(knots, INT16)
    assert np.array_equal(table[::128], knots[:-1])
    line = np.interp(np.arange(-32768, 32768), np.linspace(-32768, 32768, 513), knots)
    assert np.abs(table - line).max() <= 0.5


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
def test_ports_carry_a_sample_there_and_back(dtype):
    port = Port("x", Tensor("x", (3, 4, 2), 0.5, -100), (2, 3, 4), (1, 2, 0), dtype)
    samples = np.arange(48).reshape(2, 2, 3, 4).astype(dtype)
    codes = golden.encode(port, samples)
    assert codes[1, 2, 0, 1] == {"float32": 2 * 44 - 100, "int8": 44, "uint8": 44 - 128}[dtype]
    assert np.array_equal(golden.decode(port, codes), samples)


def test_memory_does_not_grow_with_the_batch():
    net = Network()
    graph = net.graph(net.mean(net.conv(net.input((32, 32, 1)), 64, kernel=1)))

    def peak(samples):
        codes = random_codes(graph, samples)
        tracemalloc.start()
        outputs = golden.run(graph, codes)[graph.outputs[0].name]
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert np.array_equal(
            outputs[-1:], golden.run(graph, [codes[0][-1:]])[graph.outputs[0].name]
        )
        return found

    assert peak(640) < 1.2 * peak(130)
