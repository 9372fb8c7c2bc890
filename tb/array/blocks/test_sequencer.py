"""Each word reaches its unit in order, a sample ends with its last unit, and bad programs stop."""

import random
from collections import deque

import cocotb
from cocotb.triggers import ClockCycles

from goldgate.engines.array.assembly.assembler import HEADER_BITS, RECORDS, WAITS
from goldgate.engines.array.assembly.loops import STEPPED
from goldgate.engines.array.instructions import UNITS
from goldgate.engines.registers.array_isa import HEADER, LOOP, STEP, TRANSFER, Opcode
from goldgate.verify import pack
from tb.array.blocks.surroundings import COUNT_BITS, random_fields
from tb.bench import count, settings
from tb.ports import begin, bounded_test, reset, tick, willing


def instruction(opcode, following=0, present=None):
    fields = random_fields(HEADER) | dict.fromkeys(random.sample(WAITS, 2), 0)
    header = HEADER.pack(**fields | {"opcode": opcode, "words": following})
    payload = [random.getrandbits(256) for _ in range(following if present is None else present)]
    return [header | random.getrandbits(256 - HEADER_BITS) << HEADER_BITS, *payload]


def loop(body_words, turns=3, **growth):
    record = LOOP.pack(turn_last=turns - 1, body_last=body_words - 1)
    padding = [random.getrandbits(256) for _ in range(2)]
    return [HEADER.pack(opcode=Opcode.LOOP, words=2, **growth) | record << HEADER_BITS, *padding]


def random_body(instructions):
    """Each word with its unit, and whether it ends its instruction."""
    body = []
    for unit in random.choices(range(len(UNITS)), k=instructions):
        has_payload = UNITS[unit] in (Opcode.MATRIX, Opcode.VECTOR)
        own = instruction(UNITS[unit], random.choice([1, 2, 9]) * has_payload)
        body += [(unit, word, index == len(own)) for index, word in enumerate(own, 1)]
    return body


def added(word, mask, amount):
    """With `amount` added to the field under `mask`, which wraps."""
    return word & ~mask | word + amount * (mask & -mask) & mask


def in_turn(word, opcode, turn, growth, step):
    """An instruction's first word as a later turn of its loop has it."""
    for name in WAITS:
        mask = HEADER.fields[name].mask
        word = added(word, mask, turn * growth[name]) if word & mask else word
    for name, amount in zip(STEPPED[opcode], step.values(), strict=False):
        mask = RECORDS.get(opcode, TRANSFER).fields[name].mask << HEADER_BITS
        word = added(word, mask, turn * amount)
    return word & ~HEADER.fields["mark"].mask


def random_loop():
    """Its words, and those that it deals out."""
    turns, growth = random.choice([1, 2, 4]), {name: random.randrange(4) for name in WAITS}
    parts = [(random_body(1), random.choice([{}, random_fields(STEP)])) for _ in range(4)]
    parts, words, dealt = parts[: random.choice([1, 1, 2, 4])], [], []
    for own, step in parts:
        words += [HEADER.pack(opcode=Opcode.STEP) | STEP.pack(**step) << HEADER_BITS] * bool(step)
        words += [word for _, word, _ in own]
    for turn in range(turns):
        for ((unit, word, last), *payload), step in parts:
            word = in_turn(word, UNITS[unit], turn, growth, step) if turn else word
            dealt += [(unit, word, last), *payload]
    return loop(len(words), turns, **growth) + words, dealt


async def serve(dut, program, share):
    """Play the program's memory."""
    available, index, kept = willing(share), 0, []
    while True:
        await tick(dut, available=next(available))
        if dut.read.value:
            assert dut.available.value
            assert dut.rewind.value == (index == len(program) - 1 and not dut.replays.value)
            dut.read_data.value = program[index]
            kept = [*kept, index] if dut.keeps.value else []
            index = kept[0] if dut.repeats.value else (index + 1) % len(program)


async def launch(dut, body, ending, share):
    program = [word for _, word, _ in body] + ending
    await reset(dut, words=len(program), available=0, m_ready=0, finishes=0)
    return cocotb.start_soon(serve(dut, program, share))


async def sample(dut, body, share):
    """Play the units up to the end of a sample, or a fault. Gives the cycle of each word."""
    readies, finishers = ([willing(share) for _ in UNITS] for _ in range(2))
    expected, cycles, cycle = deque(body), [], 0
    issued, finished = [0] * len(UNITS), [0] * len(UNITS)
    counted = deque([finished], maxlen=1 + settings().get("PIPELINED", 0))
    while True:
        ready = [next(each) for each in readies]
        finishes = [finished[unit] < issued[unit] and next(finishers[unit]) for unit in range(4)]
        await tick(dut, m_ready=pack(ready, 1), finishes=pack(finishes, 1))
        counted.append(finished)
        if dut.sample_done.value:
            assert not expected
            assert finished == issued
            assert (dut.finishing.value, dut.progress.value) == (1, 0)
            return cycles
        assert dut.progress.value == pack(counted[0], COUNT_BITS)
        finished, cycle = list(map(sum, zip(finished, finishes, strict=True))), cycle + 1
        if dut.illegal.value:
            assert not expected
            return cycles
        if valid := int(dut.m_valid.value):
            unit, word, last = expected[0]
            assert (valid, int(dut.m_word.value), dut.m_last.value) == (1 << unit, word, last)
            if ready[unit]:
                expected.popleft()
                cycles.append(cycle)
                issued[unit] += last


@bounded_test
@cocotb.parametrize(share=[0.0, 0.5])
async def deals_out_every_sample(dut, share):
    await begin(dut, words=1, available=0, m_ready=0, finishes=0)
    for instructions in (0, 1, 2, count(80, icarus=15)):
        body = random_body(instructions)
        memory = await launch(dut, body, instruction(Opcode.FINISH), share)
        for _ in range(3):
            cycles = await sample(dut, body, share)
            assert not dut.illegal.value
            assert share or not body or cycles[-1] - cycles[0] + 1 == len(body)
        memory.cancel()


@bounded_test
@cocotb.parametrize(share=[0.0, 0.5])
async def unrolls_loops_with_their_steps(dut, share):
    await begin(dut, words=1, available=0, m_ready=0, finishes=0)
    for _ in range(count(6, icarus=2)):
        program, dealt = [], []
        for _ in range(3):
            (words, unrolled), after = random_loop(), random_body(random.randrange(2))
            program, dealt = (
                program + words + [word for _, word, _ in after],
                dealt + unrolled + after,
            )
        memory = await launch(dut, [], program + instruction(Opcode.FINISH), share)
        for _ in range(random.choice([1, 2])):
            await sample(dut, dealt, share)
            assert not dut.illegal.value
        await ClockCycles(dut.clk, random.randrange(4))  # the next reset finds it under way
        memory.cancel()


@bounded_test
async def stops_at_a_loop_that_ends_inside_an_instruction(dut):
    await begin(dut, words=1, available=0, m_ready=0, finishes=0)
    ending = instruction(Opcode.MATRIX, 1) + instruction(Opcode.FINISH)
    await launch(dut, [], loop(1) + ending, 0)
    await sample(dut, [], 0)
    assert dut.illegal.value


@bounded_test
async def stops_at_an_illegal_program(dut):
    finish = instruction(Opcode.FINISH)
    unknown = [(opcode, 0) for opcode in range(8) if opcode not in list(Opcode)]
    bad_lengths = [(Opcode.MATRIX, 0), (Opcode.VECTOR, 0), (Opcode.LOAD, 1), (Opcode.STORE, 2)]
    bad_lengths += [(Opcode.LOOP, 1), (Opcode.LOOP, 3), (Opcode.STEP, 0)]
    endings = [(instruction(*header) + finish, 0) for header in unknown + bad_lengths]
    endings += [
        (finish + finish, 0),
        (instruction(Opcode.FINISH, 1, present=0), 0),
        (instruction(Opcode.LOAD), 0),
        (instruction(Opcode.MATRIX, 3, present=1), 1),
        (loop(3) + loop(1) + instruction(Opcode.STEP) + finish, 0),
        (loop(1) + finish, 0),
        (loop(2) + instruction(Opcode.STEP) + instruction(Opcode.STEP, 1) + finish, 0),
    ]
    await begin(dut, words=1, available=0, m_ready=0, finishes=0)
    for ending, dealt in endings:
        body = random_body(2) + [(0, word, False) for word in ending[:dealt]]
        memory = await launch(dut, body, ending[dealt:], 0.3)
        await sample(dut, body, 0.3)
        # A program that only lacks its finish may still hand over its last word.
        assert len(ending) - dealt == 1 or dut.m_valid.value == 0
        await tick(dut, m_ready=0b1111, finishes=0)
        for _ in range(10):
            await tick(dut)
            assert (dut.illegal.value, dut.m_valid.value, dut.sample_done.value) == (1, 0, 0)
        memory.cancel()


def test_sequencer(bench):
    bench("gg_array_sequencer")


def test_pipelined_sequencer(bench):
    bench("gg_array_sequencer", {"PIPELINED": True}, tests="unrolls")
