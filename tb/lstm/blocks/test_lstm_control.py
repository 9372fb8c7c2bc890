"""The LSTM engine's registers, which commands it refuses, and how a command ends."""

import random

import cocotb

from goldgate.engines.registers import lstm_registers as registers
from goldgate.engines.registers.lstm_registers import CONTROL, STATUS
from tb.player import chance, follow
from tb.register_file import RegisterFile, any_write, near_miss, write, written

BANKS, DEPTH = 2, 64
# The status field that each error input sets.
ERRORS = {
    "bus_error": "bus_error",
    "framing_error": "framing_error",
    "command_error": "order_error",
}
SETTINGS = range(registers.MODEL.address, registers.STAGE_STORAGE.at(7) + 4, 4)
LEGAL = {
    "MODEL": {"groups": 128, "bytes": 8},
    "JOB": {"first_stage": 1, "last_lstm_stage": 1, "last_stage": 1, "slots_log2": 2},
    "SIZES": {"inputs": 64, "outputs": 64},
    **{name: {"value": 1} for name in ("SEQUENCES", "STEPS", "HORIZON")},
}
FED_BACK = {"HORIZON": {"value": 2}}
MOVING_STATE = [{"JOB": {"store_state": 1}}, {"JOB": {"initial_state": 2}}]
NO_FEEDBACK = [{"JOB": {"all_steps": 1}}, {"SIZES": {"inputs": 3}}]
NO_FEEDBACK.append({"SIZES": {"inputs": 65, "outputs": 65}})
BAD_MODELS = [{"MODEL": each} for each in ({"groups": 0}, {"groups": 129}, {"bytes": 0})]
BAD_JOBS = [
    *({name: {"value": 0}} for name in ("SEQUENCES", "STEPS", "HORIZON")),
    *({"SIZES": {name: 0}} for name in ("inputs", "outputs")),
    *({"JOB": {name: 3}} for name in ("slots_log2", "initial_state", "feedback")),
    *({"JOB": each} for each in ({"first_stage": 2}, {"last_stage": 0})),
    *MOVING_STATE,
    *(each | FED_BACK for each in NO_FEEDBACK),
]
GOOD = [
    {},
    FED_BACK,
    *NO_FEEDBACK,
    *(each | {"SIZES": {"state_bytes": 24}} for each in MOVING_STATE),
]


class Control:
    def __init__(self):
        self.file = RegisterFile(dict.fromkeys(SETTINGS, 0), [*range(0, 64, 4), *range(0, 256, 4)])
        self.status = STATUS.unpack(0)
        self.pulses, self.stopping = {"load": 0, "run": 0}, False
        self.cycles, self.first_cycles, self.in_first_set = 0, 0, True
        self.stage_cycles = [0] * 8

    def cycle(self, access, refused=False):
        inputs = access | self.file.any_read() | {name: chance(0.03) for name in ERRORS}
        inputs |= {"idle": chance(0.15), "set_finished": chance(0.2), "in_stage": chance(0.7)}
        inputs["stage"] = stage = random.randrange(8)
        outputs = self.file.answer | self.pulses | {"stopping": self.stopping}
        outputs["irq"] = self.status["done"]
        outputs["groups"] = self.file.fields(registers.MODEL)["groups"]
        outputs["window"] = self.file.words[registers.STAGE_WINDOW.at(stage)]
        outputs["storage"] = self.file.words[registers.STAGE_STORAGE.at(stage)]
        yield inputs, outputs
        self.file.read(inputs, self._read_only())
        self.stage_cycles[stage] += inputs["in_stage"]
        if self.pulses["run"]:
            self.stage_cycles = [0] * 8
        self._advance(inputs, refused)

    def _read_only(self):
        words = {registers.STAGE_CYCLES.at(at): n for at, n in enumerate(self.stage_cycles)}
        return words | {
            registers.IDENTITY.address: registers.IDENTITY.reset,
            registers.GEOMETRY.address: registers.GEOMETRY.pack(banks=BANKS, weight_depth=DEPTH),
            STATUS.address: STATUS.pack(**self.status),
            registers.CYCLES.address: self.cycles,
            registers.FIRST_CYCLES.address: self.first_cycles,
        }

    def _advance(self, inputs, refused):
        command, just_started = written(inputs, CONTROL), any(self.pulses.values())
        self.pulses = {"load": 0, "run": 0}
        if written(inputs, STATUS)["done"]:
            self.status["done"] = 0
        if self.status["busy"]:
            self.cycles += 1
            self.first_cycles += self.in_first_set
            self.in_first_set &= not inputs["set_finished"]
            errors = {field: inputs[name] for name, field in ERRORS.items()}
            if not self.stopping and (command["cancel"] or any(errors.values())):
                self.stopping, self.status = True, self.status | errors
            elif inputs["idle"] and not just_started:
                self.stopping, self.status = False, self.status | {"busy": 0, "done": 1}
            return
        self.file.store(inputs)
        if command["load"] or command["run"]:
            self.status = STATUS.unpack(STATUS.pack(busy=1, order_error=refused))
            self.pulses = {name: command[name] and not refused for name in self.pulses}
            self.cycles, self.first_cycles, self.in_first_set = 0, 0, True


def commands():
    control = Control()
    harmless = [address for address in range(0, 256, 4) if address != CONTROL.address]
    while True:
        for _ in range(4):
            yield from control.cycle(any_write([*harmless, *[STATUS.address] * 20]))
        change = random.choice(GOOD + BAD_MODELS + BAD_JOBS)
        for name, fields in LEGAL.items():
            access = write(getattr(registers, name), **fields | change.get(name, {}))
            yield from control.cycle(access)
        kind = "load" if chance(0.8 if change in BAD_MODELS else 0.2) else "run"
        both = chance(0.1)
        command = write(CONTROL, **{kind: 1} | ({"load": 1, "run": 1} if both else {}))
        yield from control.cycle(near_miss(command))
        refused = both or change in (BAD_MODELS if kind == "load" else BAD_JOBS)
        yield from control.cycle(command, refused)
        while control.status["busy"]:
            yield from control.cycle(any_write([*harmless, *[CONTROL.address] * 20]))


@cocotb.test()
async def keeps_its_registers_and_sees_commands_through(dut):
    await follow(dut, commands, "", cycles=4000)


def test_lstm_control(bench):
    bench("gg_lstm_control", {"BANKS": BANKS, "WEIGHT_DEPTH": DEPTH})
