"""Training on the boards' processors, which Python plays, with the mailboxes between them."""

from __future__ import annotations

from collections.abc import Sequence

from goldgate.engines.bus import Bus
from goldgate.golden import mlp

from .engine import functions_of
from .mailbox import Mailbox, gather
from .node import TIMEOUT_CYCLES
from .program import Program, Wide, flatten


class Processors:
    """Each board keeps its own `weights`, and knows of the others only through its mailbox."""

    def __init__(
        self,
        buses: Sequence[Bus],
        program: Program,
        weights: mlp.Weights,
        timeout: int = TIMEOUT_CYCLES,
    ) -> None:
        self._program, self._functions = program, functions_of(program)
        self._mailboxes = [Mailbox(bus, at, len(buses), timeout) for at, bus in enumerate(buses)]
        self.weights = [list(weights) for _ in buses]
        self._velocities: list[list[Wide]] = [[] for _ in buses]
        if len(buses) > 1:
            for mailbox in self._mailboxes:
                mailbox.connect()

    def step(self, inputs: Wide, targets: Wide, rate: mlp.Rate) -> None:
        """Exchange gradient sums in the fabric's format, which gives the fabric's weights."""
        shares = mlp.shares(len(inputs), len(self.weights))
        own = [
            flatten(mlp.gradients(weights, inputs[share], targets[share], self._functions)[0])
            for weights, share in zip(self.weights, shares, strict=True)
        ]
        for board, rows in enumerate(gather(self._mailboxes, own)):
            sums = self._program.split(mlp.all_reduce(list(rows)))
            self.weights[board], self._velocities[board] = mlp.update(
                self.weights[board], sums, rate, self._velocities[board]
            )

    def step_and_average(self, inputs: Wide, targets: Wide, learning_rate: float) -> None:
        """Let each board step on its own share, then exchange and average Q13 parameters."""
        own = []
        shares = mlp.shares(len(inputs), len(self.weights))
        for weights, share in zip(self.weights, shares, strict=True):
            rate = mlp.Rate.of(learning_rate, max(share.stop - share.start, 1))
            stepped = mlp.step(weights, inputs[share], targets[share], rate, 1, self._functions)
            own.append(mlp.to_q13(flatten(stepped.weights)))
        self.weights = [
            self._program.split(mlp.average(list(rows))) for rows in gather(self._mailboxes, own)
        ]
