"""Every sample reads the whole program, and only what cannot stay on chip is fetched again."""

import random
from collections import deque

import cocotb
import pytest
from cocotb.triggers import FallingEdge

from tb.bench import count, settings
from tb.ports import begin, drive, reset, tick, willing

RING = 32
CHUNK = 8
HALF_WORD_BYTES = 16


def lengths(depth):
    """Around a fetch, the part that is kept, the whole memory and one turn of the ring."""
    kept, once_round = depth - RING, depth + RING
    first = [depth + 1, depth, kept + 1, 1, once_round + 1, CHUNK + 1, kept, depth + CHUNK]
    return [*first, CHUNK, depth + CHUNK + 1, once_round, kept - 1, depth - 1, 2 * depth + 22]


def readings(length):
    """One sample's reads, with random loops: each word's index, and the controls with it."""
    index = 0
    while index < length:
        body, turns = 1, 1
        if index < length - 1 and random.random() < 0.06:
            body = random.randint(1, min(RING - CHUNK, length - 1 - index))
            turns = random.randint(2, 3)
        for turn in range(turns):
            keeps = turn < turns - 1
            for at in range(index, index + body):
                repeats, rewind = keeps and at == index + body - 1, at == length - 1
                yield (
                    at,
                    {"keeps": keeps, "replays": turn > 0, "repeats": repeats, "rewind": rewind},
                )
        index += body


async def run(dut, address, program, samples, resident, shares):
    """Serve the fetches and read every sample. Gives the index of each word fetched."""
    accepts, answers, reads = map(willing, shares)
    fits, beats, fetched = len(program) <= settings()["DEPTH"], deque(), []
    await reset(
        dut, address=address, words=len(program), samples=samples, fits=fits, resident=resident
    )
    wanted = deque(each for _ in range(samples) for each in readings(len(program)))
    held, spare_cycles = None, 10
    while spare_cycles:
        if wanted:
            drive(dut, **wanted[0][1])
        await FallingEdge(dut.clk)
        read = bool(wanted and dut.available.value) and next(reads)
        beat_valid = bool(beats) and next(answers)
        await tick(
            dut,
            fetch_ready=next(accepts),
            beat_valid=beat_valid,
            beat=beats.popleft() if beat_valid else random.getrandbits(64),
            read=read,
        )
        assert held is None or dut.read_data.value == program[held], f"word {held}"
        held = wanted.popleft()[0] if read else held
        spare_cycles -= not wanted
        if dut.fetch_valid.value and dut.fetch_ready.value:
            offset = int(dut.fetch_address.value) - address
            for at in range(offset, offset + int(dut.fetch_bytes.value), HALF_WORD_BYTES):
                assert at % HALF_WORD_BYTES == 0
                fetched.append(at // HALF_WORD_BYTES)
                beats.extend(reversed(divmod(program[fetched[-1]], 2**64)))
    return fetched


@cocotb.test(timeout_time=count(1000, icarus=1000), timeout_unit="us")
@cocotb.parametrize(shares=[(0.1, 0.1, 0.8), (0.4, 0.4, 0.0)])
async def replays_programs_of_every_length(dut, shares):
    await begin(dut, fetch_ready=0, beat_valid=0, read=0, rewind=0, keeps=0, replays=0, repeats=0)
    depth = settings()["DEPTH"]
    for length in lengths(depth)[: count(8, icarus=4)]:
        program = [random.getrandbits(128) for _ in range(length)]
        address = HALF_WORD_BYTES * random.getrandbits(27)
        kept = list(range(length if length <= depth else depth - RING))
        for resident, samples in ((False, random.randint(2, 3)), (True, random.randint(1, 2))):
            passing = list(range(len(kept), length)) * samples
            fetched = await run(dut, address, program, samples, resident, shares)
            assert fetched == ([] if resident else kept) + passing


@pytest.mark.parametrize(("depth", "pipelined"), [(64, 0), (128, 1)])
def test_program_ring(bench, depth, pipelined):
    bench("gg_array_program_ring", {"DEPTH": depth, "RING": RING, "PIPELINED": pipelined})
