"""Instructions and tiles come out in order, and no row is overwritten before the grid has it."""

import random
from collections import defaultdict, deque

import cocotb
import numpy as np
import pytest
from cocotb.triggers import ClockCycles, FallingEdge

from goldgate.engines.array.geometry import CHAIN, WORD_BYTES
from goldgate.engines.array.instructions import Instruction
from goldgate.engines.registers.array_isa import MATRIX, Opcode
from goldgate.verify import pack, send
from tb.array.blocks.surroundings import COUNT_BITS, READER_LATENCY, random_fields, words
from tb.bench import count, settings
from tb.ports import begin, bounded_test, tick, willing

# The assembler refuses loops that reach too far.
ONE_STEP = {name: 0 for name in MATRIX.fields if name.endswith(("_start", "_last"))}


async def load(dut, tile_counts, share):
    """Play the walker and the grid for instructions with so many tiles. Gives the swaps' cycles."""
    parts, part_bytes = settings()["PARTS"], settings()["PART_W"] // 8
    instructions, tiles = deque(), deque()
    for number in tile_counts:
        payload = random.randbytes(number * parts * WORD_BYTES)
        waits = [random.getrandbits(COUNT_BITS) for _ in range(4)]
        fields = random_fields(MATRIX) | ONE_STEP
        mark = random.random() < 0.5
        instructions.append(Instruction(Opcode.MATRIX, "", fields, payload, waits=waits, mark=mark))
        own = np.frombuffer(payload, np.uint8).reshape(number, parts, WORD_BYTES)
        tiles.extend(own[..., :part_bytes].reshape(number, CHAIN, parts * part_bytes // CHAIN))

    await begin(dut, s_valid=0, next_taken=0, swap=0)
    await ClockCycles(dut.clk, READER_LATENCY)  # the line to the grid has no reset
    cocotb.start_soon(send(dut, "s_", words(instructions), share))
    takes, swaps, swap_cycles, cycle = willing(share), willing(share), [], 0
    spare, due = np.zeros((parts, part_bytes), np.uint8), defaultdict(list)
    while instructions or tiles or due:
        await FallingEdge(dut.clk)
        taken = bool(dut.next_valid.value) and next(takes)
        swap = bool(dut.tile_full.value) and next(swaps)
        await tick(dut, next_taken=taken, swap=swap)
        if taken:
            instruction = instructions.popleft()
            assert MATRIX.unpack(int(dut.next.value)) == instruction.fields
            assert dut.next_waits.value == pack(instruction.waits, COUNT_BITS)
            assert dut.next_mark.value == instruction.mark
        if swap:
            swap_cycles.append(cycle)
            for position, rows in enumerate(tiles.popleft()):
                due[cycle + READER_LATENCY + position].append((position, rows))
        for position, rows in due.pop(cycle, ()):
            assert spare.reshape(CHAIN, -1)[position].tolist() == rows.tolist()
        if dut.part_write.value:
            part = int(dut.part.value).to_bytes(part_bytes, "little")
            spare[int(dut.part_index.value)] = list(part)
        cycle += 1
    return swap_cycles


@bounded_test
async def keeps_order_under_stalls(dut):
    await load(dut, [random.choice([0, 1, 1, 4]) for _ in range(count(100, icarus=20))], 0.4)


@bounded_test
async def loads_a_word_a_cycle(dut):
    assert set(np.diff(await load(dut, [8], 0))) == {max(settings()["PARTS"] + 1, CHAIN)}


@pytest.mark.parametrize(
    ("part_bits", "parts"),
    [
        (256, 2),
        pytest.param(128, 1, marks=pytest.mark.nightly),
        pytest.param(256, 8, marks=pytest.mark.nightly),
    ],
)
def test_tile_loader(bench, part_bits, parts):
    bench("gg_array_tile_loader", {"PART_W": part_bits, "PARTS": parts})
