"""Float models of the other operators, each small and about ten times as large; and ResNet-18."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from scripts.benchmarks._imagenet import NETWORKS, SIDE
from tb.sequence_networks import encoder, last_step

SAMPLES = 8


def _upsampler() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 12, 3, 2, 1),
        nn.GroupNorm(3, 12),
        nn.GELU(),
        nn.Conv2d(12, 20, 3, 2, 1),
        nn.ReLU(),
        nn.ConvTranspose2d(20, 12, 4, 2, 1),
        nn.ReLU(),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.Conv2d(12, 3, 1),
    )


# By name: the network, and the shape of a sample.
FLOAT_MODELS: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "upsampler_small": (_upsampler, (3, 40, 40)),
    "upsampler_large": (_upsampler, (3, 128, 128)),
    "gru_small": (lambda: last_step(nn.GRU(7, 40, batch_first=True), 5), (30, 7)),
    "gru_large": (lambda: last_step(nn.GRU(7, 40, batch_first=True), 5), (300, 7)),
    "encoder_small": (lambda: encoder(9, 48, 3, 96, 1), (20, 9)),
    "encoder_large": (lambda: encoder(9, 48, 3, 96, 3), (60, 9)),
}


def write_float_models(folder: Path) -> None:
    """NAME.onnx with seeded weights, and its samples in NAME.npy."""
    torch.manual_seed(7)
    models = FLOAT_MODELS | {"resnet18": (NETWORKS["timm/resnet18.a1_in1k"], (3, SIDE, SIDE))}
    for name, (network, shape) in models.items():
        samples = torch.randn(SAMPLES, *shape)
        np.save(folder / f"{name}.npy", samples.numpy())
        file = folder / f"{name}.onnx"
        torch.onnx.export(
            network().eval(), (samples[:1],), file, external_data=False, verbose=False
        )
