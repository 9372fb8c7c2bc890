"""`goldgate train` on each kind of data and of label, and from a model's weights."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

import goldgate
from goldgate.apps.train.dataset import read_labelled
from goldgate.apps.train.options import TrainOptions
from goldgate.apps.train.recipe import TrainingPlan, choose_recipe
from goldgate.apps.train.scores import score_entries
from goldgate.apps.train.start import read_start
from goldgate.errors import InputError
from goldgate.golden import mlp
from tb.bench import SIM
from tb.host.apps.test_train import command, plan_of
from tb.host.models.onnx_files import Sketch
from tb.mlp.cases import LONG_ON_ICARUS


def write_table(path, header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([header, *rows]))
    return path


def outputs_of(model, features):
    session = onnxruntime.InferenceSession(model)
    return session.run(None, {session.get_inputs()[0].name: features.astype(np.float32)})[0]


def write_perceptron(path, sizes, functions, scale=1.0):
    """As Keras exports one: products and sums in nodes of their own."""
    generator, nodes, constants, value = np.random.default_rng(1), [], [], "x"
    for n, function in enumerate(functions):
        for operator, shape in (("MatMul", sizes[n : n + 2]), ("Add", sizes[n + 1])):
            values = generator.normal(0, scale / sizes[n] ** 0.5, shape).astype(np.float32)
            constants.append(numpy_helper.from_array(values, name := f"{operator}{n}"))
            nodes.append(helper.make_node(operator, [value, name], [value := f"{name}.out"]))
        if function:
            nodes.append(helper.make_node(function, [value], [value := f"{function}{n}"]))
    first, last = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", size])
        for name, size in (("x", sizes[0]), (value, sizes[-1]))
    )
    graph = helper.make_graph(nodes, "perceptron", [first], [last], constants)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def test_each_source_of_run_gives_the_same_samples(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 2, 3), np.uint8)
    labels = np.array([0, 0, 0, 1, 1, 1])
    np.savez(tmp_path / "both.npz", x=pixels, y=labels)
    np.savez(
        tmp_path / "split.npz",
        x_train=pixels[:4],
        y_train=labels[:4],
        x_test=pixels[4:],
        y_test=labels[4:],
    )
    np.save(tmp_path / "x.npy", pixels)
    np.save(tmp_path / "y.npy", np.eye(2)[labels])
    write_table(tmp_path / "x.csv", "a,b,c,d,e,f", *pixels.reshape(6, -1).T)
    for number, (picture, label) in enumerate(zip(pixels, labels, strict=True)):
        (folder := tmp_path / "pictures" / ("cat", "dog")[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / f"{number}.png")
    for name in ("both.npz", "split.npz", "x.npy", "x.csv", "pictures"):
        data = read_labelled(tmp_path / name, labels=tmp_path / "y.npy" if "x." in name else None)
        assert data.features.tolist() == pixels.reshape(6, -1).tolist()
        assert data.labels.tolist() == labels.tolist()
    assert data.classes == ("cat", "dog")
    assert plan_of(tmp_path / "split.npz").held_out.tolist() == [4, 5]
    with pytest.raises(InputError, match="--labels"):
        read_labelled(tmp_path / "x.npy")


def test_categories_become_features_and_identifiers_are_left_out(tmp_path):
    rows = range(30)
    columns = [f"part{n}x" for n in rows], ["red", "blue", ""] * 10, rows, ["ok", "bad"] * 15
    data = read_labelled(write_table(tmp_path / "t.csv", "name,colour,size,state", *columns))
    assert data.columns == ("colour=", "colour=blue", "colour=red", "size", "state")
    assert data.features[:3].tolist() == [[0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 2]]
    assert any("'name' is left out" in note for note in data.notes)


@pytest.mark.parametrize("header", ["size,state,remark", "size,remark,state"])
def test_a_remark_that_never_changes_is_neither_a_feature_nor_the_label(tmp_path, header):
    columns = {"size": range(6), "state": ["ok", "bad"] * 3, "remark": ["checked"] * 6}
    path = write_table(tmp_path / "t.csv", header, *map(columns.get, header.split(",")))
    assert read_labelled(path).columns == ("size", "state")
    earlier = read_labelled(path, "state", table_rules=2)  # as a stored checkpoint resumes
    assert earlier.columns == ("size", "remark=checked", "state")


def test_labels_that_could_be_classes_or_a_quantity_need_the_task():
    features, numbers = np.arange(980)[:, None], np.arange(980) % 98
    with pytest.raises(InputError, match=r"98 different whole numbers.*--task"):
        read_labelled((features, numbers))
    assert len(read_labelled((features, numbers), task="classification").classes) == 98
    assert not read_labelled((features, numbers), task="regression").classes
    assert not read_labelled((features, numbers / 7)).classes


def test_recall_and_the_majority_baseline_show_a_network_that_learnt_nothing():
    plan = plan_of((np.arange(20)[:, None], [0, 1, 1, 1, 2] * 3 + [0, 1, 1, 1, 1]), hold_out=5)
    entries = score_entries(plan, {"rtl": np.tile([0, 1, 0], (5, 1))})
    assert entries["accuracy"]["rtl"] == entries["majority_baseline"] == 0.8
    assert [(row["samples"], row["rtl"]) for row in entries["recall"]] == [
        (1, 0),
        (4, 1),
        (0, None),
    ]


@LONG_ON_ICARUS
def test_a_quantity_is_learnt_in_its_own_units_and_fine_tuned_by_column_name(tmp_path, capsys):
    generator = np.random.default_rng(0)
    flow, pump = generator.uniform(0, 50, 100).round(2), generator.choice(["old", "new"], 100)
    power = 900 + 3 * flow + 80 * (pump == "old")
    table = write_table(tmp_path / "a.csv", "flow,pump,power", flow, pump, power)
    first = tmp_path / "first"
    status, report = command(first, table, "--activation=relu", "--hidden=6", "--epochs=80")
    assert status == 0 and report["rmse"]["rtl"] < report["mean_baseline"] / 10
    assert report["rmse"]["rtl"] == pytest.approx(report["rmse"]["float"], abs=0.3)
    assert "RMSE" in capsys.readouterr().out
    held_out = np.load(first / "held_out.npz")
    errors = outputs_of(first / "model.onnx", held_out["x"])[:, 0] - held_out["y"]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(report["rmse"]["rtl"], abs=0.1)

    worn = write_table(tmp_path / "b.csv", "power,pump,flow", 1000 + 3 * flow, ["old"] * 100, flow)
    start = {"start": first / "model.onnx", "sim": SIM}
    tuned = goldgate.train(worn, epochs=40, **start)
    assert 15 < tuned.score_at_start < 25 and tuned.rmse["rtl"] < 6
    goldgate.train(worn, epochs=9, out=tmp_path / "half", **start)
    resumed = goldgate.train(worn, epochs=40, resume=tmp_path / "half", sim=SIM)
    assert resumed.weights_sha256 == tuned.weights_sha256


@pytest.mark.parametrize(
    ("outputs", "functions"),
    [
        (3, ("Relu", "Relu", "Softmax")),
        (2, ("Relu", "Relu", "Softmax")),
        (3, ("Tanh", "Tanh", "Sigmoid")),
        (1, ("Relu", "Relu", None)),
    ],
)
def test_fine_tuning_starts_from_the_function_of_the_model(tmp_path, outputs, functions):
    """Its ReLUs go far past 4, and one feature is constant."""
    model = write_perceptron(tmp_path / "m.onnx", (5, 9, 7, outputs), functions)
    features = np.random.default_rng(0).normal(3, [4, 2, 1, 5, 0], (60, 5))
    expected = outputs_of(model, features)
    start = read_start(model)
    data = start.fit(read_labelled((features, np.arange(60) % 2 if functions[-1] else expected)))
    plan = TrainingPlan(data, choose_recipe(data, TrainOptions(), start))
    rows = plan.training
    found = mlp.forward(start.weights(plan), plan.codes(rows), plan.recipe.functions)[-1] / mlp.ONE
    assert np.abs(found / plan.target_gain + plan.target_offset - expected[rows]).max() < 0.01


@pytest.mark.parametrize(
    ("sizes", "functions", "scale", "options", "message"),
    [
        ((2, 3, 3, 1), ("Relu", "Tanh", None), 1, {}, "hidden layers end in relu, tanh"),
        ((2, 3, 1), ("Sigmoid", None), 1, {}, "hidden layers end in sigmoid"),
        ((2, 3, 1), ("Relu", "Tanh"), 1, {}, "last layer ends in tanh"),
        ((4, 3, 1), ("Relu", None), 1, {}, "takes 4 features, but xor has 2"),
        ((2, 3, 1), ("Tanh", None), 99, {}, "needs a weight of"),
        ((2, 3, 1), ("Tanh", None), 1, {"hidden": 4}, "has --hidden 3"),
    ],
)
def test_a_start_that_does_not_suit_is_refused(tmp_path, sizes, functions, scale, options, message):
    model = write_perceptron(tmp_path / "m.onnx", sizes, functions, scale)
    with pytest.raises(InputError, match=message):
        goldgate.train("xor", start=model, **options)


def test_a_start_whose_relu_is_a_convolutions_is_refused(tmp_path):
    s = Sketch()
    row = s.add("Reshape", s.add("MatMul", s.input(None, 2), s.random(2, 4)), [-1, 1, 4])
    filtered = s.add("Relu", s.add("Conv", row, s.random(1, 1, 3), pads=[1, 1]))
    s.add("MatMul", s.add("Flatten", filtered), s.random(4, 1))
    with pytest.raises(InputError, match="is a convolution"):
        read_start(s.save(tmp_path))


def test_a_start_with_several_softmaxes_is_refused(tmp_path):
    s = Sketch()
    logits = s.add("MatMul", s.input(None, 2), s.random(2, 6))
    s.add("Softmax", s.add("Reshape", logits, [-1, 2, 3]), axis=-1)
    with pytest.raises(InputError, match=r"softmax\w* is something else"):
        read_start(s.save(tmp_path))
