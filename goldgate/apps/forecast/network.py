"""An LSTM that predicts a series' next change from a window of values relative to the last."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..fitting import fit, predict

_UPDATES = 800
_MOST_EPOCHS = 60
_ONE_ASIDE_IN = 6
_MOST_ASIDE = 1024
_LARGEST_BATCH = 128
_LEARNING_RATE = 0.02
_OUTLIER = 2.0  # beyond this an error counts linearly, so that a spike cannot drown the rest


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
        """A fixed number of updates, however long the series. Progress comes as shares of 1.

        It keeps the epoch that does best on windows set aside, or it would learn the noise.
        """
        order = np.random.default_rng(seed).permutation(len(windows))
        aside, picks = np.split(order, [min(len(order) // _ONE_ASIDE_IN, _MOST_ASIDE)])
        picks = picks[: _UPDATES * _LARGEST_BATCH]
        batch_size = int(np.clip(len(picks) // 8, 16, _LARGEST_BATCH))
        epochs = int(np.clip(_UPDATES * batch_size // len(picks), 1, _MOST_EPOCHS))
        loss, wanted = nn.HuberLoss(delta=_OUTLIER), torch.as_tensor(changes[aside]).float()
        trials: list[tuple[float, dict[str, Tensor]]] = []

        def on_epoch(epoch: int, training_loss: float) -> None:
            score = float(loss(predict(self, windows[aside]), wanted))
            trials.append((score, deepcopy(self.state_dict())))
            on_progress(1 / epochs)

        fit(
            self,
            windows[picks],
            changes[picks],
            loss=loss,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=_LEARNING_RATE,
            seed=seed,
            on_epoch=on_epoch,
        )
        self.load_state_dict(min(trials, key=lambda trial: trial[0])[1])
