import pytest
import torch

from tb.bench import SEED


@pytest.fixture(autouse=True)
def seeded_weights():
    torch.manual_seed(SEED)
