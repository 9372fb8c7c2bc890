"""The builds that the array's benches share, and the layers that they run."""

from dataclasses import replace

import numpy as np

from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.golden.graph import INT8, INT16
from goldgate.sim.scoreboard import assert_matches
from goldgate.targets.devices import ECP5_25F, ECP5_45F, ECP5_85F
from tb.diagnosis import diagnosed
from tb.networks import Network, random_codes
from tb.random_graphs import OPERATORS, WIDE_STEPS, random_graph

# Memories so small that every kind of tiling, spilling and refetching happens on tiny layers.
CRAMPED = {"ACTIVATION_DEPTH": 1024, "SUM_DEPTH": 16, "PROGRAM_DEPTH": 64}
BUILDS = {
    "default": ENGINE.configure(),
    "8x4-twin": ENGINE.configure(
        overrides=CRAMPED | {"ROWS": 8, "COLS": 4, "PIXELS": 2, "TWIN_DSPS": 4}
    ),
    "4x4": ENGINE.configure(overrides=CRAMPED | {"ROWS": 4, "COLS": 4, "MAX_BURST": 4}),
    # The 25F's multipliers are so few that it has products both in them and in LUTs.
    "8x4-ecp5": ENGINE.configure(
        overrides=CRAMPED | {"PROGRAM_DEPTH": 128, "RESIDENT": 1}, platform=ECP5_25F
    ),
    "8x16-int16": ENGINE.configure(
        overrides={"ROWS": 8, "COLS": 16, "ACTIVATION_DEPTH": 4096, "SUM_DEPTH": 32}, format=INT16
    ),
    "large": ENGINE.configure("large"),
    "small": ENGINE.configure("small"),
    "32x32": ENGINE.configure(overrides={"ROWS": 32, "COLS": 32}),
    "int16": ENGINE.configure(format=INT16),
    "16x16-int16": ENGINE.configure("default", format=INT16),
    "ecp5-85f": ENGINE.configure(platform=ECP5_85F),
    "ecp5-45f": ENGINE.configure(platform=ECP5_45F),
    "8x8-ecp5-mixed": ENGINE.configure(
        "default",
        CRAMPED | {"ROWS": 8, "COLS": 8, "PIXELS": 2, "ACTIVATION_DEPTH": 2048},
        platform=ECP5_85F,
    ),
}


def check(bus, config, graph, samples=2, *, codes=None, expose=False, extremes=False):
    """Run the graph on the RTL and compare every returned tensor with the golden model."""
    assert ENGINE.refusals(graph, config) == []
    exposed = [layer.output for layer in graph.layers] if expose else []
    codes = random_codes(graph, samples, extremes=extremes) if codes is None else codes
    driver = ENGINE.driver(bus, ENGINE.compile(graph, config, exposed))
    with diagnosed(ENGINE, config, graph, codes):
        batch = driver.run(codes)
        assert_matches(graph, codes, batch.outputs)
    driver.close()
    return batch


def random_layer(seed, format=INT8, largest=11):
    """One window operator: odd sizes and channels, any kernel, strides 1 to 3, both paddings."""
    net = Network(seed, format, extremes=seed % 3 == 0)

    def between(low, high, count=None):
        return net.rng.integers(low, high, count, endpoint=True).tolist()

    size = between(1, largest, 2)
    x = net.input((*size, between(1, 3 * largest if seed % 2 else 5)))
    padding = "same" if between(0, 1) else "valid"
    kernel = [between(1, 5 if padding == "same" else min(5, side)) for side in size]
    window = {"stride": between(1, 3, 2), "padding": padding, "relu": bool(between(0, 1))}
    operators = [
        lambda: net.conv(x, between(1, 3 * largest), kernel, **window),
        lambda: net.depthwise(x, kernel, **window),
        lambda: net.add(y := net.conv(x, between(1, 20), kernel, **window), net.constant(y.shape)),
        lambda: net.dense(x, between(1, 40)),
        lambda: net.max_pool(x, kernel, **window),
        lambda: net.average_pool(x, kernel, **window),
        lambda: net.mean(x),
    ]
    return net.graph(operators[seed % len(operators)]())


def random_network(seed, config):
    """Of every operator that the build has, and on a mixed one often in both formats."""
    geometry = geometry_of(config)
    operators = OPERATORS + tuple(WIDE_STEPS) * 2 * (geometry.code_bits == 16)
    options = {"extremes": seed % 4 == 0, "mixed": bool(geometry.mixed and seed % 2)}
    return random_graph(seed, config.format, operators, steps=1 + seed % 5, **options)


def _most_negative_weights(net):
    net.depthwise(net.conv(net.input((5, 6, 7)), 9))
    for index, layer in enumerate(net.layers):
        weights = np.where(layer.weights < 0, net.weight_format.lowest, layer.weights)
        net.layers[index] = replace(layer, weights=weights.astype(layer.weights.dtype))


def with_weights(net, change):
    """Give the last layer the weights that `change` makes of its own."""
    weights = net.layers[-1].weights
    net.layers[-1] = replace(net.layers[-1], weights=change(weights).astype(weights.dtype))


def _pruned(net):
    """Whole taps, blocks of input channels, and a strip of filters have no weights."""
    net.conv(net.input((6, 7, 48)), 36)
    kept = net.rng.random((3, 3, 3, 3)) < [[[[0.5]]], [[[0]]], [[[0.9]]]]
    with_weights(net, lambda weights: weights * kept.repeat(16, 0).repeat(16, 3)[:36])


def _four_bits(net):
    net.conv(net.input((4, 5, 40)), 20)
    with_weights(net, lambda weights: weights >> net.weight_format.bits - 4)


def _any_resize(net):
    net.upsample(net.input((4, 5, 3)), 2)
    rows, columns = (2, 1, 0, 1, 2, 3, 3, 0), (0, 0, 1, 1, 2, 2, 2, 3, 4, 4)
    net.layers[-1] = replace(net.layers[-1], rows=rows, columns=columns)


def _tables_in_turn(net):
    x = net.input((3, 5, 6))
    net.add(net.lookup(net.conv(x, 6)), net.lookup(net.lookup(x)))


def _joined_in_place(net):
    x = net.input((6, 5, 4))
    inner = net.concat([net.conv(x, 3), net.max_pool(x, 3, 1, "same")])
    net.conv(net.concat([inner, x, net.average_pool(x, 3, 1, "same")]), 5)


def _gated(net):
    x = net.conv(net.input((9, 9, 3)), 20)
    net.multiply(x, net.lookup(net.dense(net.mean(x), 20)))


def _gathered_and_joined(net):
    tables = net.conv(net.input((1, 12, 3)), 5, 1), net.input((1, 7, 300))
    net.concat([net.gather(table, (1, 6), 9) for table in tables])


# Each reaches a corner of the compiler that random graphs seldom do.
CORNERS = {
    "most negative weights": _most_negative_weights,
    "tall kernel on one channel": lambda net: net.conv(net.input((21, 6, 1)), 40, (10, 2), (2, 1)),
    "pixel packs with a remainder": lambda net: net.depthwise(net.conv(net.input((7, 23, 3)), 3)),
    "pixel packs with a stride": lambda net: net.conv(net.input((3, 44, 1)), 17, (1, 3), (1, 3)),
    "depthwise wider than a line": lambda net: net.depthwise(net.input((35, 37, 4))),
    "depthwise 9 x 9 with a stride": lambda net: net.depthwise(
        net.input((19, 21, 16)), 9, stride=2
    ),
    "pruned tiles": _pruned,
    "weights of 4 bits": _four_bits,
    "depthwise 9 x 9": lambda net: net.depthwise(net.input((10, 11, 5)), 9),
    "wide dilation": lambda net: net.depthwise(
        net.conv(net.input((20, 21, 4)), 5, dilation=9), dilation=4
    ),
    "split window under an add": lambda net: net.add(
        x := net.input((3, 31, 12)), net.conv(x, 12, dilation=(1, 12))
    ),
    "split depthwise window": lambda net: net.depthwise(net.input((15, 9, 11)), dilation=(7, 4)),
    "wide stride": lambda net: net.depthwise(net.input((3, 40, 4)), stride=(1, 17)),
    "groups across strips": lambda net: net.depthwise(net.input((4, 5, 6)), (2, 3), multiplier=3),
    "only padding": lambda net: net.conv(net.input((2, 2, 3)), 5, 2, padding=(5, 4, 3, 6)),
    "long dense layer": lambda net: net.dense(net.input((3, 5, 47)), 21),
    "dense layer after a concat": lambda net: net.dense(
        net.concat([net.input((2, 3, 5))] * 2, 1), 7
    ),
    "large mean": lambda net: net.mean(net.input((17, 17, 6))),
    "pool in phases": lambda net: net.max_pool(net.conv(net.input((6, 33, 1)), 2)),
    "average in phases": lambda net: net.average_pool(net.conv(net.input((3, 48, 1)), 3, 1), 3),
    "pool in the vector unit": lambda net: net.max_pool(
        net.lookup(net.conv(net.conv(net.input((9, 8, 2)), 32, 1), 32)), relu=True
    ),
    "mean of whole vectors": lambda net: net.lookup(net.mean(net.input((3, 5, 64)))),
    "a column as a row": lambda net: net.max_pool(
        net.conv(net.conv(net.input((37, 1, 5)), 24, (9, 1)), 7, (4, 2), (2, 1)), (2, 1)
    ),
    "a column of patches": lambda net: net.conv(
        net.input((45, 3, 1)), 40, (10, 3), (2, 1), "valid"
    ),
    "pixel packs that few strips straddle": lambda net: net.conv(net.input((5, 14, 9)), 40),
    "a packed tail that ends inside a pack": lambda net: net.lookup(
        net.conv(net.input((2, 45, 10)), 18, (1, 7))
    ),
    "a packed tail under an add": lambda net: net.add(
        x := net.input((49, 1, 17)), net.conv(x, 17, (9, 1))
    ),
    "segments on padding": lambda net: net.conv(net.input((1, 26, 21)), 5, (1, 13), (1, 2)),
    "stacked rows with a stride": lambda net: net.conv(net.input((41, 7, 1)), 3, (11, 5), (2, 3)),
    "large average": lambda net: net.average_pool(net.input((17, 17, 6)), 17),
    "long sequence": lambda net: net.max_pool(net.conv(net.input((1, 1100, 2)), 3, (1, 5)), (1, 2)),
    "any resize": _any_resize,
    "channels to rows": lambda net: net.transpose(net.input((5, 6, 19)), (2, 0, 1)),
    "every third channel": lambda net: net.slice(
        net.input((5, 6, 70)), (1, 0, 2), (2, 3, 22), (2, 2, 3)
    ),
    "padded channels": lambda net: net.pad(net.input((3, 4, 5)), (1, 0, 2), (2, 3, 14), 77),
    "tables in turn": _tables_in_turn,
    "joined in place": _joined_in_place,
    "squeeze and excite": _gated,
    "an embedding": lambda net: net.lookup(net.gather(net.constant((1, 300, 21)), (2, 9), 20)),
    "a gather of computed rows, joined": _gathered_and_joined,
    "bilinear, in one pass": lambda net: net.lookup(net.bilinear(net.input((5, 6, 19)), (20, 12))),
    "bilinear, with fine weights": lambda net: net.bilinear(net.input((9, 7, 3)), (20, 18), True),
    "adaptive pool": lambda net: net.adaptive_pool(net.input((11, 13, 5)), (4, 7)),
    "nothing to compute": lambda net: net.reshape(net.input((2, 3, 5)), (1, 1, 30)),
}


def corner(name, format=INT8, weight_format=None):
    net = Network(7, format, weight_format=weight_format)
    CORNERS[name](net)
    return net.graph()
