"""Training on the boards' processors, which Python plays, with the mailboxes between them."""

from __future__ import annotations

from collections.abc import Sequence

from goldgate.engines.bus import Bus
from goldgate.golden import mlp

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
        self._program = program
        self._mailboxes = [Mailbox(bus, at, len(buses), timeout) for at, bus in enumerate(buses)]
        self.weights = [list(weights) for _ in buses]
        if len(buses) > 1:
            for mailbox in self._mailboxes:
                mailbox.connect()

    def step(self, inputs: Wide, targets: Wide, rate: mlp.Rate) -> None:
        """Exchange gradient sums in the fabric's format, which gives the fabric's weights."""
        shares = mlp.shares(len(inputs), len(self.weights))
        own = [
            flatten(mlp.gradients(weights, inputs[share], targets[share])[0])
            for weights, share in zip(self.weights, shares, strict=True)
        ]
        self.weights = [
            mlp.update(weights, self._program.split(mlp.all_reduce(list(rows))), rate)
            for weights, rows in zip(self.weights, gather(self._mailboxes, own), strict=True)
        ]

    def step_and_average(self, inputs: Wide, targets: Wide, learning_rate: float) -> None:
        """Let each board step on its own share, then exchange and average Q13 parameters."""
        own = []
        shares = mlp.shares(len(inputs), len(self.weights))
        for weights, share in zip(self.weights, shares, strict=True):
            rate = mlp.Rate.of(learning_rate, max(share.stop - share.start, 1))
            stepped = mlp.step(weights, inputs[share], targets[share], rate).weights
            own.append(mlp.to_q13(flatten(stepped)))
        self.weights = [
            self._program.split(mlp.average(list(rows))) for rows in gather(self._mailboxes, own)
        ]
