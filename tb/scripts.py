"""Benches for blocks whose every cycle is specified: a script says what goes in and what must out.

A script is a generator that starts at the end of reset and yields `(inputs, outputs)` for each
cycle. An input that it leaves out is random, so the block must ignore it. An output that it leaves
out is not checked.
"""

import random
from itertools import islice
from typing import NamedTuple

import numpy as np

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


def struct(*fields):
    """A packed struct from (value, bits) pairs, highest first. None is a value not specified."""
    word = mask = 0
    for value, bits in fields:
        word = word << bits | int(value or 0) % 2**bits
        mask = mask << bits | (0 if value is None else 2**bits - 1)
    return Masked(word, mask)


async def follow(dut, script, noisy, cycles=3000, life=300, reset="rst"):
    """Run `script()` afresh after each one-cycle reset. They come about `life` cycles apart."""
    widths = {port: len(dut[port]) for port in noisy.split()}

    def filled(inputs, resetting):
        noise = {port: random.getrandbits(width) for port, width in widths.items()}
        return noise | inputs | {reset: resetting}

    inputs, left = next(script())[0], count(cycles)
    drive(dut, **filled(inputs, 1))
    await start(dut, cycles=0)  # no protocol checks: an input that must be ignored is noise
    while left > 0:
        await tick(dut, **filled(inputs, 1))
        steps = script()
        for cycle, (inputs, outputs) in enumerate(islice(steps, random.randint(1, 2 * life))):
            await tick(dut, **filled(inputs, 0))
            for port, expected in outputs.items():
                assert _holds(dut[port].value, expected), (
                    f"{port} is {dut[port].value}, not {expected}, {cycle} cycles after reset"
                )
            left -= 1
        inputs = next(steps, [inputs])[0]


def _holds(value, expected):
    bits = str(value)
    wanted, mask = expected if isinstance(expected, Masked) else (int(expected), 2 ** len(bits) - 1)
    return all((int(bits.replace("X", fill), 2) ^ wanted) & mask == 0 for fill in "01")
