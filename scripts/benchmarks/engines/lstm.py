"""The LSTM system's cycles, from its counters, and its area and logic delay, from Yosys."""

from contextlib import closing
from pathlib import Path

import numpy as np
import torch

from goldgate.engines.lstm.engine import ENGINE
from goldgate.models import quantize, read_model
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from goldgate.synthesis import synthesize
from scripts.benchmarks import table

BATCH = 20
SHAPES = [(1, 32, 1, 12, 1), (28, 64, 1, 28, 10), (28, 128, 1, 28, 10), (28, 128, 2, 28, 10)]


class LastStep(torch.nn.Module):
    """An LSTM, and a dense layer on its last output."""

    def __init__(self, features: int, units: int, layers: int, outputs: int) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(features, units, layers, batch_first=True)
        self.head = torch.nn.Linear(units, outputs)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        scores: torch.Tensor = self.head(self.lstm(sequences)[0][:, -1])
        return scores


def cycles(name: str) -> list[list[object]]:
    config, rows = ENGINE.configure(name), list[list[object]]()
    with Session(ENGINE.design(config)) as bus:
        for features, units, layers, steps, outputs in SHAPES:
            torch.manual_seed(0)
            x = np.random.default_rng(0).standard_normal((BATCH, steps, features), np.float32)
            source = read_model(LastStep(features, units, layers, outputs), [x.shape[1:]])
            model = quantize(source, [x])
            if ENGINE.refusals(model.graph, config):
                continue
            (codes,), program = model.encode([x]), ENGINE.compile(model.graph, config)
            with closing(ENGINE.driver(bus, program)) as driver:
                cold, alone, batch = (driver.run([codes[:count]]) for count in (1, 1, BATCH))
            assert_matches(model.graph, [codes], batch.outputs)
            busy = BATCH * model.graph.macs / ENGINE.macs_per_cycle(config, program) / batch.cycles
            shape = f"{features} - {' - '.join([str(units)] * layers)} - {outputs}"
            rows.append(
                [name, shape, steps, cold.cycles, alone.cycles, batch.cycles, f"{busy:.0%}"]
            )
    return rows


def area(name: str) -> list[object]:
    found = synthesize(ENGINE.design(ENGINE.configure(name)))
    used, delay = found.area, f"{found.logic_delay_ns:.2f} ns"
    return [name, used.lut, used.ff, used.dsp, used.bram36, "yes" if found.fits else "no", delay]


def main(data: Path | None) -> str:
    speed = ["Configuration", "Inputs - units - outputs", "Steps", "Cold", "One"]
    speed += [f"{BATCH} sequences", "Multipliers busy"]
    size = ["Configuration", "LUT", "FF", "DSP", "BRAM36", "Fits", "Logic delay, unrouted"]
    rows = [row for name in ENGINE.configurations for row in cycles(name)]
    return f"{table(speed, rows)}\n\n{table(size, map(area, ENGINE.configurations))}"
