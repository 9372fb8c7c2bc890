"""The PyTorch training loop of the examples and benchmarks: Adam, on a one-cycle schedule."""

from __future__ import annotations

from collections.abc import Callable
from math import ceil, isfinite

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from goldgate.errors import InputError


def fit(
    model: nn.Module,
    inputs: ArrayLike,
    targets: ArrayLike,
    *,
    loss: Callable[[Tensor, Tensor], Tensor],
    epochs: int,
    batch_size: int,
    learning_rate: float,
    seed: int = 0,
    augment: Callable[[Tensor, torch.Generator], Tensor] | None = None,
    on_epoch: Callable[[int, float], None] | None = None,
) -> list[float]:
    """Train `model` in place, leave it in evaluation mode, and return each epoch's mean loss.

    `learning_rate` is the schedule's peak. `seed` fixes the order of the samples and whatever
    `augment` draws; the initial weights are the caller's.
    """
    samples = torch.as_tensor(inputs, dtype=torch.float32)
    wanted = torch.as_tensor(targets)
    wanted = wanted.float() if wanted.is_floating_point() else wanted.long()
    generator = torch.Generator().manual_seed(seed)
    optimizer = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, learning_rate, total_steps=epochs * ceil(len(samples) / batch_size)
    )
    history: list[float] = []
    model.train()
    for epoch in range(1, epochs + 1):
        total = 0.0
        for rows in torch.split(torch.randperm(len(samples), generator=generator), batch_size):
            batch = augment(samples[rows], generator) if augment else samples[rows]
            error = loss(model(batch), wanted[rows])
            optimizer.zero_grad()
            torch.autograd.backward(error)
            optimizer.step()
            schedule.step()
            total += error.item() * len(rows)
        if not isfinite(total):
            raise InputError(f"training diverged in epoch {epoch}: lower the learning rate")
        history.append(total / len(samples))
        if on_epoch:
            on_epoch(epoch, history[-1])
    model.eval()
    return history


def predict(model: nn.Module, inputs: ArrayLike, batch_size: int = 1024) -> Tensor:
    """The model's outputs, computed a batch at a time."""
    samples = torch.as_tensor(inputs, dtype=torch.float32)
    with torch.no_grad():
        return torch.cat([model(batch) for batch in torch.split(samples, batch_size)])
