"""Seeded integer graphs with branches, over every operator or a chosen few."""

import numpy as np

from goldgate.golden import tables
from goldgate.golden.graph import INT8, INT16
from goldgate.golden.windows import Window
from tb.networks import Network


def _between(net, low, high):
    return int(net.rng.integers(low, high, endpoint=True))


def _chance(net, probability=0.5):
    return bool(net.rng.random() < probability)


def _pick(net, choices):
    return choices[net.rng.integers(len(choices))]


def random_window(net, x, dilated=True):
    """Options for a window that fits `x` and always has a tap inside it."""
    while True:
        kernel = tuple(_pick(net, [1, 2, 3, 3, 4, 5]) for _ in "yx")
        stride = tuple(_pick(net, [1, 1, 2, 3]) for _ in "yx")
        dilation = tuple(
            _pick(net, [1, 1, 1, 2, 3]) if dilated and size > 2 else 1 for size in x.shape[:2]
        )
        uneven = tuple(_between(net, 0, kernel[side // 2] // 2) for side in range(4))
        padding = _pick(net, ["same", "valid", uneven])
        window = Window(kernel, stride, dilation, uneven if padding == uneven else (0, 0, 0, 0))
        if padding == "same" or min(window.positions(*x.shape[:2])) > 0:
            options = {"kernel": kernel, "stride": stride, "padding": padding}
            return options | {"relu": _chance(net)} | ({"dilation": dilation} if dilated else {})


def _grouped(net, x):
    groups = _pick(net, [g for g in range(1, x.shape[2] + 1) if x.shape[2] % g == 0][:4])
    return net.conv(x, groups * _between(net, 1, 6), groups=groups, **random_window(net, x))


def _operands(net, x):
    """`x` and a second tensor, a constant, or one that broadcasts, in either order."""
    thin = tuple(size if _chance(net) else 1 for size in x.shape)
    other = _pick(
        net,
        [
            lambda: net.conv(x, x.shape[2], _pick(net, [1, 3])),
            lambda: _pick(
                net,
                [
                    t
                    for t in _tensors(net)
                    if t is x or (t.shape, t.format) == (x.shape, net.format)
                ],
            ),
            lambda: net.constant(thin),
            lambda: net.mean(x),
            lambda: net.conv(x, 1, 1),
        ],
    )()
    return (x, other) if _chance(net) else (other, x)


def _concat(net, x):
    axis = _pick(net, [0, 1, 2, 2, 2])
    channels = [_between(net, 1, 20) if axis == 2 else x.shape[2] for _ in range(2)]
    others = [net.conv(x, count, 1) for count in channels[: _between(net, 1, 2)]]
    others.insert(_between(net, 0, len(others)), x)
    return net.concat(others, axis)


def _slice(net, x):
    begin = [_between(net, 0, size // 2) * _chance(net) for size in x.shape]
    step = [_pick(net, [1, 1, 1, 2, 3]) for _ in x.shape]
    most = [len(range(b, size, s)) for b, size, s in zip(begin, x.shape, step, strict=True)]
    return net.slice(x, begin, [max(size - _between(net, 0, 1), 1) for size in most], step)


def _pad(net, x):
    before, after = ([_pick(net, [0, 0, 1, 2]) for _ in x.shape] for _ in range(2))
    return net.pad(x, before, after, _pick(net, [None, _between(net, -8, 7)]))


def _reshape(net, x):
    height, width, channels = x.shape
    shapes = [(1, 1, x.size), (1, height * width, channels), (width, channels, height)]
    return net.reshape(x, _pick(net, shapes))


def _embedding(net, x):
    table = net.constant((1, _between(net, 1, 300), x.shape[2]))
    return net.add(x, net.gather(table, x.shape[:2], _between(net, 1, 40)))


def _new_size(net, x):
    return [_pick(net, [2 * size, _between(net, 1, min(2 * size, 24))]) for size in x.shape[:2]]


def _lookup(net, x):
    return net.lookup(
        x, _pick(net, ["random", *(tables.FUNCTIONS if net.format == x.format == INT8 else [])])
    )


def _sigmoid_or_tanh(net, x):
    if x.format != INT16 or x.zero_point:
        return _lookup(net, x)
    return net.sigmoid_or_tanh(x, _pick(net, ["sigmoid", "tanh"]))


def _product(net, x):
    """Both products of attention, with any number of heads that share any number of keys."""
    x = net.reshape(x, (1, x.shape[0] * x.shape[1], x.shape[2]))
    x = net.slice(x, (0, 0, 0), (1, min(x.shape[1], 40), x.shape[2]), (1, 1, 1))
    shared, keys, depth = (_between(net, 1, most) for most in (2, 3, 20))
    queries, key, value = (net.conv(x, n * depth, 1) for n in (shared * keys, keys, keys))
    scores = net.product(queries, key, shared * keys, keys, transposed=True)
    return net.product(scores, value, shared * keys, keys, transposed=False)


def _loop(net, x):
    """A cell of random layers, with one state or two."""
    units, steps = _between(net, 1, 36), x.shape[0] * x.shape[1]
    sequence = net.conv(net.reshape(x, (1, steps, x.shape[2])), units, 1)
    sequence = net.slice(sequence, (0, 0, 0), (1, min(steps, 14), units), (1, 1, 1))
    shape = 1, 1, units
    firsts = [
        net.constant(shape) if _chance(net) else net.mean(sequence)
        for _ in range(_between(net, 1, 2))
    ]

    def cell(step, *states):
        values = [step, *states]
        for state in states:
            gate = _lookup(net, net.add(net.conv(state, units, 1), step))
            values.append(net.multiply(gate, _pick(net, values)))
        return [net.add(values[-1 - at], _pick(net, values)) for at in range(len(states))]

    return net.loop(sequence, firsts, cell, reverse=_chance(net), every_step=_chance(net))


# These have no TFLite form, or need more than the smaller builds have, so they must be asked for.
SEQUENCE_STEPS = {"loop": _loop, "product": _product}
STEPS = {
    "conv": lambda net, x: net.conv(x, _between(net, 1, 36), **random_window(net, x)),
    "depthwise": lambda net, x: net.depthwise(
        x, multiplier=_pick(net, [1, 1, 2, 3]), **random_window(net, x)
    ),
    "grouped": _grouped,
    "dense": lambda net, x: net.dense(x, _between(net, 1, 40), _chance(net)),
    "max_pool": lambda net, x: net.max_pool(x, **random_window(net, x)),
    "average_pool": lambda net, x: net.average_pool(x, **random_window(net, x, dilated=False)),
    "mean": lambda net, x: net.mean(x, _pick(net, [(0, 1), (0, 1), (0,), (1,)])),
    "add": lambda net, x: net.add(*_operands(net, x), _chance(net, 0.3), _chance(net)),
    "multiply": lambda net, x: net.multiply(*_operands(net, x), _chance(net, 0.2)),
    "extremum": lambda net, x: net.extremum(*_operands(net, x), _chance(net)),
    "compare": lambda net, x: net.compare(*_operands(net, x), _chance(net)),
    "sum": lambda net, x: net.mean(x, _pick(net, [(0, 1), (0,), (1,)]), summed=True),
    "bilinear": lambda net, x: net.bilinear(x, _new_size(net, x), _chance(net)),
    "adaptive_pool": lambda net, x: net.adaptive_pool(x, _new_size(net, x)),
    "embedding": _embedding,
    "lookup": _lookup,
    "clip": lambda net, x: net.clip(x, _pick(net, [(0, np.inf), (-1, 1)])),
    "concat": _concat,
    "slice": _slice,
    "pad": _pad,
    "upsample": lambda net, x: net.upsample(x, (_between(net, 1, 3), _between(net, 1, 3))),
    "reshape": _reshape,
    "transpose": lambda net, x: net.transpose(x, net.rng.permutation(3).tolist()),
}
ENDINGS = {
    "softmax": Network.softmax,
    "log_softmax": lambda net, x: net.softmax(x, log=True),
    "argmax": Network.argmax,
}
OPERATORS = (*STEPS, *ENDINGS)
# Only an array with 16-bit codes has these, and they have no int8 TFLite export.
WIDE_STEPS = {
    "normalize": Network.normalize,
    "inner_softmax": Network.inner_softmax,
    "sigmoid_or_tanh": _sigmoid_or_tanh,
}
_ONE_FORMAT = ("concat", "extremum", "compare", "bilinear", "adaptive_pool")


def _tensors(net):
    return [*net.inputs, *(layer.output for layer in net.layers)]


def random_graph(seed, format=INT8, operators=OPERATORS, steps=5, extremes=False, mixed=False):
    """`steps` operators in a row, each drawn from `operators`.

    Operators of two inputs also bring in the convs, means and constants of their side branch.
    With `mixed`, each step of an int8 graph makes int8 or int16 tensors.
    """
    net = Network(seed, format, extremes)
    x = net.input((_between(net, 1, 12), _between(net, 2, 12), _between(net, 1, 20)))
    known = STEPS | WIDE_STEPS | SEQUENCE_STEPS
    names = [name for name in operators if name in known]
    if format.bits > 16 and "lookup" in names:
        names.remove("lookup")
    for _ in range(steps):
        growing = (
            ("upsample", "concat", "depthwise", "bilinear", "adaptive_pool")
            if x.size > 3000
            else ()
        )
        name = _pick(net, [name for name in names if name not in growing] or names)
        if mixed:
            net.format = x.format if name in _ONE_FORMAT else _pick(net, [INT8, INT16])
        x = known[name](net, x)
    endings = [name for name in operators if name in ENDINGS]
    if endings and x.shape[2] < 256 and _chance(net, 0.3):
        x = ENDINGS[_pick(net, endings)](net, x)
    return net.graph(x)


def seeds_of(seed, count):
    """`count` seeds that follow from one."""
    return np.random.default_rng(seed).integers(1 << 30, size=count).tolist()
