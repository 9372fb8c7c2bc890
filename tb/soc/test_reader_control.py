"""The digit reader's registers, its events and interrupt, and the bus that loads its tables."""

import random

import cocotb
import pytest

from goldgate.engines.registers import reader_registers as registers
from goldgate.verify import pack
from tb.bench import settings
from tb.player import Masked, chance, follow
from tb.register_file import RegisterFile, any_write

PARAMETERS = {"STAGES": 2, "LOAD_W": 80, "FIRST_SOURCE": "2'd2", "SIGNATURE": 0x1234_5678}
EVENTS = ("publish", "too_short", "too_long")
SHOWN = "held_class held_frame newest_class first_result last_result"
ADDRESSES = [4, *range(0x400, 0x440, 4), *range(0x800, 0x80C, 4)]


def accesses():
    file = RegisterFile({}, ADDRESSES)
    source, events, enabled, frames, irq, command = 2, 0, 0, 0, False, 0
    weights = address = None
    row, load = [], Masked(0, 1)
    registered, counted, late_word = settings()["REGISTERED"], {}, []
    while True:
        shown = {name: random.getrandbits(8) for name in SHOWN.split()}
        score, *work = (random.getrandbits(32) for _ in range(3))
        raised, busy = [chance(0.1) for _ in EVENTS], chance(0.5)
        access = any_write(ADDRESSES)
        inputs = access | file.any_read() | shown | dict(zip(EVENTS, raised, strict=True))
        words = {getattr(registers, name.upper()).address: value for name, value in shown.items()}
        counters = {registers.WORK.at(stage): value for stage, value in enumerate(work)}
        words |= counted if registered else counters
        words |= {registers.FRAMES.address: frames, registers.CONTROL.address: source}
        words |= {registers.STATUS.address: events | registers.STATUS.pack(busy=busy), 4: score}
        words |= {registers.INTERRUPTS.address: enabled, registers.WEIGHTS.address: weights}
        words |= {registers.SIGNATURE.address: PARAMETERS["SIGNATURE"]}
        outputs = {"source": source, "frames": frames, "irq": irq, "load": load}
        outputs |= registers.COMMAND.unpack(command)
        outputs |= {} if words.get(address) is None else {"read_data": words[address]}
        yield inputs | {"score": score, "busy": busy, "work": pack(work, 32)}, outputs

        address = inputs["read_address"] if inputs["read_enable"] else address
        counted = counters if inputs["read_enable"] else {}
        given = {access["write_address"]: access["write_data"]} if access["write_enable"] else {}
        irq, frames = bool(events & enabled), frames + raised[0]
        events = events & ~given.get(registers.STATUS.address, 0) | pack(raised, 1)
        source = given.get(registers.CONTROL.address, source) % 4
        enabled = given.get(registers.INTERRUPTS.address, enabled) % 8
        weights = given.get(registers.WEIGHTS.address, weights)
        command, load = given.get(registers.COMMAND.address, 0), Masked(0, 1)
        word = [access["write_data"]] * (registers.LOAD_DATA.address in given)
        row, late_word = [*(late_word if registered else word), *row][:2], word
        if registers.LOAD_ROW.address in given:
            load = Masked(pack([access["write_data"], *row], 32), 2 ** (32 + 32 * len(row)) - 1)
            load = load._replace(mask=load.mask % 2 ** PARAMETERS["LOAD_W"])


@cocotb.test()
async def follows_its_map(dut):
    await follow(dut, accesses, "", cycles=2500, life=100)


@pytest.mark.parametrize("registered", [0, 1])
def test_reader_control(bench, registered):
    bench("gg_reader_control", PARAMETERS | {"REGISTERED": registered})
