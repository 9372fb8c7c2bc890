"""The float twin of the MLP trainer: the same network, loss and plain SGD, in PyTorch."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


class FloatNetwork:
    """Each layer's matrix has a row for each unit, and the bias in its last column."""

    def __init__(self, weights: Sequence[Floats]) -> None:
        self._layers = [torch.tensor(layer, requires_grad=True) for layer in weights]

    @property
    def weights(self) -> list[Floats]:
        return [layer.detach().numpy().copy() for layer in self._layers]

    def predict(self, inputs: Floats) -> Floats:
        """The outputs for these inputs, with no training."""
        with torch.no_grad():
            return self._forward(inputs).numpy()

    def step(self, inputs: Floats, targets: ArrayLike, learning_rate: float) -> float:
        """Gives the loss before the step: half the squared error, averaged over the batch."""
        loss = (self._forward(inputs) - torch.as_tensor(targets)).square().sum() / (2 * len(inputs))
        gradients = torch.autograd.grad(loss, self._layers)
        with torch.no_grad():
            for layer, gradient in zip(self._layers, gradients, strict=True):
                layer -= learning_rate * gradient
        return loss.item()

    def _forward(self, inputs: Floats) -> torch.Tensor:
        values = torch.as_tensor(inputs)
        for layer in self._layers:
            sums = torch.nn.functional.linear(values, layer[:, :-1], layer[:, -1])
            values = sums.sigmoid() if layer is self._layers[-1] else sums.tanh()
        return values
