"""Recurrent layers become loops that match their framework, however they were written."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from goldgate.errors import UnsupportedError
from goldgate.flows.prepare import prepare
from goldgate.golden.ops.scan import ScanLoop
from goldgate.models import Source, quantize, read_model
from goldgate.models.rewrites.simplify import simplify
from goldgate.models.tflite.importer import import_tflite
from scripts.generate_operators import Apply
from tb.host.models.onnx_files import Sketch, snr
from tb.host.models.sequence.checks import FILES, kinds, on_the_array
from tb.host.models.tflite_files import Sketch as TfliteSketch
from tb.sequence_networks import RECURRENT, Net, last_step, normal

STEPS, FEATURES, UNITS = 6, 3, 5
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def loops(graph):
    return [layer for layer in graph.layers if isinstance(layer, ScanLoop)]


@pytest.mark.parametrize("name", RECURRENT)
def test_pytorch(name):
    torch.manual_seed(0)
    module, samples = RECURRENT[name]()
    graph = on_the_array(module, samples, floor_db=33)
    assert loops(graph)
    if "cell" in name:  # every step is in the loop, even the first, and none is copied
        assert [loop.steps for loop in loops(graph)] == [samples.shape[1]]
        assert set(kinds(graph)) <= {"Linear", "Lookup", "Loop", "Reshape"}


def test_a_cell_that_takes_a_root_and_divides():
    def run(layer, x):
        hidden = x.new_zeros(len(x), UNITS)
        for step in x.unbind(1):
            total = layer(torch.cat([step, hidden], 1))
            hidden = total / torch.sqrt(1 + total * total)
        return hidden

    torch.manual_seed(0)
    module = Apply(run, nn.Linear(FEATURES + UNITS, UNITS))
    (loop,) = loops(on_the_array(module, normal(STEPS, FEATURES), floor_db=30))
    assert loop.steps == STEPS


def test_only_the_state_is_multiplied_inside_the_loop():
    (loop,) = loops(on_the_array(*RECURRENT["gru"]()))
    assert loop.macs == 9 * 3 * 20 * 20
    assert not loop.keeps_every_step


@pytest.mark.parametrize("format", ["16x8", "int16"])
def test_wider_formats_are_closer(format):
    torch.manual_seed(0)
    on_the_array(*RECURRENT["gru"](), floor_db={"16x8": 43, "int16": 65}[format], format=format)


@pytest.mark.parametrize("kind", ["gru", "encoder"])
def test_tokens_may_have_their_steps_first(kind):
    torch.manual_seed(0)
    layer = nn.GRU(8, 4) if kind == "gru" else nn.TransformerEncoderLayer(8, 2, 16)

    def body(s, tokens):
        steps = s.layer(s.embed(tokens))
        return (steps[0] if kind == "gru" else steps)[-1]

    module = Net(body, embed=nn.Embedding(20, 8), layer=layer).eval()
    tokens = np.random.default_rng(0).integers(20, size=(3, 5))
    (found,) = read_model(module, [(5,)]).run_float([tokens.astype(np.float32)])
    np.testing.assert_allclose(found, module(torch.tensor(tokens).T).detach(), atol=1e-5)


def test_a_slow_gru_loses_no_small_update():
    """Each step adds under half of an int8 step, so only a wider state moves at all."""
    gru = nn.GRU(1, 4, batch_first=True)
    with torch.no_grad():
        gru.bias_ih_l0[4:8], gru.bias_ih_l0[8:] = 6.5, 3
    on_the_array(gru, normal(200, 1, count=8), floor_db=35)


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        ("GRU", {"linear_before_reset": 0}),
        ("GRU", {"linear_before_reset": 1, "direction": "reverse"}),
        ("GRU", {"direction": "bidirectional", "clip": 0.7}),
        ("RNN", {"activations": ["LeakyRelu"], "activation_alpha": [0.2]}),
        ("LSTM", {"direction": "bidirectional", "peepholes": True}),
        ("LSTM", {"input_forget": 1, "clip": 0.8}),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "Tanh", "Tanh"],
                "activation_alpha": [0.2],
                "activation_beta": [0.5],
            },
        ),
    ],
    ids=str,
)
def test_onnx_attributes(kind, attributes, tmp_path):
    sketch, attributes = Sketch(), dict(attributes)
    count, rows = 1 + (attributes.get("direction") == "bidirectional"), GATES[kind] * UNITS
    inputs = [sketch.input(STEPS, 1, FEATURES)]
    inputs += [sketch.random(count, rows, size) for size in (FEATURES, UNITS)]
    inputs += [sketch.random(count, 2 * rows), "", sketch.random(count, 1, UNITS)]
    if attributes.pop("peepholes", False):
        inputs += [sketch.random(count, 1, UNITS), sketch.random(count, 3 * UNITS)]
    sketch.add(kind, *inputs, outputs=2 + (kind == "LSTM"), hidden_size=UNITS, **attributes)
    on_the_array(sketch.save(tmp_path), normal(STEPS, FEATURES), floor_db=30)


def value(name, kind=TensorProto.FLOAT, shape=None):
    return helper.make_tensor_value_info(name, kind, shape)


def cell_body(inputs, before=(), after=(), outputs=()):
    """`tanh(x @ w + h @ u)`, which is both the state and what is collected."""
    rng = np.random.default_rng(0)
    weights = {"w": (FEATURES, UNITS), "u": (UNITS, UNITS)}
    stored = [
        numpy_helper.from_array(rng.normal(0, 0.5, s).astype("f4"), n) for n, s in weights.items()
    ]
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["a"]),
        helper.make_node("MatMul", ["h", "u"], ["b"]),
        helper.make_node("Add", ["a", "b"], ["sum"]),
        helper.make_node("Tanh", ["sum"], ["next"]),
        helper.make_node("Identity", ["next"], ["shown"]),
    ]
    outputs = [*outputs, value("next"), value("shown")]
    return helper.make_graph([*before, *nodes, *after], "cell", inputs, outputs, stored)


def loop_file(folder, form):
    sketch, first = Sketch(), np.zeros((1, UNITS))
    x = sketch.input(1, STEPS, FEATURES)
    if form.startswith("scan"):
        ways = dict.fromkeys(
            ("scan_input_directions", "scan_output_directions"), (int(form != "scan"),)
        )
        body = cell_body([value("h"), value("x")])
        axes = {"scan_input_axes": [1], "scan_output_axes": [1]}
        sketch.add("Scan", first, x, outputs=2, body=body, num_scan_inputs=1, **axes, **ways)
        return sketch.save(folder)
    limit = helper.make_node("Constant", [], ["limit"], value_int=STEPS - 1)
    going = {
        "counted": [helper.make_node("Identity", ["go"], ["again"])],
        "while": [limit, helper.make_node("Less", ["i", "limit"], ["again"])],
        "on_data": [
            helper.make_node("ReduceMax", ["next"], ["top"], keepdims=0),
            helper.make_node("Cast", ["top"], ["again"], to=TensorProto.BOOL),
        ],
    }[form]
    inputs = [value("i", TensorProto.INT64, []), value("go", TensorProto.BOOL, []), value("h")]
    step = helper.make_node("Gather", [x, "i"], ["x"], axis=1)
    body = cell_body(inputs, [step], going, [value("again", TensorProto.BOOL, [])])
    most = 2**31 - 1 if form == "while" else STEPS
    sketch.add("Loop", np.int64(most), np.bool_(True), first, outputs=2, body=body)
    return sketch.save(folder)


@pytest.mark.parametrize("form", ["scan", "scan_backwards", "counted", "while"])
def test_onnx_loops(form, tmp_path):
    import onnxruntime

    path, samples = loop_file(tmp_path, form), normal(STEPS, FEATURES)
    graph = on_the_array(path, samples)
    assert {loop.steps for loop in loops(graph)} == {STEPS}
    assert "Lookup" not in kinds(graph)
    session = onnxruntime.InferenceSession(path)  # on the loop itself, and not on its steps
    wanted = np.stack([session.run(None, {"x0": x[None]})[1] for x in samples])
    found = prepare(path, samples).model.run_golden([samples])[1]
    assert snr(found.reshape(wanted.shape), wanted) > 30


def test_a_loop_that_the_data_ends_is_refused(tmp_path):
    with pytest.raises(
        UnsupportedError, match=r"\(Loop\): its number of steps depends on the data"
    ):
        prepare(loop_file(tmp_path, "on_data"), None)


class Scripted(nn.Module):
    def __init__(self):
        super().__init__()
        self.new, self.old = nn.Linear(FEATURES, UNITS), nn.Linear(UNITS, UNITS)

    def forward(self, x):
        hidden, outputs = torch.zeros(x.shape[0], 5), []
        for step in range(x.shape[1]):
            hidden = torch.tanh(self.new(x[:, step]) + self.old(hidden))
            outputs.append(hidden)
        return torch.stack(outputs, 1)


@pytest.mark.filterwarnings("ignore")
def test_a_scripted_loop_that_fills_a_list(tmp_path):
    path, example = tmp_path / "scripted.onnx", torch.zeros(1, STEPS, FEATURES)
    torch.onnx.export(torch.jit.script(Scripted()), (example,), path, dynamo=False)
    assert "Loop" in {node.op_type for node in onnx.load(path).graph.node}
    assert [loop.steps for loop in loops(on_the_array(path, normal(STEPS, FEATURES)))] == [STEPS]


def test_a_layer_that_is_only_shared_is_no_loop():
    shared = Net(
        lambda s, x: sum(torch.tanh(s.f(x[:, n])) for n in (0, 3, 1, 2)), f=nn.Linear(3, 4)
    )
    assert not loops(on_the_array(shared, normal(4, 3)))


def test_keras_while():
    graph = on_the_array(FILES / "keras_lstm_as_while.tflite", normal(20, 6), floor_db=30)
    assert kinds(graph) == [*["Linear"] * 4, "Loop", "Linear"]
    assert loops(graph)[0].steps == 20


def test_an_unrolled_int8_lstm_keeps_each_steps_scales():
    on_the_array(FILES / "keras_lstm_unrolled_int8.tflite", floor_db=200)


@pytest.mark.parametrize(
    ("options", "engine"),
    [({}, "lstm"), ({"engine": "array"}, "array"), ({"format": "int8"}, "array")],
    ids=str,
)
def test_an_lstm_goes_to_the_faster_engine(options, engine):
    module = last_step(nn.LSTM(3, 8, batch_first=True), 2)
    assert prepare(module, normal(5, 3), **options).target.engine.name == engine


def test_an_lstm_that_its_own_engine_refuses_runs_on_the_array():
    module = last_step(nn.LSTM(3, 4, batch_first=True), 600)
    assert prepare(module, normal(3, 3)).target.engine.name == "array"


def test_an_array_with_no_wide_codes_names_the_remedy():
    with pytest.raises(UnsupportedError, match="use --config default"):
        prepare(*RECURRENT["gru"](), config="large")


def while_file(collect):
    """`tanh(x + h @ u)` for each step of a float TFLite WHILE, which collects every state."""
    main, test, body = (TfliteSketch("float32") for _ in range(3))
    shapes = [(), (STEPS, 1, UNITS), (1, UNITS), (STEPS, 1, UNITS)]
    (counter, *_), (step, listed, hidden, sequence) = (
        [
            sketch.input(*shape, dtype="float32" if shape else "int32", scale=None)
            for shape in shapes
        ]
        for sketch in (test, body)
    )
    test.add("LESS", [counter, test.integers(STEPS)], (), dtype="bool", scale=None)

    def sizes(kind, inputs, shape):
        return body.add(kind, inputs, shape, dtype="int32", scale=None)

    following, zero = sizes("ADD", [step, body.integers(1)], ()), body.integers(0)
    past = body.add("FULLY_CONNECTED", [hidden, body.constant((UNITS, UNITS)), -1], (1, UNITS))
    total = body.add("ADD", [body.add("GATHER", [sequence, step], (1, UNITS)), past], (1, UNITS))
    after = body.add("TANH", [total], (1, UNITS))
    row, start = body.reshape(after, 1, 1, UNITS), sizes("PACK", [step, zero, zero], (3,))
    if collect == "update":
        filled = body.add("DYNAMIC_UPDATE_SLICE", [listed, row, start], shapes[1])
    else:
        rest, whole = sizes("PACK", [following, zero, zero], (3,)), body.integers(-1)
        first = [listed, body.integers([0, 0, 0]), sizes("PACK", [step, whole, whole], (3,))]
        parts = [body.add("SLICE", first, (1, 1, UNITS)), row]
        parts.append(body.add("SLICE", [listed, rest, body.integers([-1] * 3)], (1, 1, UNITS)))
        filled = body.add("CONCATENATION", parts, shapes[1], Axis=0)
    body.file.outputs = [following, filled, after, sequence]

    firsts = [main.tensor(shape, data=np.zeros(shape, "f4")) for shape in shapes[1:3]]
    inputs = [main.integers(0), *firsts, main.reshape(main.input(1, STEPS, UNITS), *shapes[3])]
    _, every, *_ = main.add("WHILE", inputs, *shapes, CondSubgraphIndex=1, BodySubgraphIndex=2)
    main.reshape(every, 1, STEPS, UNITS)
    (weights,) = (x.data for x in body.file.tensors if x.shape == (UNITS, UNITS))
    return replace(main.file, subgraphs=[test.file, body.file]), weights


@pytest.mark.parametrize("collect", ["update", "slices"])
def test_a_while_that_collects_every_step(collect):
    (file, weights), samples = while_file(collect), normal(STEPS, UNITS)
    source = Source("while", simplify(import_tflite(file)))
    hidden, wanted = np.zeros((len(samples), UNITS)), []
    for step in samples.swapaxes(0, 1):
        wanted.append(hidden := np.tanh(step + hidden @ weights.T))
    np.testing.assert_allclose(*source.run_float([samples]), np.stack(wanted, 1), atol=1e-5)
    assert set(kinds(quantize(source, [samples]).graph)) <= {"Loop", "Reshape"}
