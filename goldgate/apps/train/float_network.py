"""The trainer's network, loss and SGD in PyTorch's float64, for comparison."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn import functional

from goldgate.golden.mlp import RELU_CEILING, TANH_AND_SIGMOID, Functions, Head

from .dataset import Reals


class FloatNetwork:
    """Each layer's matrix has a row for each unit, and the bias in its last column."""

    def __init__(
        self,
        weights: Sequence[Reals],
        functions: Functions = TANH_AND_SIGMOID,
        velocities: Sequence[Reals] = (),
    ) -> None:
        self._layers = [torch.tensor(layer, requires_grad=True) for layer in weights]
        self._functions = functions
        self.velocities = list(velocities) or [np.zeros(layer.shape) for layer in weights]

    @property
    def weights(self) -> list[Reals]:
        return [layer.detach().numpy().copy() for layer in self._layers]

    def predict(self, inputs: Reals) -> Reals:
        """The outputs for these inputs, with no training."""
        with torch.no_grad():
            sums, head = self._sums(inputs), self._functions.head
            if head != Head.LINEAR:
                sums = sums.softmax(dim=1) if head == Head.SOFTMAX else sums.sigmoid()
            return sums.numpy()

    def step(
        self, inputs: Reals, targets: ArrayLike, learning_rate: float, momentum: float = 0.0
    ) -> float:
        """Gives the loss before the step, averaged over the batch."""
        loss = self._loss(self._sums(inputs), torch.as_tensor(targets).double()) / len(inputs)
        gradients = torch.autograd.grad(loss, self._layers)
        self.velocities = [
            momentum * velocity + learning_rate * gradient.numpy()
            for velocity, gradient in zip(self.velocities, gradients, strict=True)
        ]
        with torch.no_grad():
            for layer, velocity in zip(self._layers, self.velocities, strict=True):
                layer -= torch.as_tensor(velocity)
        return loss.item()

    def _loss(self, sums: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        match self._functions.head:
            case Head.SOFTMAX:
                return functional.cross_entropy(sums, targets, reduction="sum")
            case Head.SIGMOID:
                return functional.binary_cross_entropy_with_logits(sums, targets, reduction="sum")
            case Head.LINEAR:
                return functional.huber_loss(sums, targets, reduction="sum")
        return (sums.sigmoid() - targets).square().sum() / 2

    def _sums(self, inputs: Reals) -> torch.Tensor:
        values = torch.as_tensor(inputs)
        for layer in self._layers:
            sums = functional.linear(values, layer[:, :-1], layer[:, -1])
            values = sums.clamp(0, RELU_CEILING) if self._functions.relu else sums.tanh()
        return sums
