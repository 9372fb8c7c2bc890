"""Seeded integer graphs for the streaming engine, which takes only chains of layers."""

from dataclasses import replace

import numpy as np

from goldgate.golden.graph import INT8, INT16, Format
from tb.networks import Network
from tb.random_graphs import STEPS, random_window

Q23_8 = Format(32, 8)
FORMATS = (INT8, Q23_8, INT8, INT16, INT8, Format(16, 10))


def with_layer(graph, index, **fields):
    layers = list(graph.layers)
    layers[index] = replace(layers[index], **fields)
    return replace(graph, layers=tuple(layers))


def classifier(seed=0, padding="valid", **options):
    net = Network(seed, **options)
    x = net.max_pool(net.conv(net.input((12, 12, 1)), 6, padding="valid", relu=True))
    return net.graph(net.dense(net.conv(x, 8, padding=padding, relu=True), 10))


def deep(layers):
    net = Network(1)
    x = net.input((8, 8, 8))
    for _ in range(layers):
        x = net.conv(x, 8, relu=True)
    return net.graph()


def _padded(net, x):
    top, bottom, left, right = net.rng.integers(0, 2, 4).tolist()
    x = net.pad(x, (top, left, 0), (bottom, right, 0), int(net.rng.integers(-2, 2)))
    kernel = (min(x.shape[0], 3), min(x.shape[1], 2))
    if net.rng.random() < 0.5:
        return net.average_pool(x, kernel, 1)
    return net.conv(x, 3, kernel, padding="valid")


def _activated(net, x):
    """A function that may fall, one that never does, or a constant for each channel."""
    kind = net.rng.choice(["random", "tanh", "add", "multiply"])
    if kind in ("random", "tanh"):
        return net.lookup(x, kind)
    return getattr(net, kind)(x, net.constant((1, 1, x.shape[2])))


def _step(net, x):
    if net.format == INT8 and net.rng.random() < 0.3:
        x = _activated(net, x)
    kind = net.rng.choice(
        ["conv", "pointwise", "depthwise", "grouped", "max_pool", "average_pool", "mean", "pad"],
        p=[0.25, 0.1, 0.15, 0.05, 0.22, 0.1, 0.05, 0.08],
    )
    if kind == "conv":
        return net.conv(x, int(net.rng.integers(1, 9)), **random_window(net, x))
    if kind == "pointwise":
        return net.conv(x, int(net.rng.integers(1, 9)), 1, relu=net.rng.random() < 0.5)
    return _padded(net, x) if kind == "pad" else STEPS[kind](net, x)


def random_chain(seed, steps=3):
    """A graph and its parameters. Most end in 36 classes, and some have a filter pruned to zero."""
    rng = np.random.default_rng(seed)
    net = Network(seed, FORMATS[seed % len(FORMATS)], extremes=rng.random() < 0.3)
    x = net.input(rng.integers((3, 5, 1), (14, 16, 4)).tolist())
    for _ in range(steps):
        x = _step(net, x)
    if rng.random() < 0.3:
        x = net.reshape(net.transpose(x, (2, 0, 1)), (1, 1, x.size))
    if rng.random() < 0.7:
        x = net.dense(x, 36)
    graph = net.graph()
    for index, layer in enumerate(graph.layers):
        if hasattr(layer, "weights") and rng.random() < 0.3:
            kept = np.arange(len(layer.weights)) != rng.integers(len(layer.weights))
            graph = with_layer(graph, index, weights=layer.weights * kept[:, None, None, None])
    return graph, {"PIXELS": rng.choice([1, 1, 2, 3, 4]), "DSP": rng.choice([60, 100])}
