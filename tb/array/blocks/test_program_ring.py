"""Every sample reads the whole program, and only what cannot stay on chip is fetched again."""

import random
from collections import deque

import cocotb
from cocotb.triggers import FallingEdge

from tb.bench import count
from tb.ports import begin, bounded_test, reset, tick, willing

DEPTH = 64
HALF_WORD_BYTES = 16
# Around a fetch, the kept half, the whole memory and one turn of the ring.
LENGTHS = [65, 64, 33, 1, 97, 9, 32, 72, 8, 73, 96, 31, 7, 63, 150]


async def run(dut, address, program, samples, resident, shares):
    """Serve the fetches and read every sample. Gives the index of each word fetched."""
    accepts, answers, reads = map(willing, shares)
    fits, beats, fetched = len(program) <= DEPTH, deque(), []
    await reset(
        dut, address=address, words=len(program), samples=samples, fits=fits, resident=resident
    )
    wanted, held, spare_cycles = deque(list(range(len(program))) * samples), None, 10
    while spare_cycles:
        await FallingEdge(dut.clk)
        read = bool(wanted and dut.available.value) and next(reads)
        beat_valid = bool(beats) and next(answers)
        await tick(
            dut,
            fetch_ready=next(accepts),
            beat_valid=beat_valid,
            beat=beats.popleft() if beat_valid else random.getrandbits(64),
            read=read,
            rewind=bool(wanted) and wanted[0] == len(program) - 1,
        )
        assert held is None or dut.read_data.value == program[held], f"word {held}"
        held = wanted.popleft() if read else held
        spare_cycles -= not wanted
        if dut.fetch_valid.value and dut.fetch_ready.value:
            offset = int(dut.fetch_address.value) - address
            for at in range(offset, offset + int(dut.fetch_bytes.value), HALF_WORD_BYTES):
                assert at % HALF_WORD_BYTES == 0
                fetched.append(at // HALF_WORD_BYTES)
                beats.extend(reversed(divmod(program[fetched[-1]], 2**64)))
    return fetched


@bounded_test
@cocotb.parametrize(shares=[(0.1, 0.1, 0.8), (0.4, 0.4, 0.0)])
async def replays_programs_of_every_length(dut, shares):
    await begin(dut, fetch_ready=0, beat_valid=0, read=0, rewind=0, keeps=0, replays=0, repeats=0)
    for length in LENGTHS[: count(8, icarus=4)]:
        program = [random.getrandbits(128) for _ in range(length)]
        address = HALF_WORD_BYTES * random.getrandbits(27)
        kept = list(range(length if length <= DEPTH else DEPTH // 2))
        for resident, samples in ((False, random.randint(2, 3)), (True, random.randint(1, 2))):
            passing = list(range(len(kept), length)) * samples
            fetched = await run(dut, address, program, samples, resident, shares)
            assert fetched == ([] if resident else kept) + passing


def test_program_ring(bench):
    bench("gg_array_program_ring", {"DEPTH": DEPTH})
