"""Four of timm's pretrained ImageNet classifiers, and crops of photographs to give them."""

from collections import OrderedDict
from functools import reduce

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from matplotlib.cbook import get_sample_data
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file
from sklearn.datasets import load_sample_images
from torch import Tensor, nn

Kind = type[nn.Module]

SIDE = 224
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def _chain(**parts: nn.Module) -> nn.Sequential:
    """The names are those of timm's weights."""
    return nn.Sequential(OrderedDict(parts))


def _conv(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1
) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


def _pooled() -> nn.Module:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = _conv(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = _conv(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([_conv(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)])

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return torch.relu(y + self.downsample(x))


def _resnet18() -> nn.Module:
    stages = {
        f"layer{number}": nn.Sequential(
            BasicBlock(max(width // 2, 64), width), BasicBlock(width, width)
        )
        for number, width in enumerate((64, 128, 256, 512), 1)
    }
    stem = {"conv1": _conv(3, 64, 7, 2), "bn1": nn.BatchNorm2d(64), "act1": nn.ReLU()}
    return _chain(
        **stem, maxpool=nn.MaxPool2d(3, 2, 1), **stages, pool=_pooled(), fc=nn.Linear(512, 1000)
    )


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        wide = 6 * inputs
        self.conv_pw, self.bn1 = _conv(inputs, wide), nn.BatchNorm2d(wide)
        self.conv_dw, self.bn2 = _conv(wide, wide, 3, stride, wide), nn.BatchNorm2d(wide)
        self.conv_pwl, self.bn3 = _conv(wide, outputs), nn.BatchNorm2d(outputs)
        self.skips = inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y = nn.functional.relu6(self.bn1(self.conv_pw(x)))
        y = self.bn3(self.conv_pwl(nn.functional.relu6(self.bn2(self.conv_dw(y)))))
        return torch.add(x, y) if self.skips else y


def _mobilenet_v2() -> nn.Module:
    first = _chain(
        conv_dw=_conv(32, 32, 3, groups=32),
        bn1=nn.BatchNorm2d(32),
        act1=nn.ReLU6(),
        conv_pw=_conv(32, 16),
        bn2=nn.BatchNorm2d(16),
    )
    blocks, inputs = nn.Sequential(nn.Sequential(first)), 16
    stages = (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for width, count, stride in stages:
        rest = (InvertedResidual(width, width, 1) for _ in range(count - 1))
        blocks.append(nn.Sequential(InvertedResidual(inputs, width, stride), *rest))
        inputs = width
    stem = {"conv_stem": _conv(3, 32, 3, 2), "bn1": nn.BatchNorm2d(32), "act1": nn.ReLU6()}
    head = {"conv_head": _conv(320, 1280), "bn2": nn.BatchNorm2d(1280), "act2": nn.ReLU6()}
    return _chain(**stem, blocks=blocks, **head, pool=_pooled(), classifier=nn.Linear(1280, 1000))


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int, squeezed: int, activation: Kind, gate: Kind) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, channels, 1)
        self.activation, self.gate = activation(), gate()

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self.activation(self.conv_reduce(x.mean((2, 3), keepdim=True)))
        return torch.mul(x, self.gate(self.conv_expand(squeezed)))


class GatedBlock(nn.Sequential):
    """An inverted residual with any kernel and activation, and an optional `gate`."""

    def __init__(
        self,
        inputs: int,
        wide: int,
        outputs: int,
        kernel: int,
        stride: int,
        activation: Kind,
        gate: nn.Module,
    ) -> None:
        parts: dict[str, nn.Module] = {"conv_dw": _conv(wide, wide, kernel, stride, wide)}
        if wide == inputs:
            parts |= {"bn1": nn.BatchNorm2d(wide), "act1": activation(), "se": gate}
            parts |= {"conv_pw": _conv(wide, outputs), "bn2": nn.BatchNorm2d(outputs)}
        else:
            first = {"conv_pw": _conv(inputs, wide), "bn1": nn.BatchNorm2d(wide)}
            parts = first | {"act1": activation()} | parts
            parts |= {"bn2": nn.BatchNorm2d(wide), "act2": activation(), "se": gate}
            parts |= {"conv_pwl": _conv(wide, outputs), "bn3": nn.BatchNorm2d(outputs)}
        super().__init__(OrderedDict(parts))
        self.skips = inputs == outputs and stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y = reduce(lambda values, part: part(values), self, x)
        return x + y if self.skips else y


def _mobilenet_v3_small() -> nn.Module:
    stages = [  # each block's expanded, output and squeezed channels, its kernel and its stride
        [(16, 16, 8, 3, 2)],
        [(72, 24, 0, 3, 2), (88, 24, 0, 3, 1)],
        [(96, 40, 24, 5, 2), (240, 40, 64, 5, 1), (240, 40, 64, 5, 1)],
        [(120, 48, 32, 5, 1), (144, 48, 40, 5, 1)],
        [(288, 96, 72, 5, 2), (576, 96, 144, 5, 1), (576, 96, 144, 5, 1)],
    ]
    blocks, inputs = nn.Sequential(), 16
    for number, stage in enumerate(stages):
        blocks.append(row := nn.Sequential())
        activation = nn.ReLU if number < 2 else nn.Hardswish
        for wide, outputs, squeezed, kernel, stride in stage:
            gate: nn.Module = nn.Identity()
            if squeezed:
                gate = SqueezeExcite(wide, squeezed, nn.ReLU, nn.Hardsigmoid)
            row.append(GatedBlock(inputs, wide, outputs, kernel, stride, activation, gate))
            inputs = outputs
    last = _chain(conv=_conv(96, 576), bn1=nn.BatchNorm2d(576), act1=nn.Hardswish())
    blocks.append(nn.Sequential(last))
    stem = {"conv_stem": _conv(3, 16, 3, 2), "bn1": nn.BatchNorm2d(16), "act1": nn.Hardswish()}
    head = {"conv_head": nn.Conv2d(576, 1024, 1), "act2": nn.Hardswish(), "flat": nn.Flatten()}
    pool = nn.AdaptiveAvgPool2d(1)
    return _chain(**stem, blocks=blocks, pool=pool, **head, classifier=nn.Linear(1024, 1000))


def _efficientnet_b0() -> nn.Module:
    widths, counts = (16, 24, 40, 80, 112, 192, 320), (1, 2, 2, 3, 3, 4, 1)
    kernels, strides = (3, 3, 5, 3, 5, 5, 3), (1, 2, 2, 2, 1, 2, 1)
    blocks, inputs = nn.Sequential(), 32
    for outputs, count, kernel, stride in zip(widths, counts, kernels, strides, strict=True):
        expansion = 6 if len(blocks) else 1
        blocks.append(row := nn.Sequential())
        for step in [stride] + [1] * (count - 1):
            wide = expansion * inputs
            gate = SqueezeExcite(wide, inputs // 4, nn.SiLU, nn.Sigmoid)
            row.append(GatedBlock(inputs, wide, outputs, kernel, step, nn.SiLU, gate))
            inputs = outputs
    stem = {"conv_stem": _conv(3, 32, 3, 2), "bn1": nn.BatchNorm2d(32), "act1": nn.SiLU()}
    head = {"conv_head": _conv(320, 1280), "bn2": nn.BatchNorm2d(1280), "act2": nn.SiLU()}
    return _chain(**stem, blocks=blocks, **head, pool=_pooled(), classifier=nn.Linear(1280, 1000))


NETWORKS = {"timm/resnet18.a1_in1k": _resnet18, "timm/mobilenetv2_100.ra_in1k": _mobilenet_v2}
HARD_FOR_INT8 = {
    "timm/mobilenetv3_small_100.lamb_in1k": _mobilenet_v3_small,
    "timm/efficientnet_b0.ra_in1k": _efficientnet_b0,
}


def pretrained(name: str) -> nn.Module:
    """The weights come from the Hugging Face hub."""
    network = (NETWORKS | HARD_FOR_INT8)[name]()
    network.load_state_dict(load_file(hf_hub_download(name, "model.safetensors")))
    return network.eval()


def crops(count: int, seed: int) -> NDArray[np.float32]:
    """Normalized squares of three photographs that scikit-learn and matplotlib ship."""
    photographs = [Image.fromarray(pixels) for pixels in load_sample_images().images]
    photographs.append(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)))
    rng, squares = np.random.default_rng(seed), []
    for number in range(count):
        photograph = photographs[number % len(photographs)]
        side = rng.uniform(0.4, 1) * min(photograph.size)
        left, top = (rng.uniform(0, size - side) for size in photograph.size)
        square = photograph.resize((SIDE, SIDE), box=(left, top, left + side, top + side))
        squares.append(np.asarray(square)[:, :: rng.choice([1, -1])])
    normalized: NDArray[np.float32] = (np.array(squares, np.float32) / 255 - MEAN) / STD
    return normalized.transpose(0, 3, 1, 2).copy()
