"""The array's registers, and the course of a run with every way in which it can end."""

import random

import cocotb

from goldgate.engines.registers import array_registers as registers
from goldgate.engines.registers.array_registers import CONTROL, Fault
from goldgate.verify import pack
from tb.player import chance, follow
from tb.register_file import RegisterFile, any_write, merged, near_miss, write, written

SIZES = {"ROWS": 8, "COLS": 4, "DATA_W": 16, "PIXELS": 2}
DEPTHS = {"ACTIVATION_DEPTH": 2**12, "SUM_DEPTH": 2**5, "PROGRAM_DEPTH": 2**6}
SETUP = range(registers.PROGRAM_ADDRESS.address, registers.OUTPUT_STRIDE.address + 4, 4)
ADDRESSES = [*range(0, 128, 4), 0x810, 0x820]
FIXED = {
    registers.IDENTITY.address: registers.IDENTITY.reset,
    registers.GEOMETRY.address: pack(list(SIZES.values()), 8),
    registers.DEPTHS.address: registers.DEPTHS.pack(activations=12, sums=5, program_words=6),
    **dict.fromkeys(range(registers.LAYER_COMPUTE.address, registers.LAYER_DRAIN.address + 4, 4)),
}


class Control:
    def __init__(self):
        self.file = RegisterFile(dict.fromkeys(SETUP, 0), ADDRESSES)
        self.phase, self.done, self.fault, self.layer = "idle", False, Fault.NONE, 0
        self.cycles = self.first_cycles = self.samples_done = 0
        self.aborts, self.on_chip, self.resident, self.sample_ended = True, False, False, False

    def cycle(self, access):
        inputs = access | self.file.any_read() | {"dma_idle": chance(0.4)}
        inputs |= {name: chance(0.02) for name in ("bus_error", "illegal")}
        # A sample lasts many cycles.
        self.sample_ended = inputs["sample_done"] = chance(0.3) and not self.sample_ended
        outputs = {"irq": self.done or bool(self.fault), "dma_abort": self.aborts}
        outputs |= {"core_rst": self.phase != "running"} | self.file.answer
        yield inputs, outputs | (self._job() if self.phase == "running" else {})
        self.file.read(inputs, FIXED | self._counters())
        if inputs["write_enable"] and inputs["write_address"] == registers.LAYER.address:
            self.layer = registers.LAYER.unpack(merged(self.layer, inputs))["value"]
        self._advance(inputs, written(inputs, CONTROL))

    def _job(self):
        file, done = self.file, self.samples_done
        low, words = file[registers.PROGRAM_ADDRESS], file[registers.PROGRAM_WORDS]
        given = file[registers.INPUT_ADDRESS] + done * file[registers.INPUT_STRIDE]
        result = file[registers.OUTPUT_ADDRESS] + done * file[registers.OUTPUT_STRIDE]
        return {
            **{"program_low": low, "program_high": low + 16 * words, "program_words": words},
            **{"program_fits": words <= 64, "program_resident": self.resident},
            "samples": file[registers.SAMPLES],
            "regions": pack([file[registers.WORK_ADDRESS], given, result], 32),
        }

    def _counters(self):
        status = {"busy": self.phase != "idle", "done": self.done, "fault": self.fault}
        return {
            registers.STATUS.address: registers.STATUS.pack(**status),
            registers.CYCLES_LOW.address: self.cycles,
            registers.FIRST_CYCLES.address: self.first_cycles,
            registers.SAMPLES_DONE.address: self.samples_done,
            registers.LAYER.address: self.layer,
        }

    def _advance(self, inputs, command):
        if command["acknowledge"] or (command["start"] and self.phase == "idle"):
            self.done, self.fault = False, Fault.NONE
        if self.phase == "idle":
            self.file.store(inputs)
            if command["start"]:
                self.resident = self.on_chip and command["same_program"]
                self.phase, self.on_chip = "starting", False
                self.cycles = self.first_cycles = self.samples_done = 0
        elif self.phase == "starting":
            self.cycles = self.first_cycles = 1
            counts = self.file[registers.PROGRAM_WORDS], self.file[registers.SAMPLES]
            if all(0 < count < 2**24 for count in counts):
                self.phase, self.aborts = "running", False
            else:
                self.phase, self.fault = "idle", Fault.SETUP
        elif self.phase == "running":
            self._run(inputs)
        elif inputs["dma_idle"]:
            self.phase = "idle"
        if command["soft_reset"]:
            self.phase, self.done, self.fault = "stopping", False, Fault.NONE
            self.on_chip, self.aborts = False, True

    def _run(self, inputs):
        self.cycles += 1
        self.first_cycles += self.samples_done == 0
        self.samples_done += inputs["sample_done"]
        if inputs["bus_error"] or inputs["illegal"]:
            self.fault = Fault.BUS if inputs["bus_error"] else Fault.INSTRUCTION
            self.phase, self.aborts = "stopping", True
        elif self.samples_done == self.file[registers.SAMPLES]:
            self.phase, self.done, self.on_chip = "idle", True, True


def runs():
    control = Control()
    others = [address for address in ADDRESSES if address != CONTROL.address]
    while True:
        for _ in range(4):
            yield from control.cycle(any_write(others))
        if chance(0.3):
            yield from control.cycle(write(CONTROL, acknowledge=1))
        for register, usual in ((registers.PROGRAM_WORDS, (64, 65)), (registers.SAMPLES, (1, 3))):
            value = random.choice([0, 2**24 + 1, *usual * 5])
            yield from control.cycle(write(register, value=value))
        start = write(CONTROL, start=1, same_program=chance(0.7))
        yield from control.cycle(near_miss(start))
        yield from control.cycle(start)
        while control.phase != "idle":
            yield from control.cycle(any_write([*ADDRESSES, *[CONTROL.address] * 6]))


@cocotb.test()
async def keeps_its_registers_and_sees_runs_through(dut):
    await follow(dut, runs, "moves mark activity", cycles=4000)


def test_control(bench):
    bench("gg_array_control", SIZES | DEPTHS)
