"""784-32-10 on all of MNIST, on four simulated boards, beside PyTorch.

That simulates some 50 million cycles on each board. With GOLDEN_ONLY=1 in the environment, the
golden model runs the same steps in place of the RTL.
"""

import os
from pathlib import Path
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
OPTIONS: dict[str, Any] = {"activation": "relu", "batch": 256, "lr": 0.2, "epochs": 5, "boards": 4}


def by_the_golden_model(samples: tuple[Any, Any], hold_out: int) -> dict[str, float]:
    data, options = read_labelled(samples), TrainOptions(hold_out=hold_out, **OPTIONS)
    plan = TrainingPlan(data, recipe := choose_recipe(data, options))
    program = ENGINE.compile(plan.sizes, ENGINE.configure(), recipe.functions)
    weights, velocities = plan.first_weights(), None
    floats = FloatNetwork([w / 2**mlp.WEIGHT_FRACTION_BITS for w in weights], recipe.functions)
    for rows in plan.rows(0, OPTIONS["epochs"] * plan.steps_an_epoch):
        step = golden_step(program, weights, velocities, plan.batch(rows))
        weights, velocities = step.weights, step.velocities
        rate = recipe.lr * len(rows) / recipe.batch
        floats.step(plan.inputs(rows), plan.targets(rows), rate, recipe.momentum)
    outputs = mlp.forward(weights, plan.codes(plan.scored), recipe.functions)[-1]
    theirs = floats.predict(plan.inputs(plan.scored))
    return {"golden": score(plan, outputs / mlp.ONE), "float": score(plan, theirs)}


def main(data: Path) -> str:
    parts = [read_samples(*mnist(data, split)) for split in ("train", "t10k")]
    samples = (
        np.concatenate([part.inputs["x"] for part in parts]),
        np.concatenate([np.asarray(part.labels) for part in parts]),
    )
    if os.environ.get("GOLDEN_ONLY"):
        accuracy = by_the_golden_model(samples, len(parts[1]))
    else:
        result = goldgate.train(samples, hold_out=len(parts[1]), **OPTIONS)
        assert result.bit_exact, "the RTL differs from the golden model"
        accuracy = result.accuracy
    return table(list(accuracy), [[f"{share:.2%}" for share in accuracy.values()]])
