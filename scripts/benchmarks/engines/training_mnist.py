"""784-32-10 on all of MNIST, on four simulated boards, beside PyTorch.

That simulates some 14 million cycles on each board. With GOLDEN_ONLY=1 in the environment, the
golden model runs the same steps in place of the RTL.
"""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import goldgate
from goldgate.apps.train.dataset import read_labelled
from goldgate.apps.train.float_network import FloatNetwork
from goldgate.apps.train.options import TrainOptions
from goldgate.apps.train.recipe import TrainingPlan, choose_recipe
from goldgate.apps.train.scores import score
from goldgate.data import read_samples
from goldgate.engines.mlp.engine import ENGINE, golden_step
from goldgate.golden import mlp
from scripts.benchmarks import mnist, table

NEEDS_DATA = True
# The memories of four boards hold 160 digits, so a step of that batch runs in one part.
OPTIONS: dict[str, Any] = {"activation": "relu", "batch": 160, "boards": 4}
RATES = (0.35, 0.12)  # for each epoch, chosen on the last 10,000 of the training digits

Digits = tuple[Any, Any]


def by_the_rtl(digits: Digits, hold_out: int) -> list[list[object]]:
    """A row for each epoch. Each after the first resumes the last at a lower rate."""
    rows: list[list[object]] = []
    with TemporaryDirectory() as out:
        for epoch, rate in enumerate(RATES, 1):
            resume = out if epoch > 1 else None
            result = goldgate.train(
                digits, hold_out=hold_out, epochs=epoch, lr=rate, resume=resume, out=out, **OPTIONS
            )
            assert result.bit_exact, "the RTL differs from the golden model"
            scores = (f"{result.accuracy[name]:.2%}" for name in ("rtl", "float"))
            cycles = result.cycles
            rows.append([epoch, *scores, cycles["total"], cycles["step"], f"{result.speed_up:.2f}"])
    return rows


def by_the_golden_model(digits: Digits, hold_out: int) -> list[list[object]]:
    """The same rows, without the cycles."""
    data = read_labelled(digits)
    recipe = choose_recipe(data, TrainOptions(hold_out=hold_out, **OPTIONS))
    plan, functions = TrainingPlan(data, recipe), recipe.functions
    program = ENGINE.compile(plan.sizes, ENGINE.configure(), functions)
    weights, velocities = plan.first_weights(), None
    floats = FloatNetwork([layer / 2**mlp.WEIGHT_FRACTION_BITS for layer in weights], functions)
    rows: list[list[object]] = []
    for epoch, rate in enumerate(RATES):
        plan.recipe = replace(recipe, lr=rate)
        for batch in plan.rows(epoch * plan.steps_an_epoch, (epoch + 1) * plan.steps_an_epoch):
            step = golden_step(program, weights, velocities, plan.batch(batch))
            weights, velocities = step.weights, step.velocities
            share = len(batch) / recipe.batch
            floats.step(plan.inputs(batch), plan.targets(batch), rate * share, recipe.momentum)
        ours = mlp.forward(weights, plan.codes(plan.scored), functions)[-1] / mlp.ONE
        theirs = floats.predict(plan.inputs(plan.scored))
        rows.append([epoch + 1, f"{score(plan, ours):.2%}", f"{score(plan, theirs):.2%}"])
    return rows


def main(data: Path) -> str:
    parts = [read_samples(*mnist(data, split)) for split in ("train", "t10k")]
    digits = (
        np.concatenate([part.inputs["x"] for part in parts]),
        np.concatenate([np.asarray(part.labels) for part in parts]),
    )
    if os.environ.get("GOLDEN_ONLY"):
        return table(["Epoch", "Golden", "PyTorch"], by_the_golden_model(digits, len(parts[1])))
    columns = ["Epoch", "RTL", "PyTorch", "Cycles", "Cycles a step", "Speed-up"]
    return table(columns, by_the_rtl(digits, len(parts[1])))
