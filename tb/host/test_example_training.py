"""The training loop of the examples and benchmarks."""

import numpy as np
import pytest

from goldgate.errors import InputError

POINTS = np.random.default_rng(0).normal(size=(64, 2))
HEIGHTS = POINTS @ [[2.0], [-1.0]]


def trained(seed, heights=HEIGHTS):
    import torch

    from examples.fitting import fit, predict

    torch.manual_seed(0)
    model = torch.nn.Linear(2, 1)
    settings = {"epochs": 20, "batch_size": 10, "learning_rate": 0.3, "seed": seed}
    losses = fit(model, POINTS, heights, loss=torch.nn.functional.mse_loss, **settings)
    return losses, predict(model, POINTS, batch_size=50).numpy()


def test_fit_learns_a_plane_and_repeats_with_its_seed():
    losses, outputs = trained(seed=1)
    np.testing.assert_allclose(outputs, HEIGHTS, atol=0.05)
    assert trained(seed=1)[0] == losses != trained(seed=2)[0]


def test_divergence_is_an_error():
    with pytest.raises(InputError, match="diverged in epoch 1"):
        trained(seed=1, heights=HEIGHTS * 1e30)
