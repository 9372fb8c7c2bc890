"""Seeded chains of every stage, and what the streaming engine's benches share."""

from dataclasses import replace

import numpy as np
from cocotb.triggers import RisingEdge

from goldgate.engines.stream.engine import ENGINE
from goldgate.golden.graph import INT8, INT16, Format
from goldgate.sim.harness import stream_bytes
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from goldgate.targets.devices import DEFAULT_DEVICE
from tb.bench import SIM
from tb.diagnosis import diagnosed
from tb.networks import Network
from tb.random_graphs import STEPS, _window

Q23_8 = Format(32, 8)
FORMATS = (INT8, Q23_8, INT8, INT16, INT8, Format(16, 10))


def compiled(graph, device=DEFAULT_DEVICE, **parameters):
    if graph.input_format.fraction_bits is not None:
        parameters.setdefault("INPUT_RANGE", "-4:4")
    return ENGINE.compile(
        graph, ENGINE.configure(None, parameters, graph.input_format, None, device)
    )


def session(program, simulator=SIM):
    return Session(program.design, simulator, stream_bytes=stream_bytes(program.design))


def measure(graph, program, codes, simulator=SIM):
    """Checks every output, and gives the latency and the interval that the RTL counted."""
    case = diagnosed(ENGINE, program.plan.config, graph, codes, simulator)
    with case, session(program, simulator) as bus:
        driver = ENGINE.driver(bus, program)
        alone = driver.run([codes[0][:1]])
        batch = driver.run(codes)
        ends = bus.stream_cycles.reshape(len(codes[0]), -1)[:, -1]
        assert_matches(graph, [codes[0][:1]], alone.outputs)
        assert_matches(graph, codes, batch.outputs)
    assert ends[-1] - ends[0] == batch.cycles - batch.first_result_cycles
    return alone.cycles, int(ends[-2] - ends[-3])


async def reset(bus):
    """For one cycle. Frames that had yet to be sent, or read, are forgotten."""
    bus.dut.rst.value = 1
    await RisingEdge(bus.dut.clk)
    bus.models["s_axis_t"].clear()
    bus.models["m_axis_t"].clear()
    bus.dut.rst.value = 0
    await RisingEdge(bus.dut.clk)


def with_layer(graph, index, **fields):
    layers = list(graph.layers)
    layers[index] = replace(layers[index], **fields)
    return replace(graph, layers=tuple(layers))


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
        return net.conv(x, int(net.rng.integers(1, 9)), **_window(net, x))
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
