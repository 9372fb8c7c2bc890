"""Vectors at any address, on every port at once, against a flat array."""

import random

import numpy as np
import pytest

from goldgate.verify import pack
from tb.array.blocks.surroundings import LOCAL_BITS, MEMORY_LATENCY
from tb.bench import count, rng, settings
from tb.player import Timeline
from tb.ports import bounded_test, codes


@bounded_test
async def reads_see_the_writes_of_earlier_cycles(dut):
    generator = rng()
    lanes, bits, depth, readers = map(settings().get, ("LANES", "DATA_W", "DEPTH", "READERS"))
    elements = np.zeros(depth, np.int64)
    accesses = Timeline(
        quiet=["read_enable", "shared_read", "shared_write"],
        noisy=["read_address", "shared_address", "shared_lanes", "shared_write_data"],
    )

    line_length = lanes * settings()["VECTORS"]
    pipelined = settings()["PIPELINED"]
    latency = MEMORY_LATENCY + 2 * pipelined

    def places(address, length=lanes):
        return (address + np.arange(length)) % depth

    def write(cycle, address, length):
        vector = codes(generator, bits, lanes)
        accesses.give(cycle, shared_write=1, shared_address=address, shared_lanes=length)
        accesses.give(cycle, shared_write_data=pack(vector, bits))
        elements[places(address)[:length]] = vector[:length]

    def expect(cycle, port, read, first_lane=0, written=()):
        """A pipelined memory does not define an element that is `written` in the same cycle."""
        for lane, place in enumerate(read.tolist(), first_lane):
            if not (pipelined and place in written):
                accesses.expect(cycle + latency, port, [elements[place]], bits, lane)

    for line in range(depth // lanes):
        write(line, line * lanes, lanes)
    centre = 0
    for cycle in range(depth // lanes, depth // lanes + count(1500, icarus=300)):
        if random.random() < 0.2:
            centre = random.getrandbits(LOCAL_BITS)
        shared, *addresses = (centre + generator.integers(0, lanes, 1 + readers)) % 2**LOCAL_BITS
        if random.random() < 0.2:
            addresses[0] -= addresses[0] % line_length
        enables = generator.random(readers) < 0.7
        accesses.give(cycle, read_enable=pack(enables, 1), read_address=pack(addresses, LOCAL_BITS))
        kind, length = random.random(), random.randint(0, lanes)
        written = places(shared, length).tolist() if kind < 0.4 else []
        for reader in np.flatnonzero(enables).tolist():
            expect(cycle, "read_data", places(addresses[reader]), reader * lanes, written)
        if enables[0] and addresses[0] % line_length == 0:
            expect(cycle, "line", places(addresses[0], line_length), 0, written)
        if kind < 0.4:
            write(cycle, shared, length)
        elif kind < 0.8:
            accesses.give(cycle, shared_read=1, shared_address=shared)
            expect(cycle, "shared_read_data", places(shared))
    await accesses.play(dut)


@pytest.mark.parametrize(
    ("lanes", "bits", "readers", "vectors", "pipelined"),
    [(8, 8, 2, 4, 0), (4, 8, 1, 4, 1), pytest.param(4, 16, 1, 1, 0, marks=pytest.mark.nightly)],
)
def test_activation_memory(bench, lanes, bits, readers, vectors, pipelined):
    sizes = {"LANES": lanes, "DATA_W": bits, "DEPTH": 128, "READERS": readers}
    bench("gg_array_activation_memory", sizes | {"VECTORS": vectors, "PIPELINED": pipelined})
