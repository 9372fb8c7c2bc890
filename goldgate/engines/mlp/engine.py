"""The MLP trainer: its configurations, and the layout of a network in its memories."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from goldgate.engines.engine import Config, Hardware
from goldgate.engines.registers.mlp_commands import COMMAND
from goldgate.errors import InputError
from goldgate.golden import mlp
from goldgate.tools.sources import Design

from .driver import Batch
from .program import Program, vectors

MOST_BOARDS = 8
LARGEST_PARAMETERS = {"TILES": 4096, "ACTIVATIONS": 65536, "DELTAS": 65536}


class MlpEngine(Hardware[Program]):
    name = "mlp"
    configurations = {"default": {"TILES": 512, "ACTIVATIONS": 4096, "DELTAS": 2048}}  # noqa: RUF012

    def check(self, config: Config) -> None:
        for name, largest in LARGEST_PARAMETERS.items():
            least = 2 if name == "TILES" else 4
            if not least <= config[name] <= largest or config[name].bit_count() != 1:
                raise InputError(f"{name} must be a power of two from {least} to {largest}")

    def design(self, config: Config, program: Program | None = None) -> Design:
        return Design("gg_mlp_soc", dict(config.values))

    def compile(
        self, sizes: Sequence[int], config: Config, functions: mlp.Functions = mlp.TANH_AND_SIGMOID
    ) -> Program:
        """Lay out a network of these layer sizes, from the inputs to the outputs."""
        shown = "-".join(map(str, sizes))
        most_layers = COMMAND.fields["index"].highest + 1
        widest = COMMAND.fields["inputs"].highest
        if not 2 <= len(sizes) <= most_layers + 1:
            raise InputError(f"a network has at most {most_layers - 1} hidden layers: not {shown}")
        if not all(1 <= size <= widest for size in sizes):
            raise InputError(f"each layer must have 1 to {widest:,} units: not {shown}")
        if functions.head == mlp.Head.SOFTMAX and sizes[-1] > mlp.SOFTMAX_OUTPUTS:
            raise InputError(
                f"a softmax has at most {mlp.SOFTMAX_OUTPUTS} classes, not {sizes[-1]:,}: give "
                "--loss squared-error"
            )
        needs = {  # the samples go in pairs
            "TILES": sum(vectors(inputs + 1) * vectors(units) for inputs, units in pairwise(sizes)),
            "ACTIVATIONS": 2 * sum(map(vectors, sizes[:-1])),
            "DELTAS": 2 * sum(map(vectors, sizes[1:])),
        }
        for name, need in needs.items():
            if need > config[name]:
                larger = 1 << (need - 1).bit_length()
                can_grow = larger <= LARGEST_PARAMETERS[name]
                remedy = f", or give --param {name}={larger}" if can_grow else ""
                raise InputError(
                    f"a {shown} network needs {name} of {need:,}, and the trainer has "
                    f"{config[name]:,}: use fewer hidden units or inputs{remedy}"
                )
        pairs = min(config[name] // needs[name] for name in ("ACTIVATIONS", "DELTAS"))
        geometry = (config["TILES"], config["ACTIVATIONS"], config["DELTAS"])
        samples = 2 * min(pairs, COMMAND.fields["samples"].highest // 2)
        return Program(tuple(sizes), samples, geometry, functions.relu, int(functions.head))


def functions_of(program: Program) -> mlp.Functions:
    """The golden model's terms for what a program computes."""
    return mlp.Functions(program.relu, mlp.Head(program.head))


def golden_step(
    program: Program, weights: mlp.Weights, velocities: mlp.Weights | None, batch: Batch
) -> mlp.StepResult:
    """What a ring of any size must make of this batch."""
    rate = mlp.Rate(batch.multiplier, batch.shift, batch.momentum)
    functions = functions_of(program)
    return mlp.step(weights, batch.inputs, batch.targets, rate, 1, functions, velocities)


ENGINE = MlpEngine()
