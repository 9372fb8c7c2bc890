"""An LSTM that predicts a series' next change from a window of values relative to the last."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .fitting import fit

_UPDATES = 800
_MOST_EPOCHS = 60  # a short series would be learnt by heart
_LARGEST_BATCH = 128
_LEARNING_RATE = 0.02


class Forecaster(nn.Module):
    """Takes samples x steps, and gives samples x 1."""

    def __init__(self, units: int, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            self.lstm = nn.LSTM(1, units, batch_first=True)
            self.head = nn.Linear(units, 1)

    def forward(self, windows: Tensor) -> Tensor:
        changes: Tensor = self.head(self.lstm(windows[:, :, None])[0][:, -1])
        return changes

    def arrays(self) -> tuple[NDArray[np.float32], ...]:
        """The gates' joined weights and summed biases, then the head's weights and bias."""
        from_input, from_hidden, *biases, head, head_bias = (
            parameter.detach().numpy() for parameter in self.parameters()
        )
        return np.hstack([from_input, from_hidden]), biases[0] + biases[1], head, head_bias

    def learn(
        self,
        windows: NDArray[np.float64],
        changes: NDArray[np.float64],
        seed: int,
        on_progress: Callable[[float], object],
    ) -> None:
        """A fixed number of updates, however long the series. Progress comes as shares of 1."""
        picks = np.random.default_rng(seed).permutation(len(windows))[: _UPDATES * _LARGEST_BATCH]
        batch_size = int(np.clip(len(picks) // 8, 16, _LARGEST_BATCH))
        epochs = int(np.clip(_UPDATES * batch_size // len(picks), 1, _MOST_EPOCHS))

        def on_epoch(epoch: int, loss: float) -> None:
            on_progress(1 / epochs)

        fit(
            self,
            windows[picks],
            changes[picks],
            loss=nn.functional.mse_loss,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=_LEARNING_RATE,
            seed=seed,
            on_epoch=on_epoch,
        )
