"""The order of a step's operations, and exactly what each one waits for."""

import random
from dataclasses import dataclass
from itertools import product

import cocotb

from goldgate.engines.registers.lstm_registers import JOB, STAGE_STORAGE, STAGE_WINDOW
from goldgate.verify import pack
from tb.player import chance, follow, struct

BANKS, CREDITS, LSTM = 3, 2, 0
FLAGS = ("fresh", "loads_state", "gives_result", "feeds_back", "ends_set", "in_last_set")
NOTHING = struct((0, 3), (None, 55))


@dataclass
class Work:
    """One cycle's. `action` is "skips" for a stage that has no state to move."""

    action: str
    stage: int
    slot: int
    group: int = 0
    beat: int = 0
    line: int = 0
    ends_group: bool = False
    ends_task: bool = True
    ends_phase: bool = False


def random_stage():
    first, own, last = sorted(4 * random.randrange(3) + random.randrange(BANKS) for _ in range(3))
    window = {"first": first, "own": own, "last": last, "kind": random.choice([LSTM, LSTM, 2])}
    storage = {"first_line": random.randrange(999), "first_group": random.randrange(99)}
    return window | {"hidden_bits": random.randrange(4)}, storage | {"last_group": chance(0.5)}


def phase(action, stages, numbers, slots):
    tasks, found = list(product(numbers, slots)), []
    for number, slot in tasks if action == "multiplies" else sorted(tasks, key=lambda t: t[1]):
        window, storage = stages[number]
        beats = window["last"] // 4 - window["first"] // 4 + 1 if action == "multiplies" else 3
        if action != "multiplies" and window["kind"] != LSTM and number != numbers[-1]:
            found.append(Work("skips", number, slot))
            continue
        places = list(product(range(storage["last_group"] + 1), range(beats)))
        for line, (group, beat) in enumerate(places):
            ends = beat == beats - 1, line == len(places) - 1
            found.append(Work(action, number, slot, group, beat, line, *ends))
    found[-1].ends_phase = True
    return found


def operation(work, window, storage, step, side, emits):
    words = window["own"] // 4 * BANKS + window["own"] % 4 + work.group
    position, chunk = words // BANKS * 4 + words % BANKS, window["first"] // 4 + work.beat
    read = range(window["first"], window["own"] if step["fresh"] else window["last"] + 1)
    banks = pack([4 * chunk + bank in read for bank in range(4)], 1)
    computes = work.action == "multiplies"
    return struct(
        *((work.action == action, 1) for action in ("multiplies", "loads", "stores")),
        *((work.beat, 2), (work.beat == 0, 1), (work.ends_group, 1)),
        *((storage["first_line"] + work.line, 12), (side ^ (work.action == "stores"), 1)),
        *((chunk if computes else position // 4, 6), (banks if computes else None, 4)),
        *((window["kind"], 3), (window["hidden_bits"], 2), (step["fresh"], 1), (work.slot, 2)),
        *((storage["first_group"] + work.group, 7), (not side, 1), (position, 8), (emits, 1)),
        *((emits and step["feeds_back"], 1), (work.ends_task, 1), (work.ends_phase, 1)),
    )


class Sequencer:
    def __init__(self):
        self.stages = [random_stage() for _ in range(8)]
        ends = sorted(random.choices(range(2, 6), k=3))
        self.job = dict(zip(("first_stage", "last_lstm_stage", "last_stage"), ends, strict=True))
        self.job["store_state"] = chance(0.7)
        self.busy, self.credits, self.side = set(), CREDITS, 0
        self.operation, self.just_ended_group, self.misframed = NOTHING, False, False

    def cycle(self, inputs, outputs):
        finished = {slot for slot in self.busy if chance(0.4)}
        taken = self.credits < CREDITS and chance(0.25)
        idle = not (inputs["step_valid"] or self.busy) and self.credits == CREDITS
        inputs = inputs | {"finished": sum(1 << slot for slot in finished), "result_taken": taken}
        usual = {"step_ready": 0, "state_ready": 0, "consumed": 0, "idle": idle}
        usual |= {"operation": self.operation, "framing_error": self.misframed}
        yield inputs | {"mode": JOB.pack(**self.job)}, usual | outputs
        self.busy, self.credits = self.busy - finished, self.credits + taken
        self.operation, self.just_ended_group = NOTHING, False

    def step(self):
        step, last_slot = {name: chance(0.5) for name in FLAGS}, random.randrange(4)
        first, slots = self.job["first_stage"], range(last_slot + 1)
        recurrent = range(first, self.job["last_lstm_stage"] + 1)
        computed = range(first, self.job["last_stage"] + 1) if step["gives_result"] else recurrent
        plan = phase("loads", self.stages, recurrent, slots) * step["loads_state"]
        plan += phase("multiplies", self.stages, computed, slots)
        if step["ends_set"] and self.job["store_state"]:
            plan += phase("stores", self.stages, recurrent, slots)
        word = struct((last_slot, 2), *((value, 1) for value in step.values())).value
        for work in plan:
            emits = work.action == "multiplies" and step["gives_result"]
            emits = emits and work.stage == computed[-1]
            yield from self._issue(work, step, word, emits, work is plan[-1])
        self.side ^= 1

    def _issue(self, work, step, word, emits, ends_step):
        window, storage = self.stages[work.stage]
        given = {"window": STAGE_WINDOW.pack(**window), "storage": STAGE_STORAGE.pack(**storage)}
        computes, loads = work.action == "multiplies", work.action == "loads"
        spends = work.action == "stores" or (emits and work.ends_group)
        depth = work.stage - self.job["first_stage"]
        needs = 1 << 4 * self.side + work.slot if computes and depth == 0 else 0
        issues = False
        while not issues:
            fed, presented, wrong = random.getrandbits(8), chance(0.7), chance(0.02)
            if computes:
                issues = work.slot not in self.busy and fed & needs == needs
                issues = issues and not (work.ends_group and self.just_ended_group)
            else:
                issues = not self.busy and (presented or not loads)
            issues = issues and not (spends and self.credits == 0)
            inputs = given | {"step": word, "step_valid": 1, "fed": fed, "state_valid": presented}
            inputs["state_last"] = (work.ends_phase and step["in_last_set"]) != wrong
            outputs = {"stage": work.stage, "step_ready": issues and ends_step}
            outputs["state_ready"] = loads and not self.busy
            outputs["consumed"] = needs * (issues and work.ends_task)
            yield from self.cycle(inputs, outputs)
        if work.action != "skips":
            self.operation = operation(work, window, storage, step, (self.side + depth) % 2, emits)
        self.credits, self.just_ended_group = self.credits - spends, work.ends_group
        self.misframed |= loads and wrong
        self.busy |= {work.slot} if computes and work.ends_task else set()


def steps():
    sequencer, pause = Sequencer(), 1
    while True:
        for _ in range(pause):
            yield from sequencer.cycle({"step_valid": 0}, {})
        yield from sequencer.step()
        pause = random.choice([0, 1, 8])


@cocotb.test()
async def issues_each_operation_as_soon_as_it_may(dut):
    await follow(dut, steps, "step fed window storage state_last state_valid", 6000, life=150)


def test_lstm_sequencer(bench):
    bench("gg_lstm_sequencer", {"BANKS": BANKS, "CREDITS": CREDITS})
