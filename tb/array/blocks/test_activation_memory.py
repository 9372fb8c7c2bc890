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

    def places(address, length=lanes):
        return (address + np.arange(length)) % depth

    def write(cycle, address, length):
        vector = codes(generator, bits, lanes)
        accesses.give(cycle, shared_write=1, shared_address=address, shared_lanes=length)
        accesses.give(cycle, shared_write_data=pack(vector, bits))
        elements[places(address)[:length]] = vector[:length]

    def expect(cycle, port, address, index=0):
        accesses.expect(
            cycle + MEMORY_LATENCY, port, elements[places(address)], bits, index * lanes
        )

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
        for reader in np.flatnonzero(enables).tolist():
            expect(cycle, "read_data", addresses[reader], reader)
        if enables[0] and addresses[0] % line_length == 0:
            line = elements[places(addresses[0], line_length)]
            accesses.expect(cycle + MEMORY_LATENCY, "line", line, bits)
        if (kind := random.random()) < 0.4:
            write(cycle, shared, random.randint(0, lanes))
        elif kind < 0.8:
            accesses.give(cycle, shared_read=1, shared_address=shared)
            expect(cycle, "shared_read_data", shared)
    await accesses.play(dut)


@pytest.mark.parametrize(
    ("lanes", "bits", "readers", "vectors"),
    [(8, 8, 2, 4), pytest.param(4, 16, 1, 1, marks=pytest.mark.nightly)],
)
def test_activation_memory(bench, lanes, bits, readers, vectors):
    sizes = {"LANES": lanes, "DATA_W": bits, "DEPTH": 128, "READERS": readers}
    bench("gg_array_activation_memory", sizes | {"VECTORS": vectors})
