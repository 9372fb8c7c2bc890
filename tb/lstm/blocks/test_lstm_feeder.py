"""The steps that a job is cut into, and each word of their inputs, with each kind of feedback."""

import random
from itertools import product

import cocotb
import numpy as np

from goldgate.engines.registers.lstm_registers import JOB, SIZES, Feedback, InitialState
from goldgate.verify import pack
from tb.player import chance, follow, signed, struct

BANKS = 2
FIFO_CYCLES = 4  # a prediction never comes sooner after its window


class Feeder:
    def __init__(self):
        self.fed, self.side, self.write, self.misframed = 0, 0, None, False
        self.predictions, self.predicted, self.quiet = [], set(), 0
        self.command = 0

    def cycle(self, inputs, outputs):
        self.quiet = 0 if self.write else self.quiet + 1
        arrives = bool(self.predictions) and chance(0.5) and self.quiet > FIFO_CYCLES
        prediction = self.predictions.pop(0) if arrives else {}
        consumed = self.fed & random.getrandbits(8) & random.getrandbits(8)
        usual = {
            "start": 0,
            "command": self.command,
            "consumed": consumed,
            "prediction_valid": arrives,
        }
        inputs = usual | {"write_ready": chance(0.7)} | prediction | inputs
        shown, completes = self.write or ({}, 0)
        usual = {"fed": self.fed, "framing_error": self.misframed, "window_error": 0, **shown}
        usual |= {"write_valid": bool(shown), "active": 0, "step_valid": 0, "s_axis_tready": 0}
        yield inputs, usual | outputs
        self.fed &= ~consumed
        if inputs["write_ready"]:
            self.fed, self.write = self.fed | completes, None
        if prediction.get("prediction_last"):
            self.predicted.add(prediction["prediction_slot"])

    def job(self):
        mode = {"slots_log2": random.randrange(3), "all_steps": chance(0.3)}
        mode |= {"initial_state": random.randrange(3), "feedback": random.randrange(3)}
        sequences = random.choice([1, 2, 3, 5, 9])
        steps, horizon, features = (random.randint(1, most) for most in (3, 3, 12))
        sizes = SIZES.pack(inputs=features, outputs=features)
        fields = (JOB.pack(**mode), 17), (sizes, 32), (sequences, 24), (steps, 24), (horizon, 16)
        self.command, slots = struct(*fields).value, 1 << mode["slots_log2"]
        yield from self.cycle({"start": 1}, {})
        for left in range(sequences, 0, -slots):
            window = signed(15, steps, min(left, slots), -(-features // 4), 4)
            yield from self._set(mode, window, horizon, left <= slots)

    def _set(self, mode, window, horizon, is_last):
        slides, initial = mode["feedback"] != Feedback.CARRY, mode["initial_state"]
        for turn in range(horizon):
            if turn:
                prediction = signed(15, *window.shape[1:])
                self._predict(prediction)
                window = np.concatenate([window[1:] if slides else window[:0], [prediction]])
                if mode["feedback"] == Feedback.REBASE:
                    window = np.clip(window - prediction, -32768, 32767)
            for number, values in enumerate(window):
                first, last, final = number == 0, number == len(window) - 1, turn == horizon - 1
                flags = (
                    first and (slides if turn else initial == InitialState.ZERO),
                    first and not turn and initial == InitialState.LOADED,
                    *(last or mode["all_steps"], last and not final, last and final, is_last),
                )
                step = struct((len(values) - 1, 2), *((flag, 1) for flag in flags))
                yield from self._step(step, values, from_stream=turn == 0)
            self.predicted.clear()

    def _predict(self, values):
        for slot, word in np.ndindex(values.shape[:2]):
            given = {"slot": slot, "last": word == values.shape[1] - 1}
            given["data"] = pack(values[slot, word], 16)
            self.predictions.append({f"prediction_{name}": each for name, each in given.items()})

    def _step(self, step, values, from_stream):
        places, announced = list(product(*map(range, values.shape[:2]))), False
        for slot, word in places:
            data, place, moves = pack(values[slot, word], 16), 1 << 4 * self.side + slot, False
            while not moves:
                inputs = {n: chance(0.7) for n in ("step_ready", "write_ready", "s_axis_tvalid")}
                wrong = from_stream and chance(0.005)
                if from_stream:
                    last = ((slot, word) == places[-1]) != wrong
                    inputs |= {"s_axis_tdata": data, "s_axis_tlast": last}
                outputs = {"active": 1, "step_valid": not announced, "step": step}
                announced |= inputs["step_ready"]
                room = announced and not self.fed & place
                room = room and (inputs["write_ready"] or not self.write)
                moves = room and (
                    inputs["s_axis_tvalid"] if from_stream else slot in self.predicted
                )
                yield from self.cycle(inputs, outputs | {"s_axis_tready": room and from_stream})
            shown = {"write_slot": slot, "write_side": self.side, "write_data": data}
            shown["write_position"] = word // BANKS * 4 + word % BANKS
            self.write = shown, place * (word == values.shape[1] - 1)
            self.misframed |= wrong
        self.side ^= 1


def jobs():
    feeder = Feeder()
    while True:
        for _ in range(random.randrange(3)):
            yield from feeder.cycle({}, {})
        yield from feeder.job()


@cocotb.test()
async def feeds_each_word_as_soon_as_it_may(dut):
    noisy = "step_ready s_axis_tdata s_axis_tlast s_axis_tvalid"
    noisy += " prediction_slot prediction_last prediction_data"
    await follow(dut, jobs, noisy, cycles=5000, life=150)


def test_lstm_feeder(bench):
    bench("gg_lstm_feeder", {"BANKS": BANKS})
