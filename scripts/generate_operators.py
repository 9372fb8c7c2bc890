"""Writes docs/operators.md by importing a small model of each operator and asking each engine."""

import textwrap
import warnings
from contextlib import suppress
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.models import quantize, read_model
from goldgate.models.ops.registry import ONNX_IMPORTS, TFLITE_IMPORTS
from goldgate.runs.target import Target
from scripts.benchmarks import table

PAGE = Path(__file__).parents[1] / "docs" / "operators.md"
FORMATS = ("int8", "int16", "q7.8", "q23.8")
IMAGE, SEQUENCE = (4, 6, 6), (5, 3)

TEXT = """\
# Operators

`python -m scripts.generate_operators` writes this page, and a test holds it to the code.

## Engines

Each cell lists the formats in which the engine accepts a small PyTorch model: a convolution, or an
LSTM and a linear layer, and then the operator. `all` means {formats}.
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
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(*self.parts, x)


def _operators():
    gains, offsets = torch.rand(4, 1, 1), torch.rand(IMAGE)

    def conv(*arguments, **options):
        return nn.Conv2d(4, 4, *arguments, **options)

    def scores(last):
        return nn.Sequential(nn.Flatten(), Apply(last))

    return {
        "Convolution, strided and padded": conv(3, 2, 1),
        "Convolution, dilated": conv(3, dilation=2),
        "Convolution, grouped": conv(3, groups=2),
        "Depthwise, with a multiplier": nn.Conv2d(4, 8, 3, groups=4),
        "Linear, MatMul with Add": nn.Sequential(nn.Flatten(), nn.Linear(144, 3)),
        "Batch norm": nn.Sequential(nn.ReLU(), nn.BatchNorm2d(4)),
        "ReLU": nn.ReLU(),
        "ReLU6, clip": nn.ReLU6(),
        "Sigmoid": nn.Sigmoid(),
        "Tanh": nn.Tanh(),
        "Leaky ReLU": nn.LeakyReLU(),
        "Hard-swish": nn.Hardswish(),
        "SiLU": nn.SiLU(),
        "GELU and other functions of one value": nn.GELU(),
        "Max pool": nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        "Average pool": nn.AvgPool2d(2),
        "Average pool, padding counted": nn.AvgPool2d(3, 1, 1),
        "Average pool, padding not counted": nn.AvgPool2d(3, 1, 1, count_include_pad=False),
        "Global average pool": nn.AdaptiveAvgPool2d(1),
        "Global max pool": nn.AdaptiveMaxPool2d(1),
        "Add, subtract: two tensors": Apply(lambda side, x: x + side(x), conv(1)),
        "Multiply: two tensors": Apply(lambda x: x * x.mean((2, 3), keepdim=True)),
        "Add, multiply: a constant for each channel": Apply(lambda x: x * gains + 1),
        "Add, multiply: any constant": Apply(lambda x: x + offsets),
        "Concat": Apply(lambda x: torch.cat([x, x], 1)),
        "Slice": Apply(lambda x: x[:, 1:, ::2]),
        "Pad before a convolution": nn.Sequential(nn.ZeroPad2d((0, 1, 2, 0)), conv(3)),
        "Pad, by reflection or on its own": nn.ReflectionPad2d(1),
        "Nearest upsampling": Apply(lambda x: functional.interpolate(x, scale_factor=2)),
        "Flatten, reshape, transpose": Apply(lambda x: x.transpose(1, 3).flatten(1)),
        "Softmax, on the host": scores(lambda x: x.softmax(1)),
        "Log-softmax, on the host": scores(lambda x: x.log_softmax(1)),
        "Argmax, on the host": scores(lambda x: x.argmax(1)),
        "Several outputs": Apply(lambda x: (x, x.relu())),
    }


def _accepts(engine, source, format):
    try:
        samples = source.random_samples(2)
        model = quantize(source, samples, format)
        Target.choose(model.graph, model.encode(samples), engine, real_inputs=())
    except InputError:
        return False
    return True


def _row(engines, *models):
    """Each model is a module and the shape of its input."""
    sources = []
    for module, shape in models:
        with suppress(InputError):
            sources.append(read_model(module, [shape]))
    for engine in engines:
        formats = [f for f in FORMATS if any(_accepts(engine, source, f) for source in sources)]
        yield "all" if len(formats) == len(FORMATS) else ", ".join(formats) or "no"


def _listed(names):
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)), 100)


def page():
    torch.manual_seed(0)
    engines = [engine.name for engine in registry.engines()]
    lstm = Apply(lambda lstm, x: lstm(x)[0][:, -1], nn.LSTM(SEQUENCE[1], 4, batch_first=True))
    recurrent = lstm, nn.Linear(4, 144), nn.Unflatten(1, IMAGE)
    first = {"LSTM": lstm, "Convolution, 1-D": nn.Conv1d(SEQUENCE[0], 4, 2)}
    rows = [[name, *_row(engines, (module, SEQUENCE))] for name, module in first.items()]
    for name, operator in _operators().items():
        after_conv = nn.Sequential(nn.Conv2d(4, 4, 1), operator), IMAGE
        after_lstm = nn.Sequential(*recurrent, operator), SEQUENCE
        rows.append([name, *_row(engines, after_conv, after_lstm)])
    return TEXT.format(
        formats=", ".join(f"`{name}`" for name in FORMATS),
        engines=table(["Operator", *(f"`{name}`" for name in engines)], rows),
        onnx=_listed(ONNX_IMPORTS),
        tflite=_listed(filter(str.isupper, TFLITE_IMPORTS)),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    PAGE.write_text(page())
