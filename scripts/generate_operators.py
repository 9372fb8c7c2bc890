"""Writes docs/reference/operators.md: imports a model of each operator, and asks each engine."""

import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from itertools import product
from pathlib import Path
from typing import Any

import torch
from torch import nn

from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.models import Model, quantize, read_model
from goldgate.models.ops.lstm import has_lstm
from goldgate.models.ops.registry import ONNX_IMPORTS, TFLITE_IMPORTS
from goldgate.models.source_model import Samples
from goldgate.runs.target import Target
from scripts.benchmarks import table

PAGE = Path(__file__).parents[1] / "docs/reference/operators.md"
FORMATS = ("int8", "int16", "q7.8", "q23.8")
IMAGE, SEQUENCE = (4, 6, 6), (36, 3)

TEXT = """\
# Operators

`python -m scripts.generate_operators` writes this page, and a test compares it with the code.

## Engines

Each cell lists the formats in which the engine's RTL runs every form that the row names.
`all` means {formats}.
In the formats after `host`, the operator may only end a model, and the host computes it.
In those after `some`, the engine accepts it in some forms or places, and refuses it in others.

Each form is tried in a small PyTorch model twice: after a layer that it could be folded into, and
after one that it cannot. Those are a convolution and a pool, or a linear layer and an LSTM.
Sizes have their own [limits](models.md#limits). The `mlp` engine trains, and runs no model files.

{engines}

## ONNX

{onnx}

Any other operator may stand in a part of the graph that depends only on constants and shapes.

## TFLite

{tflite}

[Models](models.md#operators) says how each is computed, and which forms are refused.
"""


class Apply(nn.Module):
    """A function of some modules and the input."""

    def __init__(self, function: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x: torch.Tensor) -> Any:
        return self.function(*self.parts, x)


Form = nn.Module | Callable[[torch.Tensor], Any]


def _with_two_channels_squashed(x: torch.Tensor) -> torch.Tensor:
    y = x.clone()
    y[:, 2:] = x[:, 2:].sigmoid()
    return y


def _operators() -> dict[str, list[Form]]:
    """Each row's forms, which take an image."""
    gains, offsets = torch.rand(4, 1, 1) + 0.5, torch.rand(IMAGE) + 0.5

    def conv(size: int, **options: Any) -> nn.Module:
        return nn.Conv2d(4, 4, size, **options)

    def with_branch(join: Callable[..., Any]) -> nn.Module:
        return Apply(lambda side, x: join(x, side(x)), conv(1))

    return {
        "Convolution, strided and padded": [conv(3, stride=2, padding=1)],
        "Convolution, dilated": [conv(3, dilation=2)],
        "Convolution, grouped": [conv(3, groups=2)],
        "Depthwise, with a multiplier": [nn.Conv2d(4, 8, 3, groups=4)],
        "Transposed convolution": [
            nn.ConvTranspose2d(4, 3, 2, 2),
            nn.ConvTranspose2d(4, 4, 3, 2, 1, groups=2),
        ],
        "Linear, MatMul with Add": [
            nn.Sequential(nn.Flatten(), nn.Linear(144, 3)),
            lambda x: x.flatten(1) @ offsets.reshape(144, 1) + 1,
        ],
        "Batch norm": [nn.BatchNorm2d(4)],
        "ReLU": [nn.ReLU()],
        "ReLU6, clip": [nn.ReLU6(), nn.Hardtanh(0.1, 0.3)],
        "Sigmoid": [nn.Sigmoid()],
        "Tanh": [nn.Tanh()],
        "Leaky ReLU": [nn.LeakyReLU()],
        "Hard-swish": [nn.Hardswish()],
        "SiLU": [nn.SiLU()],
        "GELU and other functions of one value": [nn.GELU(), nn.ELU(), nn.Softplus(), torch.exp],
        "Max pool": [nn.MaxPool2d(3, 2, 1, ceil_mode=True)],
        "Average pool": [nn.AvgPool2d(2)],
        "Average pool, padding counted": [nn.AvgPool2d(3, 1, 1)],
        "Average pool, padding not counted": [nn.AvgPool2d(3, 1, 1, count_include_pad=False)],
        "Global average pool": [nn.AdaptiveAvgPool2d(1)],
        "Global max pool": [nn.AdaptiveMaxPool2d(1)],
        "Adaptive pool of any size": [nn.AdaptiveAvgPool2d((4, 5)), nn.AdaptiveMaxPool2d((4, 5))],
        "Sum over any axes": [lambda x: x.sum((2, 3)), lambda x: x.sum(1)],
        "Add, subtract: two tensors": [with_branch(torch.add), with_branch(torch.sub)],
        "Multiply: two tensors": [with_branch(torch.mul)],
        "Maximum, minimum: two tensors": [with_branch(torch.maximum), with_branch(torch.minimum)],
        "Comparison, where": [with_branch(lambda x, y: torch.where(x > y, x, -y))],
        "Add, multiply: a constant for each channel": [lambda x: x + gains, lambda x: x * gains],
        "Add, multiply: any constant": [lambda x: x + offsets, lambda x: x * offsets],
        "Concat": [lambda x: torch.cat([x, x], 1), lambda x: torch.cat([x, x], 2)],
        "Slice": [lambda x: x[:, 1:], lambda x: x[:, :, ::2]],
        "Assignment to a slice": [_with_two_channels_squashed],
        "Pad before a convolution": [nn.Sequential(nn.ZeroPad2d((0, 1, 2, 0)), conv(3))],
        "Pad on its own": [nn.ZeroPad2d(1), nn.ConstantPad2d(1, 0.5)],
        "Pad by reflection or replication": [nn.ReflectionPad2d(1), nn.ReplicationPad2d(1)],
        "Nearest upsampling": [nn.Upsample(scale_factor=2)],
        "Bilinear and bicubic resizing": [
            nn.Upsample((9, 13), mode="bilinear"),
            nn.Upsample(scale_factor=2, mode="bicubic"),
        ],
        "Flatten, reshape, transpose": [
            lambda x: x.transpose(1, 3).flatten(1),
            lambda x: x.reshape(-1, 8, 18),
        ],
        "Layer, RMS and L2 normalization": [nn.LayerNorm(6), nn.functional.normalize],
        "Group and instance normalization": [nn.GroupNorm(2, 4), nn.InstanceNorm2d(4)],
        "Softmax that layers follow": [nn.Sequential(nn.Softmax(2), conv(1))],
        "Softmax": [lambda x: x.softmax(1)],
        "Log-softmax": [lambda x: x.log_softmax(1)],
        "Argmax": [lambda x: x.argmax(1)],
        "Several outputs": [lambda x: (x, x.relu())],
    }


class Support(IntEnum):
    """Where an engine runs a model's last layer, from the worst to the best."""

    REFUSED = 0
    SOME = 1  # of a row's models are accepted, and others refused
    HOST = 2
    RTL = 3


_LABELS = {Support.RTL: "", Support.HOST: "host: ", Support.SOME: "some: "}


def _places(module: nn.Module, shape: tuple[int, ...]) -> dict[tuple[str, str], Support]:
    """By the names of each engine and format that accept the model.

    An LSTM before another layer is there for the LSTM engine, so it is not tried as a loop.
    """
    places: dict[tuple[str, str], Support] = {}
    with suppress(InputError):
        source = read_model(module, [shape])
        samples = source.random_samples(2)
        forms = [replace(x, other_form=None) for x in (source, source.other_form) if x]
        if isinstance(module, nn.Sequential) and source.other_form:
            forms = [form for form in forms if has_lstm(form.float_graph)]
        for form, format in product(forms, FORMATS):
            with suppress(InputError):
                model = quantize(form, samples, format)
                places |= {(engine, format): place for engine, place in _accepting(model, samples)}
    return places


def _accepting(model: Model, samples: Samples) -> Iterator[tuple[str, Support]]:
    for engine in registry.engines():
        with suppress(InputError):
            target = Target.choose(model.graph, model.encode(samples), engine.name, real_inputs=())
            on_host = any(row["where"] == "host" for row in target.layer_rows({}))
            yield engine.name, Support.HOST if on_host else Support.RTL


def _cells(settings: dict[tuple[int, ...], list[nn.Module]]) -> Iterator[str]:
    """A row. Of the models for one input shape the worst counts, and of the shapes the best."""
    found = [[_places(module, shape) for module in modules] for shape, modules in settings.items()]
    for engine in registry.engines():
        formats = defaultdict(list)
        for format in FORMATS:
            tried = [
                [x.get((engine.name, format), Support.REFUSED) for x in each] for each in found
            ]
            place = max(map(min, tried))
            formats[place or (Support.SOME if any(map(any, tried)) else place)].append(format)
        parts = [
            label + ("all" if len(formats[place]) == len(FORMATS) else ", ".join(formats[place]))
            for place, label in _LABELS.items()
            if formats[place]
        ]
        yield "; ".join(parts) or "no"


def _listed(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)), 100)


def page() -> str:
    """The text of docs/reference/operators.md."""
    torch.manual_seed(0)
    engines = [engine.name for engine in registry.engines()]
    lstm = Apply(lambda lstm, x: lstm(x)[0], nn.LSTM(SEQUENCE[1], 4, batch_first=True))
    as_image = Apply(lambda x: x.transpose(1, 2).unflatten(2, IMAGE[1:]))
    settings: dict[tuple[int, ...], list[list[nn.Module]]] = {
        IMAGE: [[nn.Conv2d(4, 4, 1)], [nn.Conv2d(4, 4, 1), nn.MaxPool2d(3, 1, 1)]],
        SEQUENCE: [[lstm, nn.Linear(4, 4), as_image], [lstm, as_image]],
    }
    first = {
        "LSTM": lstm,
        "GRU": nn.GRU(SEQUENCE[1], 4, batch_first=True),
        "Plain RNN": nn.RNN(SEQUENCE[1], 4, batch_first=True),
        "Product of two tensors, attention": Apply(lambda x: (x @ x.mT).softmax(2) @ x),
        "Convolution, 1-D": nn.Conv1d(SEQUENCE[0], 4, 2),
    }
    rows = [[name, *_cells({SEQUENCE: [module]})] for name, module in first.items()]
    rows.append(["Embedding", *_cells({SEQUENCE[:1]: [nn.Embedding(9, 4)]})])
    for name, forms in _operators().items():
        modules = [form if isinstance(form, nn.Module) else Apply(form) for form in forms]
        models: dict[tuple[int, ...], list[nn.Module]] = {
            shape: [nn.Sequential(*before, module) for before in starts for module in modules]
            for shape, starts in settings.items()
        }
        rows.append([name, *_cells(models)])
    return TEXT.format(
        formats=", ".join(f"`{name}`" for name in FORMATS),
        engines=table(["Operator", *(f"`{name}`" for name in engines)], rows),
        onnx=_listed(name for name in ONNX_IMPORTS if not name.startswith("goldgate.")),
        tflite=_listed(filter(str.isupper, TFLITE_IMPORTS)),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    PAGE.write_text(page())
