"""Small networks in the shape of well-known ones."""

import numpy as np
import torch
from torch import nn


def block(before, after, kernel=3, stride=1, activation=nn.SiLU):
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), activation())


def settled(module, samples):
    """In evaluation mode, with the statistics that these samples give its batch norms."""
    for part in module.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1.0
    with torch.no_grad():
        module.train()(torch.tensor(samples))
    return module.eval()


class UNet(nn.Module):
    def __init__(self, widths=(8, 16, 32), classes=2):
        super().__init__()

        def twice(before, after):
            return nn.Sequential(*(block(x, after, activation=nn.ReLU) for x in (before, after)))

        pairs = list(zip(widths[:0:-1], widths[-2::-1], strict=True))
        self.down = nn.ModuleList(map(twice, (3, *widths), widths))
        self.up = nn.ModuleList(nn.ConvTranspose2d(wide, narrow, 2, 2) for wide, narrow in pairs)
        self.joined = nn.ModuleList(twice(2 * narrow, narrow) for _, narrow in pairs)
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, x):
        skips = []
        for level in self.down:
            x = level(nn.functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for up, joined, skip in zip(self.up, self.joined, skips[-2::-1], strict=True):
            x = joined(torch.cat([skip, up(x)], 1))
        return self.head(x)


class ConvNextBlock(nn.Module):
    def __init__(self, width=24):
        super().__init__()
        self.stem = nn.Conv2d(3, width, 4, 4)
        self.depthwise = nn.Conv2d(width, width, 7, padding=3, groups=width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width, 1e-6),
            nn.Linear(width, 4 * width),
            nn.GELU(),
            nn.Linear(4 * width, width),
        )
        self.gain = nn.Parameter(torch.rand(width) + 0.5)

    def forward(self, x):
        x = self.stem(x)
        return x + (self.gain * self.mix(self.depthwise(x).permute(0, 2, 3, 1))).permute(0, 3, 1, 2)


class SplitBlock(nn.Module):
    """Half of the channels go through a residual pair, and all three parts are joined."""

    def __init__(self, before, after):
        super().__init__()
        half = after // 2
        self.first, self.last = block(before, after, 1), block(3 * half, after, 1)
        self.pair = nn.Sequential(block(half, half), block(half, half))

    def forward(self, x):
        kept, passed = self.first(x).chunk(2, 1)
        return self.last(torch.cat([kept, passed, passed + self.pair(passed)], 1))


class Detector(nn.Module):
    """As YOLOv8: one output, with each anchor's box in pixels and then its class scores."""

    BINS, STRIDES = 16, (8, 16)

    def __init__(self, size=64, classes=5):
        super().__init__()
        self.classes = classes
        steps = block(3, 8, stride=2), block(8, 16, stride=2), block(16, 16, stride=2)
        self.fine = nn.Sequential(*steps, SplitBlock(16, 16))
        self.coarse = nn.Sequential(block(16, 32, stride=2), SplitBlock(32, 32))
        self.pooled, self.neck = block(3 * 32, 32, 1), SplitBlock(48, 16)
        self.boxes, self.scores = (
            nn.ModuleList(nn.Sequential(block(x, 16), nn.Conv2d(16, made, 1)) for x in (16, 32))
            for made in (4 * self.BINS, classes)
        )
        self.expectation = nn.Conv2d(self.BINS, 1, 1, bias=False)
        self.expectation.weight.data = torch.arange(float(self.BINS)).view(1, -1, 1, 1)
        self.expectation.requires_grad_(False)
        grids = [torch.arange(size // stride) + 0.5 for stride in self.STRIDES]
        anchors = [torch.stack(torch.meshgrid(x, x, indexing="xy")).flatten(1) for x in grids]
        strides = [torch.full_like(x[:1], s) for x, s in zip(anchors, self.STRIDES, strict=True)]
        self.anchors, self.strides = torch.cat(anchors, 1), torch.cat(strides, 1)

    def forward(self, x):
        fine = self.fine(x)
        pools = [self.coarse(fine)]
        pools += [nn.functional.max_pool2d(pools[0], size, 1, size // 2) for size in (3, 5)]
        coarse = self.pooled(torch.cat(pools, 1))
        fine = self.neck(torch.cat([nn.functional.interpolate(coarse, scale_factor=2), fine], 1))
        levels = zip(self.boxes, self.scores, (fine, coarse), strict=True)
        joined = torch.cat([torch.cat([b(y), s(y)], 1).flatten(2) for b, s, y in levels], 2)
        bins, scores = joined.split((4 * self.BINS, self.classes), 1)
        shares = bins.view(len(x), 4, self.BINS, -1).transpose(2, 1).softmax(1)
        before, after = self.expectation(shares).view(len(x), 4, -1).chunk(2, 1)
        first, last = self.anchors - before, self.anchors + after
        boxes = torch.cat([(first + last) / 2, last - first], 1) * self.strides
        return torch.cat([boxes, scores.sigmoid()], 1)


def scenes(count, seed, size=64):
    """Pictures with one coloured box on noise, each box's centre and size, and its class."""
    rng = np.random.default_rng(seed)
    pictures = rng.random((count, 3, size, size), np.float32) / 2
    sizes = rng.integers(size // 6, size // 2, (count, 2))
    corners, classes = rng.integers(size - sizes), rng.integers(3, size=count)
    for picture, (x, y), (width, height), kind in zip(
        pictures, corners, sizes, classes, strict=True
    ):
        picture[kind, y : y + height, x : x + width] += 0.5
    return pictures, np.hstack([corners + sizes / 2, sizes]).astype(np.float32), classes


def trained_detector(seed, steps=100):
    """Each anchor inside a box learns that box and its class."""
    model = Detector(classes=3)
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for step in range(steps):
        pictures, boxes, classes = map(torch.tensor, scenes(8, [seed, step]))
        found, boxes = model(pictures), boxes[..., None]
        distances = (model.anchors * model.strides - boxes[:, :2]).abs()
        inside = (distances < boxes[:, 2:] / 2).all(1, keepdim=True)
        scores = inside * nn.functional.one_hot(classes, 3)[..., None].float()
        loss = nn.functional.binary_cross_entropy(found[:, 4:], scores)
        loss += (inside * (found[:, :4] - boxes).abs()).mean() / 10
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model
