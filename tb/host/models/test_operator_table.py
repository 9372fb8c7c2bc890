"""docs/reference/operators.md says what the importers and engines do today."""

import re

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import goldgate
from goldgate.errors import UnsupportedError
from scripts.generate_operators import FORMATS, PAGE, Apply, page

pytestmark = pytest.mark.filterwarnings("ignore")


def test_the_page_is_current():
    assert PAGE.read_text() == page(), "run python -m scripts.generate_operators"


def promised(row, engine, format):
    """Where the page says that the operator runs: "rtl", "host", "some" or None."""
    lines = [line.strip("| ").split(" | ") for line in PAGE.read_text().splitlines()]
    (heads,) = [cells for cells in lines if cells[0] == "Operator"]
    (cells,) = [cells for cells in lines if cells[0] == row]
    cell = cells[heads.index(f"`{engine}`")].replace("all", ", ".join(FORMATS))
    for part in cell.split("; "):
        if format in re.split("[:,] ", part):
            return part.partition(":")[0] if ":" in part else "rtl"
    return None


# Other forms and shapes than the generator's, on a sequence of 7 steps with 6 channels, last.
FORMS = {
    "Linear, MatMul with Add": nn.Linear(6, 2),
    "ReLU": Apply(torch.relu),
    "ReLU6, clip": Apply(lambda x: x.clamp(-0.1, 0.2)),
    "Tanh": nn.Tanh(),
    "GELU and other functions of one value": nn.Mish(),
    "Global average pool": Apply(lambda x: x.mean(1)),
    "Multiply: two tensors": Apply(lambda side, x: side(x) * x, nn.Linear(6, 6)),
    "Add, multiply: a constant for each channel": Apply(lambda x: x * torch.arange(1.0, 7)),
    "Add, multiply: any constant": Apply(lambda x: x + torch.arange(42.0).reshape(7, 6) / 42),
    "Maximum, minimum: two tensors": Apply(lambda side, x: side(x).maximum(x), nn.Linear(6, 6)),
    "Slice": Apply(lambda x: x[:, 2:5]),
    "Pad on its own": Apply(lambda x: functional.pad(x, (0, 0, 2, 1))),
    "Layer, RMS and L2 normalization": nn.LayerNorm((7, 6)),
    "Softmax": nn.Softmax(2),
}


@pytest.mark.parametrize("row", FORMS)
@pytest.mark.parametrize(
    ("engine", "format"), [("array", "int8"), ("stream", "q7.8"), ("lstm", "int16")]
)
def test_a_cell_holds_for_a_model_that_the_generator_never_tried(row, engine, format):
    torch.manual_seed(0)
    first = nn.Sequential(nn.Linear(3, 6), nn.ReLU())
    if engine == "lstm":
        first = Apply(lambda lstm, x: lstm(x)[0], nn.LSTM(3, 6, batch_first=True))
    samples = np.random.default_rng(0).standard_normal((4, 7, 3), np.float32)
    try:
        model = nn.Sequential(first, FORMS[row])
        result = goldgate.estimate(model, samples, engine=engine, format=format)
        found = result.report["layers"][-1]["where"]
    except UnsupportedError:
        found = None
    assert promised(row, engine, format) in (found, "some")
