"""Every register of a node against its map, with random strobes and addresses."""

import random

import cocotb

from goldgate.engines.registers import mlp_registers as registers
from goldgate.verify import pack
from tb.player import chance, follow
from tb.register_file import RegisterFile, any_write, written

GEOMETRY = 0x0B0C09
NAMES = "ring timeout mail_words program_address program_bytes result_address result_bytes"
SETTINGS = {name: getattr(registers, name.upper()) for name in NAMES.split()}
ADDRESSES = range(0, 128, 4)


def accesses():
    file = RegisterFile({each.address: each.reset for each in SETTINGS.values()}, ADDRESSES)
    late = {}
    while True:
        status = {"busy": chance(0.3), "done": chance(0.5), "fault": random.randrange(8)}
        cycles, *links = (random.getrandbits(32) for _ in range(9))
        inputs = any_write([*ADDRESSES, *[registers.CONTROL.address, registers.STATUS.address] * 4])
        inputs |= file.any_read() | status | {"cycles": cycles, "links": pack(links, 32)}
        values = {name: each.pack(**file.fields(each)) for name, each in SETTINGS.items()}
        outputs = {"timeout_cycles" if n == "timeout" else n: v for n, v in values.items()}
        words = outputs.pop("mail_words")
        yield inputs, outputs | late | file.answer

        shown = {SETTINGS[name].address: value for name, value in values.items()}
        shown |= dict(zip(range(registers.LINK_STATUS.address, 128, 4), links, strict=False))
        shown |= {registers.IDENTITY.address: registers.IDENTITY.reset}
        shown |= {registers.GEOMETRY.address: GEOMETRY, registers.CYCLES.address: cycles}
        file.read(inputs, shown | {registers.STATUS.address: registers.STATUS.pack(**status)})
        late = written(inputs, registers.CONTROL) | {"final_mail_word": words - 1}
        late["acknowledge"] = written(inputs, registers.STATUS)["done"]
        if not status["busy"]:
            file.store(inputs)


@cocotb.test()
async def follows_its_map(dut):
    await follow(dut, accesses, "", cycles=2000)


def test_register_file(bench):
    bench("gg_mlp_register_file", {"GEOMETRY": f"24'h{GEOMETRY:x}"})
