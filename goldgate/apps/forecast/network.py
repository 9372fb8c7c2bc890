"""An LSTM with a linear head on its last step, and its training by Adam.

It is in NumPy because importing PyTorch takes several times as long as a short series' training.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

_UPDATES = 800
_MOST_EPOCHS = 30
_LARGEST_BATCH = 128
_LEARNING_RATE = 0.02
_WARM_UP = 0.2  # of the updates
_DECAYS = (0.9, 0.999)  # of Adam's two moments
_OUTLIER = 2.0  # beyond this an error counts linearly, so that a spike cannot drown the rest
_AT_ONCE = 1024  # windows


class Network(NamedTuple):
    """Its gates are input, output, forget and cell. Windows are samples x steps x inputs."""

    gates: Singles  # 4 x units rows. The columns are the inputs, the hidden state and the bias
    head: Singles  # outputs x units

    @classmethod
    def untrained(cls, inputs: int, units: int, outputs: int, seed: int) -> Network:
        """It predicts zero."""
        gates = np.random.default_rng(seed).uniform(-1, 1, (4 * units, inputs + units + 1))
        return cls(np.float32(units**-0.5) * gates.astype("f"), np.zeros((outputs, units), "f"))

    def predict(self, windows: Singles) -> Singles:
        """Samples x outputs."""
        parts = np.split(windows, range(_AT_ONCE, len(windows), _AT_ONCE))
        return np.vstack([(self.head @ self._scan(part)[0]).T for part in parts])

    def gradients(self, windows: Singles, targets: Singles) -> Network:
        """Of the Huber loss, summed over the outputs and averaged over the samples."""
        hidden, steps = self._scan(windows)
        error = (self.head @ hidden - targets.T).clip(-_OUTLIER, _OUTLIER) / len(windows)
        recurrent, total = self.gates[:, windows.shape[2] : -1].T, np.zeros_like(self.gates)
        by_hidden, by_cell = self.head.T @ error, np.zeros_like(hidden)
        for joined, gates, cell_before, squashed in reversed(steps):
            input_gate, output_gate, forget_gate, cell_gate = gates
            by_cell = by_cell + by_hidden * output_gate * (1 - squashed * squashed)
            by_sums = gates * (1 - gates)
            by_sums[0] *= by_cell * cell_gate
            by_sums[1] *= by_hidden * squashed
            by_sums[2] *= by_cell * cell_before
            by_sums[3] = by_cell * input_gate * (1 - cell_gate * cell_gate)
            rows = by_sums.reshape(len(total), -1)
            total += rows @ joined.T
            by_hidden, by_cell = recurrent @ rows, by_cell * forget_gate
        return Network(total, error @ hidden.T)

    def _scan(self, windows: Singles) -> tuple[Singles, list[tuple[Singles, ...]]]:
        """The last hidden state, units x samples, and what the gradients need of each step."""
        hidden = cell = np.zeros((self.head.shape[1], len(windows)), np.float32)
        ones, steps = np.ones_like(hidden[:1]), list[tuple[Singles, ...]]()
        halved = self.gates.copy()  # sigmoid(x) is (1 + tanh(x / 2)) / 2
        halved[: 3 * len(hidden)] /= 2
        for inputs in windows.transpose(1, 2, 0):
            joined = np.concatenate([inputs, hidden, ones])
            gates = np.tanh(halved @ joined).reshape(4, *hidden.shape)
            gates[:3] = (1 + gates[:3]) / 2
            before, cell = cell, gates[2] * cell + gates[0] * gates[3]
            squashed = np.tanh(cell)
            hidden = gates[1] * squashed
            steps.append((joined, gates, before, squashed))
        return hidden, steps


def epochs(
    network: Network, windows: Singles, targets: Singles, seed: int
) -> Iterator[tuple[Network, float]]:
    """The network after each epoch, and that epoch's share of the work.

    The number of updates is bounded, however long the series.
    """
    rng = np.random.default_rng(seed)
    size = int(np.clip(len(windows) // 4, 16, _LARGEST_BATCH))
    batches = min(-(-len(windows) // size), _UPDATES // 8)
    count = min(_UPDATES // batches, _MOST_EPOCHS)
    moments = [np.zeros((2, *weights.shape), np.float32) for weights in network]
    for epoch in range(count):
        order = rng.permutation(len(windows))[: batches * size]
        for update, rows in enumerate(np.array_split(order, batches), epoch * batches + 1):
            rate = np.interp(update / (count * batches), (0, _WARM_UP, 1), (0, _LEARNING_RATE, 0))
            gradients = network.gradients(windows[rows], targets[rows])
            changes = (_adam(*pair, update) for pair in zip(moments, gradients, strict=True))
            network = Network(*(w - float(rate) * c for w, c in zip(network, changes, strict=True)))
        yield network, 1 / count


def _adam(moments: Singles, gradient: Singles, update: int) -> Singles:
    """Moves the two moments on, and gives the direction of the step."""
    for moment, decay, value in zip(moments, _DECAYS, (gradient, gradient**2), strict=True):
        moment += (1 - decay) * (value - moment)
    mean, square = (m / (1 - decay**update) for m, decay in zip(moments, _DECAYS, strict=True))
    direction: Singles = mean / (np.sqrt(square) + 1e-8)
    return direction
