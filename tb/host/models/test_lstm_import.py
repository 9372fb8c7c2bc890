"""LSTM models from PyTorch and ONNX: the golden model stays close to the source framework."""

import warnings

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper
from torch import nn

from goldgate.engines import registry
from goldgate.engines.lstm.engine import ENGINE
from goldgate.errors import InputError, UnsupportedError
from goldgate.models import assess, quantize, read_model
from goldgate.models.ops.lstm import has_lstm
from goldgate.runs.target import Target
from tb.bench import SEED

STEPS, FEATURES, UNITS, SAMPLES = 3, 2, 3, 6
BOUND = 1e-3  # of the golden model's error, where outputs are of size 1


class Model(nn.Module):
    """An LSTM, and a head that `finish` gives (head, outputs, hidden, cells) to."""

    def __init__(self, finish, head=None, before=None, state=None, **options):
        super().__init__()
        self.before, self.head, self.finish, self.state = before, head, finish, state
        self.lstm = nn.LSTM(FEATURES, UNITS, **{"batch_first": True, **options})

    def forward(self, x):
        x = self.before(x) if self.before else x
        batch = x.shape[0 if self.lstm.batch_first else 1]
        state = self.state and tuple(part.expand(-1, batch, -1).contiguous() for part in self.state)
        outputs, (hidden, cells) = self.lstm(x, state)
        return self.finish(self.head, outputs, hidden, cells)


def last(head, outputs, hidden, cells):
    return head(outputs[:, -1])


def everything(head, outputs, hidden, cells):
    return outputs, hidden, cells


def linear(inputs=UNITS, *after):
    return nn.Sequential(nn.Linear(inputs, 2), *after)


MODELS = {
    "last step": lambda: Model(last, linear()),
    "no bias": lambda: Model(last, linear(), bias=False),
    "steps first": lambda: Model(lambda head, y, h, c: head(y[-1]), linear(), batch_first=False),
    "steps first, every output": lambda: Model(everything, num_layers=2, batch_first=False),
    "stacked": lambda: Model(lambda head, y, h, c: head(h[-1]), linear(), num_layers=3),
    "all final states": lambda: Model(
        lambda head, y, h, c: head(h.transpose(0, 1).flatten(1)), linear(UNITS), num_layers=1
    ),
    "bidirectional": lambda: Model(everything, num_layers=2, bidirectional=True),
    "both at the last step": lambda: Model(last, linear(2 * UNITS), bidirectional=True),
    "both ends": lambda: Model(
        lambda head, y, h, c: head(torch.cat([h[-2], h[-1]], 1)),
        linear(2 * UNITS),
        bidirectional=True,
    ),
    "given state": lambda: Model(
        everything, state=tuple(2 * torch.randn(2, 4, 1, UNITS)), num_layers=2, bidirectional=True
    ),
    "given cells": lambda: Model(
        last, linear(), state=(torch.zeros(1, 1, UNITS), torch.full((1, 1, UNITS), 0.5))
    ),
    "head on each step": lambda: Model(lambda head, y, h, c: head(y), linear(UNITS, nn.Tanh())),
    "rows as a batch": lambda: Model(
        lambda head, y, h, c: head(y.reshape(-1, UNITS)).view(-1, STEPS, 2), linear()
    ),
    "flattened": lambda: Model(
        lambda head, y, h, c: head(y.flatten(1)), linear(STEPS * UNITS, nn.Softmax(1))
    ),
    "deep head": lambda: Model(
        last,
        nn.Sequential(
            nn.ReLU(), linear(UNITS, nn.BatchNorm1d(2), nn.ReLU()), linear(2, nn.Sigmoid())
        ),
        before=nn.Linear(FEATURES, FEATURES),
    ),
    "normalized": lambda: Model(last, linear(), before=lambda x: (x - 0.3) / 0.5),
}


def made(name):
    torch.manual_seed(SEED)
    return MODELS[name]().eval()


def samples(*shape):
    return np.random.default_rng([SEED, *shape]).uniform(-1, 1, (SAMPLES, *shape)).astype("f4")


def reference(model, x):
    """PyTorch's outputs, each with the samples first."""
    steps_first = not model.lstm.batch_first
    with torch.no_grad():
        found = model(torch.from_numpy(x).transpose(0, int(steps_first)))
    if isinstance(found, tuple):
        return [found[0].transpose(0, int(steps_first)), *(s.transpose(0, 1) for s in found[1:])]
    return [found]


def assert_close(source, inputs, expected):
    model = quantize(source, inputs)
    assert ENGINE.refusals(model.graph, ENGINE.configure()) == []
    assert model.agreement.largest_error < 1e-4
    for found, wanted in zip(model.run_golden(inputs), expected, strict=True):
        assert found.shape == wanted.shape
        np.testing.assert_allclose(found, wanted, atol=BOUND * max(1, abs(wanted).max()))
    return model


def export(model, inputs, path, dynamo=False, **options):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, inputs, path, dynamo=dynamo, verbose=False, **options)
    return path


@pytest.mark.parametrize("name", MODELS)
def test_a_module(name):
    model, x = made(name), samples(STEPS, FEATURES)
    quantized = assert_close(read_model(model, [x.shape[1:]]), [x], reference(model, x))
    quality = assess(quantized, [x])
    assert quality.output_snr_db > 55
    assert not any(layer.saturated for layer in quality.layers)


@pytest.mark.parametrize("batch", [1, STEPS])
@pytest.mark.parametrize(
    "name", ["steps first", "steps first, every output", "given state", "rows as a batch"]
)
def test_a_file_with_its_batch_built_in(name, batch, tmp_path):
    model, x = made(name), samples(STEPS, FEATURES)
    example = torch.from_numpy(x[:batch]).transpose(0, int(not model.lstm.batch_first))
    path = export(model, (example,), tmp_path / "model.onnx")
    assert_close(read_model(path), [x], reference(model, x))


@pytest.mark.parametrize(
    "name",
    [n if n == "steps first" else pytest.param(n, marks=pytest.mark.nightly) for n in MODELS],
)
def test_a_file_from_torch_export(name, tmp_path):
    model, x = made(name), samples(STEPS, FEATURES)
    example = torch.from_numpy(x[:2]).transpose(0, int(not model.lstm.batch_first))
    path = export(model, (example,), tmp_path / "model.onnx", dynamo=True)
    assert_close(read_model(path), [x], reference(model, x))


@pytest.mark.parametrize("as_file", [False, True])
def test_a_state_that_is_an_input(as_file, tmp_path):
    torch.manual_seed(SEED)
    lstm = nn.LSTM(FEATURES, UNITS, num_layers=2)
    inputs = [samples(STEPS, FEATURES), samples(2, UNITS), 5 * samples(2, UNITS)[::-1].copy()]
    x, *state = (torch.from_numpy(part).transpose(0, 1).contiguous() for part in inputs)
    with torch.no_grad():
        outputs, ends = lstm(x, tuple(state))
    if as_file:
        names = ["x", "h", "c"]
        free = {name: {1: "batch"} for name in names}
        path = tmp_path / "model.onnx"
        lstm = export(lstm, (x, tuple(state)), path, input_names=names, dynamic_axes=free)
    source = read_model(lstm, [part.shape[1:] for part in inputs])
    assert_close(source, inputs, [part.transpose(0, 1) for part in (outputs, *ends)])


def test_a_file_with_no_batch_axis(tmp_path):
    lstm, x = made("steps first").lstm, samples(STEPS, FEATURES)
    path = export(lstm, (torch.from_numpy(x[0]),), tmp_path / "model.onnx")
    (found, *_) = quantize(read_model(path), [x]).run_golden([x])
    wanted = lstm(torch.from_numpy(x).transpose(0, 1))[0].transpose(0, 1).detach()
    np.testing.assert_allclose(found, wanted, atol=BOUND)


def test_inputs_far_from_zero_keep_their_precision():
    torch.manual_seed(SEED)
    model = Model(last, linear(), before=lambda x: (x - 1000) / 2).eval()
    x = 1000 + samples(STEPS, FEATURES)
    assert_close(read_model(model, [x.shape[1:]]), [x], reference(model, x))


@pytest.mark.parametrize("normalizes", [False, True])
def test_features_in_unlike_units_keep_their_precision(normalizes):
    torch.manual_seed(SEED)
    spread, mean = torch.tensor([500, 1e-3]), torch.tensor([2e3, 0])
    model = Model(last, linear(), before=(lambda x: (x - mean) / spread) if normalizes else None)
    with torch.no_grad():
        model.lstm.weight_ih_l0 /= 1 if normalizes else spread
    x = mean.numpy() + spread.numpy() * samples(STEPS, FEATURES)
    assert_close(read_model(model.eval(), [x.shape[1:]]), [x], reference(model, x))


def test_outputs_far_from_zero_keep_their_precision():
    torch.manual_seed(SEED)
    model = Model(lambda head, y, h, c: head(y[:, -1]) + 600, linear()).eval()
    x = samples(STEPS, FEATURES)
    (found,) = quantize(read_model(model, [x.shape[1:]]), [x]).run_golden([x])
    np.testing.assert_allclose(found, reference(model, x)[0], atol=BOUND, rtol=0)


def test_an_output_with_no_weights_keeps_its_bias():
    model, x = made("last step"), samples(STEPS, FEATURES)
    with torch.no_grad():
        model.head[0].weight[0], model.head[0].bias[0] = 0, 0.4
    assert_close(read_model(model, [x.shape[1:]]), [x], reference(model, x))


def test_a_long_sequence_with_large_cells_stays_close():
    model, x = made("last step"), samples(200, FEATURES)
    with torch.no_grad():
        model.lstm.bias_hh_l0 += torch.tensor([2, 4, 1, 0]).repeat_interleave(UNITS)
    assert model.lstm(torch.from_numpy(x))[1][1].abs().max() > 16
    assert_close(read_model(model, [x.shape[1:]]), [x], reference(model, x))


def onnx_lstm(path, lstm, batch=1, extra=(), **attributes):
    """An LSTM node with `lstm`'s weights, written by hand in ONNX's gate order."""

    def reordered(name):
        input_, forget, cell, output = getattr(lstm, f"{name}_l0").detach().chunk(4)
        return torch.cat([input_, output, forget, cell])[None].numpy()

    arrays = {
        "W": reordered("weight_ih"),
        "R": reordered("weight_hh"),
        "B": np.hstack([reordered("bias_ih"), reordered("bias_hh")]),
        "lengths": np.full(batch, 2, np.int32),
        "P": np.ones((1, 3 * UNITS), "f4"),
    }
    shape = (batch, STEPS, FEATURES) if attributes.get("layout") else (STEPS, batch, FEATURES)
    inputs = ["x", "W", "R", "B", *extra]
    node = helper.make_node("LSTM", inputs, ["", "h"], "cell", hidden_size=UNITS, **attributes)
    graph = helper.make_graph(
        [node],
        "graph",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [onnx.ValueInfoProto(name="h")],
        [numpy_helper.from_array(arrays[name], name) for name in inputs[1:] if name],
    )
    opsets = [helper.make_opsetid("", 14)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


@pytest.mark.parametrize("direction", ["forward", "reverse"])
@pytest.mark.parametrize(("layout", "batch"), [(0, 1), (0, STEPS), (1, 2), (1, STEPS)])
def test_gate_order_both_biases_and_layout(layout, batch, direction, tmp_path):
    lstm, x = made("last step").lstm, samples(STEPS, FEATURES)
    with torch.no_grad():
        lstm.bias_ih_l0 += torch.tensor([-2, -1, 1, 2]).repeat_interleave(UNITS)
        ordered = torch.from_numpy(x).flip([1] * (direction == "reverse"))
        wanted = lstm(ordered)[1][0].transpose(0, 1)
    path = onnx_lstm(tmp_path / "model.onnx", lstm, batch, layout=layout, direction=direction)
    assert_close(read_model(path), [x], [wanted])


@pytest.mark.parametrize(
    "options",
    [
        {"clip": 3.0},
        {"input_forget": 1},
        {"activations": ["Relu", "Tanh", "Tanh"]},
        {"extra": ["", "", "", "P"]},
    ],
    ids=str,
)
def test_a_variant_of_the_operator_is_only_a_loop(options, tmp_path):
    source = read_model(onnx_lstm(tmp_path / "model.onnx", made("last step").lstm, **options))
    assert not has_lstm(source.float_graph) and source.other_form is None


def test_sequences_of_differing_length_are_refused(tmp_path):
    with pytest.raises(UnsupportedError, match=r"cell \(LSTM\): .*differ in length"):
        read_model(onnx_lstm(tmp_path / "model.onnx", made("last step").lstm, extra=["lengths"]))


@pytest.mark.parametrize("axis", [-(2**62), -1, 7])
def test_a_transpose_with_an_impossible_axis_is_refused(axis, tmp_path):
    path = export(made("last step"), (torch.zeros(1, STEPS, FEATURES),), tmp_path / "model.onnx")
    model = onnx.load(path)
    next(n for n in model.graph.node if n.op_type == "Transpose").attribute[0].ints[1] = axis
    onnx.save(model, path)
    with pytest.raises(InputError, match="perm"):
        read_model(path)


def whole(source):
    """The form that the LSTM engine is given."""
    return source if has_lstm(source.float_graph) else source.other_form


def quantized(model, x=None):
    x = samples(STEPS, FEATURES) if x is None else x
    return quantize(whole(read_model(model.eval(), [x.shape[1:]])), [x])


def refusals(graph, name="lstm"):
    engine = registry.hardware(name)
    return engine.refusals(graph, engine.configure(format=graph.input_format))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["bias_ih_l0", "weight_ih_l0"])
def test_a_parameter_beyond_the_engines_range_is_refused(name):
    model = made("last step")
    with torch.no_grad():
        getattr(model.lstm, name)[0] = 1e30
    (reason,) = refusals(quantized(model).graph)
    assert "too large for its inputs' range" in reason


class Along(nn.Sequential):
    """Layers that take channels first, on a sequence that has steps first."""

    def forward(self, x):
        return super().forward(x.transpose(1, 2)).transpose(1, 2)


BEYOND_THE_ENGINE = {
    "a convolution before": (
        lambda: Model(
            last,
            linear(),
            before=Along(
                nn.Conv1d(FEATURES, 5, 3, padding=1),
                nn.ReLU(),
                nn.MaxPool1d(2),
                nn.Conv1d(5, FEATURES, 2),
            ),
        ),
        ["no convolution", "no such MaxPool", "no convolution"],
    ),
    "a mean over time": (
        lambda: Model(lambda head, y, h, c: head(y.mean(1)), nn.Sequential(nn.GELU(), linear())),
        ["no such Mean", "no such gelu table"],
    ),
    "a residual sum": (
        lambda: Model(lambda head, y, h, c: y + head(y), nn.Linear(UNITS, UNITS)),
        ["no such Add"],
    ),
    "a clip": (lambda: Model(last, linear(UNITS, nn.Hardtanh(0, 0.1))), ["no other clip"]),
    "a head on the cells": (
        lambda: Model(lambda head, y, h, c: head(c[0]), linear()),
        ["never on a cell state"],
    ),
    "attention weights": (
        lambda: Model(lambda head, y, h, c: (head(y).softmax(1) * y).sum(1), nn.Linear(UNITS, 1)),
        ["no such Softmax", "no such Multiply", "no such Sum"],
    ),
}


@pytest.mark.parametrize("name", BEYOND_THE_ENGINE)
def test_other_layers_run_in_the_golden_model_and_only_the_engines_refuse_them(name):
    torch.manual_seed(SEED)
    make, causes = BEYOND_THE_ENGINE[name]
    model, x = make(), 3 + samples(8, FEATURES)
    result = quantized(model, x)
    np.testing.assert_allclose(*result.run_golden([x]), *reference(model, x), atol=BOUND)
    names, reasons = {layer.name for layer in result.graph.layers}, refusals(result.graph)
    for reason, cause in zip(reasons, causes, strict=True):
        assert cause in reason and reason.partition(": ")[0] in names
    for engine in ("array", "stream"):
        assert any("no Lstm" in reason for reason in refusals(result.graph, engine))
    with pytest.raises(UnsupportedError) as refused:
        Target.choose(result.graph, result.encode([x]))
    assert {f"lstm engine: {reason}" for reason in reasons} <= set(refused.value.reasons)


def test_a_join_of_unlike_values_rescales_them():
    torch.manual_seed(SEED)
    head = nn.Linear(UNITS, 2)
    nn.init.uniform_(head.weight, 5, 9)
    model = Model(lambda head, y, h, c: torch.cat([head(h[0]), h[0]], 1), head).eval()
    x = samples(STEPS, FEATURES)
    assert_close(read_model(model, [x.shape[1:]]), [x], reference(model, x))


def test_a_last_function_that_the_engine_lacks_is_refused():
    (reason,) = refusals(quantized(Model(lambda head, y, h, c: h[0].abs())).graph, "lstm")
    assert "no such abs table" in reason


def test_each_tensor_has_its_own_format():
    graph = quantized(Model(lambda head, y, h, c: (y[:, -1].argmax(1), h, c))).graph
    formats = [port.tensor.format.name for port in (*graph.inputs, *graph.outputs)]
    assert formats == ["int16", "int32", "int16", "int24"]


def test_what_no_quantizer_or_engine_can_take_is_refused():
    x = samples(STEPS, FEATURES)
    with pytest.raises(UnsupportedError, match="16-bit data, not q7"):
        quantize(read_model(made("last step"), [x.shape[1:]]), [x], "q7.8")

    def starting_at(value):
        return quantized(Model(last, linear(), state=tuple(torch.full((2, 1, 1, UNITS), value))))

    (reason,) = refusals(starting_at(9.0).graph)
    assert "initial hidden state is beyond 8" in reason
    with pytest.raises(UnsupportedError, match="state reaches 300"):
        starting_at(300.0)
