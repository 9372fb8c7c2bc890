"""Seeded random PyTorch networks with branches, over every operator that goldgate imports."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

ACTIVATIONS = [
    nn.ReLU,
    nn.ReLU,
    nn.ReLU6,
    lambda: nn.Hardtanh(-0.5, 1.5),
    nn.Sigmoid,
    nn.Tanh,
    lambda: nn.LeakyReLU(0.2),
    nn.Hardswish,
    nn.Hardsigmoid,
    nn.SiLU,
    nn.GELU,
    nn.ELU,
]


class RandomNetwork(nn.Module):
    """A list of steps, each a function of earlier values. `shapes` are those of its inputs."""

    def __init__(self, seed, steps=7):
        super().__init__()
        torch.manual_seed(seed)
        self.rng = np.random.default_rng(seed)
        self.parts = nn.ModuleList()
        self.steps, self.kinds = [], []
        sizes = [self.between(3, 14) for _ in range(self.pick([1, 2, 2, 2]))]
        shape = (self.pick([1, 2, 3, 4, 6, 17]), *sizes)
        channels_last = self.chance(0.15)
        self.shapes = [(*shape[1:], shape[0]) if channels_last else shape] * (1 + self.chance(0.15))
        self.values = [torch.randn(16, *shape) for shape in self.shapes]
        with torch.no_grad():
            x = 0 if len(self.shapes) == 1 else self.add(torch.sub, 0, 1)
            if channels_last:
                x = self.add(lambda x: x.permute(0, x.ndim - 1, *range(1, x.ndim - 1)), x)
            trunk = []
            for _ in range(steps):
                x = self.step(x)
                trunk.append(x)
            self.outputs = [self.head(x), *[self.pick(trunk[:-1])] * self.chance(0.2)]

    def forward(self, *inputs):
        values = list(inputs)
        for function, sources in self.steps:
            values.append(function(*(values[source] for source in sources)))
        return tuple(values[output] for output in self.outputs)

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def shape(self, x):
        return tuple(self.values[x].shape[1:])

    def add(self, function, *sources):
        if isinstance(function, nn.Module):
            self.parts.append(function.eval())
        self.values.append(function(*(self.values[source] for source in sources)))
        self.steps.append((function, sources))
        return len(self.values) - 1

    def layer(self, name, x, *arguments, **options):
        """The 1-D or 2-D form of a module, whichever suits `x`."""
        module = getattr(nn, f"{name}{max(len(self.shape(x)) - 1, 1)}d")(*arguments, **options)
        return self.weighted(module, x)

    def weighted(self, module, x):
        if getattr(module, "weight", None) is not None and module.weight.ndim > 1:
            module.weight *= 2
        return self.add(module, x)

    def step(self, x):
        growing = GROWING if np.prod(self.shape(x)) > 2000 else ()
        self.kinds.append(self.pick([kind for kind in KINDS if kind not in growing]))
        return getattr(self, self.kinds[-1])(x)

    def conv(self, x):
        channels, *sizes = self.shape(x)
        groups = self.pick([1, 1, channels, *(g for g in (2, 3) if channels % g == 0)])
        filters = groups * self.between(1, 20 if groups == 1 else max(12 // groups, 2))
        kernel, dilation = ([self.pick(c) for _ in sizes] for c in ([1, 2, 3, 3, 5], [1, 1, 1, 2]))
        spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
        padding = [
            max(self.between(0, span // 2), -((size - span) // 2))
            for size, span in zip(sizes, spans, strict=True)
        ]
        stride = [self.pick([1, 1, 2, 3]) for _ in sizes]
        if self.chance(0.25):
            stride, padding = 1, "same"  # uneven, for an even kernel
        x = self.layer(
            "Conv",
            x,
            channels,
            filters,
            kernel,
            stride,
            padding,
            dilation,
            groups,
            self.chance(0.7),
        )
        x = self.batch_norm(x) if self.chance(0.4) else x
        return self.activation(x) if self.chance() else x

    def batch_norm(self, x):
        values = self.values[x].transpose(0, 1).flatten(1)
        module = (nn.BatchNorm2d if len(self.shape(x)) == 3 else nn.BatchNorm1d)(
            len(values), affine=self.chance(0.7)
        )
        module.running_mean += values.mean(1) + 0.2 * torch.randn(len(values))
        module.running_var *= values.var(1) * self.rng.uniform(0.5, 2) + 0.05
        if module.affine:
            module.weight.uniform_(-0.5, 1.5)
            module.bias.normal_(0, 0.5)
        return self.add(module, x)

    def activation(self, x):
        return self.add(self.pick(ACTIVATIONS)(), x)

    def pool(self, x):
        kernel = [min(self.between(1, 4), size) for size in self.shape(x)[1:]]
        stride = [self.between(1, 3) for _ in kernel]
        padding = [self.between(0, size // 2) for size in kernel]
        options = {"ceil_mode": self.chance()}
        if self.chance():
            options["count_include_pad"] = self.chance()
            return self.layer("AvgPool", x, kernel, stride, padding, **options)
        dilation = 1 + (min(self.shape(x)[1:]) > 7 and self.chance(0.3))
        return self.layer("MaxPool", x, kernel, stride, padding, dilation, **options)

    def constant(self, x):
        shape = [size if self.chance() else 1 for size in self.shape(x)]
        values = self.pick([torch.randn(shape), float(self.rng.uniform(0.3, 2))])
        functions = [lambda x: x + values, lambda x: x - values, lambda x: values - x]
        return self.add(self.pick([*functions, lambda x: x * values, lambda x: x / 1.7]), x)

    def branch(self, x):
        channels = self.shape(x)[0]
        side = self.activation(self.layer("Conv", x, channels, channels, 3, padding=1))
        joined = self.add(self.pick([torch.add, torch.add, torch.sub, torch.mul]), x, side)
        return self.activation(joined) if self.chance() else joined

    def extremum(self, x):
        channels, *sizes = self.shape(x)
        function = self.pick([torch.maximum, torch.minimum])
        if self.chance(0.2):
            limits = torch.randn([size if self.chance() else 1 for size in (channels, *sizes)])
            return self.add(lambda x: function(x, limits), x)
        side = self.layer("Conv", x, channels, self.pick([channels, channels, 1]), 3, padding=1)
        joined = self.add(function, *self.pick([(x, side), (side, x)]))
        return self.activation(joined) if self.chance(0.3) else joined

    def excite(self, x):
        channels, *sizes = self.shape(x)
        gate = self.layer("AdaptiveAvgPool", x, 1)
        if self.chance():
            gate = self.layer("Conv", gate, channels, channels, 1)
        else:
            gate = self.weighted(nn.Linear(channels, channels), self.add(nn.Flatten(), gate))
            gate = self.add(lambda x: x.view(x.size(0), -1, *[1] * len(sizes)), gate)
        return self.add(torch.mul, x, self.add(self.pick([nn.Sigmoid, nn.Hardsigmoid])(), gate))

    def concat(self, x):
        channels, *sizes = self.shape(x)
        axis = self.pick([1, 1, self.between(2, 1 + len(sizes))])
        side = self.layer("Conv", x, channels, self.between(1, 18) if axis == 1 else channels, 1)
        parts = self.pick([(x, side), (side, x), (side, self.activation(x), x)])
        return self.add(lambda *parts: torch.cat(parts, axis), *parts)

    def slice(self, x):
        if self.shape(x)[0] % 2 == 0 and self.chance(0.3):
            return self.add(lambda x: torch.sub(*x.chunk(2, 1)), x)
        parts = tuple(
            slice(
                self.between(0, size // 3),
                self.pick([None, -1][: 1 + (size > 3)]),
                self.pick([1, 1, 2]),
            )
            for size in self.shape(x)
        )
        return self.add(lambda x: x[(slice(None), *parts)], x)

    def pad(self, x):
        sizes = self.shape(x)[1:]
        mode = self.pick(["constant"] * 4 + ["replicate"] + ["reflect"] * (min(sizes) > 2))
        axes = len(sizes) + (mode == "constant" and self.chance(0.2))
        pads = [self.between(0, 2) for _ in range(2 * axes)]
        value = self.pick([0.0, 0.0, 0.7]) if mode == "constant" else None
        return self.add(lambda x: functional.pad(x, pads, mode, value), x)

    def upsample(self, x):
        if self.chance(0.7):
            return self.add(nn.Upsample(scale_factor=self.between(2, 3)), x)
        return self.add(
            nn.Upsample([size + 2 ** self.between(0, 2) for size in self.shape(x)[1:]]), x
        )

    def transposed_conv(self, x):
        channels, *sizes = self.shape(x)
        groups = self.pick([1, 1, channels])
        kernel, stride = ([self.pick(c) for _ in sizes] for c in ([1, 2, 3, 4], [1, 2, 2, 3]))
        padding = [self.between(0, (size - 1) // 2) for size in kernel]
        extra = [self.between(0, step - 1) for step in stride]
        filters = groups * self.between(1, 12 if groups == 1 else 2)
        x = self.layer(
            "ConvTranspose", x, channels, filters, kernel, stride, padding, extra, groups
        )
        x = self.batch_norm(x) if self.chance(0.3) else x
        return self.activation(x) if self.chance() else x

    def resize(self, x):
        sizes = self.shape(x)[1:]
        new = [self.pick([2 * size, self.between(2, 2 * size + 1)]) for size in sizes]
        mode = "bilinear" if len(sizes) == 2 else "linear"
        return self.add(nn.Upsample(new, mode=mode, align_corners=self.chance()), x)

    def adaptive_pool(self, x):
        sizes = [self.between(1, size + 1) for size in self.shape(x)[1:]]
        return self.layer(self.pick(["AdaptiveAvgPool", "AdaptiveMaxPool"]), x, sizes)

    def where(self, x):
        """Both choices are equal where the mask changes, so no rounding can show in float."""
        channels, limit = self.shape(x)[0], float(self.rng.uniform(-0.5, 0.5))
        relation = self.pick([torch.gt, torch.ge, torch.lt, torch.le])
        if self.chance():
            return self.add(lambda x: torch.where(relation(x, limit), x, limit), x)
        side = self.layer("Conv", x, channels, self.pick([channels, 1]), 1)
        return self.add(lambda x, y: torch.where(relation(x, y), x, (x + y) / 2), x, side)

    def summed(self, x):
        axis = self.between(1, len(self.shape(x)))
        share = 0.5 / self.shape(x)[axis - 1]
        return self.add(lambda x: x - share * x.sum(axis, keepdim=True), x)

    def assignment(self, x):
        part = [
            slice(self.between(0, size // 2), None, self.pick([1, 1, 2])) for size in self.shape(x)
        ]
        index, function = (slice(None), *part), self.pick([torch.tanh, torch.zeros_like])

        def assigned(x):
            y = x.clone()
            y[index] = function(x[index])
            return y

        return self.add(assigned, x)

    def reshape(self, x):
        channels, *sizes = self.shape(x)
        shapes = [(channels, -1), (channels, *sizes[::-1]), (sizes[0], channels, -1)]
        shape = self.pick(shapes)
        if channels % 2 == 0 and self.chance(0.4):  # a channel shuffle
            x = self.add(lambda x: x.reshape(x.size(0), 2, -1, *sizes).transpose(1, 2), x)
            shape = (channels, *sizes)
        return self.add(lambda x: x.reshape(x.size(0), *shape), x)

    def transpose(self, x):
        axes = (1 + self.rng.permutation(len(self.shape(x)))).tolist()
        return self.add(lambda x: x.permute(0, *axes), x)

    def matmul(self, x):
        depth, width = self.shape(x)[-1], self.between(2, 10)
        matrix, bias = torch.randn(depth, width) / depth**0.5, torch.randn(width)
        return self.add(lambda x: x @ matrix + bias, x)

    def head(self, x):
        if self.chance(0.2):
            return self.pick([x, self.add(lambda x: x.softmax(1), x)])
        if self.chance(0.25):
            x = self.layer(self.pick(["AdaptiveAvgPool", "AdaptiveMaxPool"]), x, 1)
        elif self.chance(0.2):
            x = self.add(lambda x: x.mean(-1), x)
        x = self.add(self.pick([nn.Flatten(), lambda x: x.reshape(x.size(0), -1)]), x)
        for last in [False] * self.between(0, 1) + [True]:
            x = self.batch_norm(x) if self.chance(0.2) else x
            x = self.weighted(nn.Linear(self.shape(x)[0], self.between(2, 20)), x)
            x = x if last else self.add(nn.Dropout(), self.activation(x))
        endings = [nn.Identity(), nn.Softmax(1), nn.LogSoftmax(1), lambda x: x.argmax(1)]
        return self.add(self.pick(endings), x)


KINDS = [
    *["conv"] * 4,
    *["pool"] * 2,
    "batch_norm",
    "activation",
    "constant",
    "branch",
    "extremum",
    "excite",
    "concat",
    "slice",
    "pad",
    "upsample",
    "reshape",
    "transpose",
    "matmul",
    "transposed_conv",
    "resize",
    "adaptive_pool",
    "where",
    "summed",
    "assignment",
]
GROWING = ("upsample", "concat", "pad", "transposed_conv", "resize")
