"""Channels that are constant or unread cost no cycles, and removing them changes no code."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate import golden
from goldgate.engines.array.engine import ENGINE
from goldgate.engines.array.rewrites.pruning import prune
from goldgate.golden.ops.convolution import Conv
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, check
from tb.bench import SIM, count
from tb.networks import Network, random_codes
from tb.random_graphs import random_graph


def zeroed(graph, seed, filters=0.5, inputs=0.0):
    """With a share of the filters and of the input channels zero. Biases stay, as in pruning."""
    generator, layers = np.random.default_rng(seed), []
    for layer in graph.layers:
        if type(layer) is Conv and layer is not graph.layers[-1]:
            weights = layer.weights.copy()
            weights[generator.permutation(len(weights))[: int(filters * len(weights))]] = 0
            weights[..., generator.random(weights.shape[3]) < inputs] = 0
            layer = replace(layer, weights=weights)
        layers.append(layer)
    return replace(graph, layers=tuple(layers))


def mixed_network(seed):
    net = Network(seed, extremes=seed % 4 == 0)
    x = net.conv(net.input((9, 8, 3)), 12, relu=True)
    x = net.conv(net.max_pool(x) if seed % 2 else x, 10, padding="same" if seed % 3 else "valid")
    x = net.conv(net.depthwise(x, relu=True), 14, 1, relu=True)
    x = net.add(x, net.conv(net.conv(x, 16, relu=True), 14))
    return net.graph(net.dense(net.mean(net.conv(x, 9, relu=seed % 5 > 0)), 4))


def assert_same_codes(graph):
    pruned, codes = golden.verify(prune(graph)), random_codes(graph, 3)
    before, after = golden.run(graph, codes), golden.run(pruned, codes)
    assert all(np.array_equal(values, after[name]) for name, values in before.items())
    return pruned


def test_no_output_code_changes():
    for seed in range(40):
        graph = zeroed(mixed_network(seed), seed, 0.6, inputs=0.2 * (seed % 2))
        assert assert_same_codes(graph).macs < 0.7 * graph.macs
        assert_same_codes(zeroed(random_graph(seed), seed, inputs=0.3))


def test_a_dense_graph_and_exposed_tensors_stay_whole():
    dense = mixed_network(1)
    assert prune(dense) is dense
    graph = zeroed(dense, 1)
    assert prune(graph, graph.tensors) is graph


def cnn(padding):
    net = Network(3)
    x = net.input((16, 16, 3))
    for channels in (32, 64, 64):
        x = net.conv(net.conv(x, channels, padding=padding, relu=True), channels, relu=True)
        x = net.max_pool(x) if channels == 32 else x
    return net.graph(net.dense(x, 10))


@pytest.mark.parametrize("padding", ["same", "valid"])
def test_half_the_filters_pruned_is_1_7_times_as_fast(padding):
    config, dense = BUILDS["default"], cnn(padding)
    pruned = zeroed(dense, 0)
    with Session(ENGINE.design(config), SIM) as bus:
        cycles = check(bus, config, pruned, 1).cycles
        for seed in range(count(4, icarus=1)):
            check(bus, config, zeroed(mixed_network(seed), seed, inputs=0.2))
    assert ENGINE.estimate(dense, config).latency > 1.7 * cycles
