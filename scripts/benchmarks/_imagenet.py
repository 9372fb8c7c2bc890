"""Two of timm's pretrained ImageNet classifiers, and crops of photographs to give them."""

from collections import OrderedDict

import numpy as np
from huggingface_hub import hf_hub_download
from matplotlib.cbook import get_sample_data
from PIL import Image
from safetensors.torch import load_file
from sklearn.datasets import load_sample_images
from torch import nn

SIDE = 224
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def _chain(**parts):
    """The names are those of timm's weights."""
    return nn.Sequential(OrderedDict(parts))


def _conv(inputs, outputs, kernel=1, stride=1, groups=1):
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


def _pooled():
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())


class BasicBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = _conv(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = _conv(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([_conv(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)])

    def forward(self, x):
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


def _resnet18():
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
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        wide = 6 * inputs
        self.conv_pw, self.bn1 = _conv(inputs, wide), nn.BatchNorm2d(wide)
        self.conv_dw, self.bn2 = _conv(wide, wide, 3, stride, wide), nn.BatchNorm2d(wide)
        self.conv_pwl, self.bn3 = _conv(wide, outputs), nn.BatchNorm2d(outputs)
        self.skips = inputs == outputs

    def forward(self, x):
        y = nn.functional.relu6(self.bn1(self.conv_pw(x)))
        y = self.bn3(self.conv_pwl(nn.functional.relu6(self.bn2(self.conv_dw(y)))))
        return x + y if self.skips else y


def _mobilenet_v2():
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


NETWORKS = {"timm/resnet18.a1_in1k": _resnet18, "timm/mobilenetv2_100.ra_in1k": _mobilenet_v2}


def pretrained(name):
    """The weights come from the Hugging Face hub."""
    network = NETWORKS[name]()
    network.load_state_dict(load_file(hf_hub_download(name, "model.safetensors")))
    return network.eval()


def crops(count, seed):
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
    return ((np.float32(squares) / 255 - MEAN) / STD).transpose(0, 3, 1, 2).copy()
