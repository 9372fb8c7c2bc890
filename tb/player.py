"""Benches for blocks whose every cycle is specified: a script says what goes in and what must out.

A script is a generator that starts at the end of reset and yields `(inputs, outputs)` for each
cycle. An input that it leaves out is random, so the block must ignore it. An output that it leaves
out is not checked.
"""

import random
from collections import ChainMap, defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np

from goldgate.verify import pack
from tb.bench import count, start
from tb.ports import drive, tick


class Masked(NamedTuple):
    """An output of which only some bits are specified."""

    value: int
    mask: int


def chance(share):
    return random.random() < share


def signed(magnitude_bits, *shape):
    half = 2**magnitude_bits
    return np.reshape([random.randrange(-half, half) for _ in range(np.prod(shape))], shape)


def handshake(signal, inputs, outputs, share=0.4):
    """The same cycle until the input `signal`, which is low in `share` of cycles, has been high."""
    while chance(share):
        yield inputs | {signal: 0}, outputs
    yield inputs | {signal: 1}, outputs


def together(*scripts):
    """One script from several that each have ports of their own."""
    for steps in zip(*scripts, strict=False):
        yield tuple(dict(ChainMap(*ports)) for ports in zip(*steps, strict=True))


def struct(*fields):
    """A packed struct from (value, bits) pairs, highest first. None is a value not specified."""
    word = mask = 0
    for value, bits in fields:
        word = word << bits | int(value or 0) % 2**bits
        mask = mask << bits | (0 if value is None else 2**bits - 1)
    return Masked(word, mask)


async def follow(dut, script, noisy, cycles=3000, life=300, reset="rst"):
    """Run `script()` afresh after each one-cycle reset.

    For `cycles` cycles the resets come about `life` cycles apart. For half as many again, they are
    aimed at changes of the one-bit outputs at which there has been none yet.
    """
    player, inputs = Player(dut, noisy.split()), next(script())[0]
    await player.start(inputs | {reset: 1})
    for left, tried in ((count(cycles), None), (count(cycles) // 2, set())):
        while left > 0:
            steps = _until_reset(script(), random.randint(1, 2 * life), tried)
            played = [(given | {reset: 0}, due) for given, due in steps[:-1]]
            await player.play([(inputs | {reset: 1}, {})])
            await player.play(played)
            left, inputs = left - len(steps), steps[-1][0]


def _until_reset(script, most, tried):
    """The script's steps, up to the one in whose place the reset comes."""
    script = ((dict(inputs), dict(outputs)) for inputs, outputs in script)  # it may change them
    steps = list(islice(script, 2))
    for following in islice(script, most - 1):
        flags = tuple(
            frozenset(port for port, value in outputs.items() if value == 1)
            for _, outputs in (steps[-1], following)
        )
        if tried is not None and flags not in tried:
            tried.add(flags)
            break
        steps.append(following)
    return steps


async def check_pipeline(dut, latency, cases):
    """Each case is inputs, and the outputs that follow them by `latency` cycles with `enable` high.

    While `enable` is low the inputs are random, and the outputs must hold.
    """
    given, due = zip(*cases, strict=True)

    def steps():
        for inputs, outputs in zip(given + ({},) * latency, ({},) * latency + due, strict=True):
            while chance(0.2):
                yield {"enable": 0}, outputs
            yield inputs | {"enable": 1}, outputs

    player = Player(dut, given[0])
    await player.start({"enable": 0})
    await player.play(steps())


class Timeline:
    """A script that is written out of order, cycle by cycle, for a block with fixed latencies.

    In a cycle that gives it no value, a port in `quiet` is zero and one in `noisy` is random. An
    output in `strobes` must be zero unless something else is expected.
    """

    def __init__(self, quiet=(), noisy=(), strobes=()):
        self._quiet, self._noisy = dict.fromkeys(quiet, 0), noisy
        self._strobes = dict.fromkeys(strobes, 0)
        self._inputs, self._outputs = defaultdict(dict), defaultdict(dict)

    def give(self, cycle, **inputs):
        self._inputs[cycle].update(inputs)

    def expect(self, cycle, port, lanes, bits=1, first_lane=0):
        low, earlier = first_lane * bits, self._outputs[cycle].get(port, Masked(0, 0))
        mask = 2 ** (int(np.size(lanes)) * bits) - 1 << low
        value = earlier.value & ~mask | pack(lanes, bits) << low
        self._outputs[cycle][port] = Masked(value, earlier.mask | mask)

    async def play(self, dut):
        assert self._outputs
        for outputs in self._outputs.values():
            assert all(due.mask < 2 ** len(dut[port]) for port, due in outputs.items())
        player = Player(dut, self._noisy)
        await player.start(self._quiet | dict.fromkeys(self._noisy, 0))
        await player.play(
            (self._quiet | self._inputs[cycle], self._strobes | self._outputs[cycle])
            for cycle in range(max(self._outputs) + 2)
        )


class Player:
    """Drives a script's inputs, with random values on those in `noisy` that it leaves out."""

    def __init__(self, dut, noisy):
        self._dut, self._widths = dut, {port: len(dut[port]) for port in noisy}

    async def start(self, inputs):
        drive(self._dut, **self._with_noise(inputs))
        await start(self._dut, watch=False)  # an input that must be ignored follows no protocol

    async def play(self, steps):
        """Check the outputs of each cycle."""
        for played, (inputs, outputs) in enumerate(steps):
            await tick(self._dut, **self._with_noise(inputs))
            for port, expected in outputs.items():
                value = self._dut[port].value
                assert _holds(value, expected), (
                    f"{port} is {value}, not {expected}, {played} cycles after reset"
                )

    def _with_noise(self, inputs):
        return {port: random.getrandbits(width) for port, width in self._widths.items()} | inputs


def _holds(value, expected):
    bits = str(value)
    wanted, mask = expected if isinstance(expected, Masked) else (int(expected), 2 ** len(bits) - 1)
    return all((int(bits.replace("X", fill), 2) ^ wanted) & mask == 0 for fill in "01")
