"""`run` scores quantities, masks and several labels as scikit-learn does, and resizes pictures."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save
from PIL import Image
from sklearn import metrics

import goldgate
from goldgate.cli import main
from goldgate.errors import InputError
from goldgate.flows.scores import scores
from goldgate.runs.loading import load
from tb.bench import SIM, rng
from tb.host.models.onnx_files import Sketch


def model(path, operator, shape, weights, *more):
    """One layer, and the operators in `more` after it."""
    names = ["x", *(f"y{n}" for n in range(len(more) + 1))]
    nodes = [helper.make_node(operator, ["x", "w"], ["y0"])]
    nodes += [helper.make_node(op, [names[n]], [names[n + 1]]) for n, op in enumerate(more, 1)]
    ports = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes)]
        for name, sizes in (("x", ["n", *shape]), (names[-1], [None] * (1 + len(shape))))
    ]
    constants = [numpy_helper.from_array(weights.astype(np.float32), "w")]
    graph = helper.make_graph(nodes, "layer", *ports, constants)
    opsets = [helper.make_opsetid("", 17)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path / "layer.onnx")
    return path / "layer.onnx"


def test_quantities_and_several_labels_from_a_table(tmp_path, capsys):
    x, weights = rng().normal(size=(12, 3)), rng().normal(size=(3, 2))
    path, y = model(tmp_path, "MatMul", (3,), weights), x @ weights + 0.25
    np.savetxt(tmp_path / "t.csv", np.hstack([y, x]), delimiter=",", header="p,q,a,b,c")
    result = goldgate.run(path, tmp_path / "t.csv", label="p,q", sim=SIM)
    assert (result.task, result.rmse["float"]) == ("regression", pytest.approx(0.25, abs=1e-5))
    assert result.rmse["rtl"] == pytest.approx(np.sqrt(np.square(result.outputs - y).mean()))
    result.show()
    assert "float 0.25" in capsys.readouterr().out

    marks = rng().integers(2, size=(12, 2))
    result = goldgate.run(path, x, labels=marks, sim=SIM)
    read = result.outputs > 0
    assert result.f1["rtl"] == pytest.approx(metrics.f1_score(marks, read, average="micro"))
    assert result.exact_match["float"] == metrics.accuracy_score(marks, x @ weights > 0)
    assert result.label_accuracy["rtl"] == (read == marks).mean()


@pytest.mark.parametrize(
    ("labels", "message"),
    [([0, 1.5], "sample 1 is 1.5"), ([-1, 1], "sample 0 is -1"), (np.ones((2, 5)), "have shape")],
)
def test_labels_that_do_not_suit_the_output_are_refused(tmp_path, labels, message):
    with pytest.raises(InputError, match=message):
        goldgate.run(model(tmp_path, "MatMul", (3,), np.eye(3)), np.eye(2, 3), labels=labels)


@pytest.mark.parametrize(("labels", "accuracy"), [([-1, 1, -1, -1], 0.75), ([1, 1, 1, 1], 0.5)])
def test_a_model_whose_own_classes_are_negative_is_scored(tmp_path, labels, accuracy):
    s = Sketch()
    fitted = {"coefficients": [1.0, -1.0], "intercepts": [0.0], "classlabels_ints": [-1, 1]}
    fitted |= {"post_transform": "LOGISTIC", "domain": "ai.onnx.ml"}
    outputs = s.add("LinearClassifier", s.input(None, 2), outputs=2, **fitted)
    samples = np.array([[0, 1], [1, 0], [0, 2], [2, 0]], np.float32)
    result = goldgate.run(s.save(tmp_path, *outputs), samples, labels=labels, sim=SIM)
    assert result.outputs.ravel().tolist() == [-1, 1, -1, 1]
    assert result.accuracy["rtl"] == result.accuracy["float"] == accuracy
    assert "confusion" not in result.report, "its rows and columns count from class 0"
    assert not any("count as wrong" in note for note in result.notes)


def test_folders_of_pictures_and_masks_in_other_sizes(tmp_path):
    path = model(tmp_path, "Conv", (3, 4, 6), np.eye(3).reshape(3, 3, 1, 1))
    drawn = rng().integers(3, size=(3, 4, 6), dtype=np.uint8)
    masks = np.where(rng().random(drawn.shape) < 0.3, 0, drawn).astype(np.uint8)
    for folder in ("pictures", "masks"):
        (tmp_path / folder).mkdir()
    for n, times in enumerate((2, 3, 5)):
        picture, mask = (each[n].repeat(times, 0).repeat(times, 1) for each in (drawn, masks))
        Image.fromarray(255 * np.eye(3, dtype=np.uint8)[picture]).save(
            tmp_path / f"pictures/{n}.bmp"
        )
        mask = Image.fromarray(mask)
        mask.putpalette([9, 9, 9, 200, 0, 0, 0, 90, 0])
        mask.save(tmp_path / f"masks/{n}.png")
    options = {"labels": tmp_path / "masks", "sim": SIM}
    with pytest.raises(InputError, match="--resize"):
        goldgate.run(path, tmp_path / "pictures", **options)
    result = goldgate.run(path, tmp_path / "pictures", resize=True, **options)
    expected = metrics.jaccard_score(masks.ravel(), drawn.ravel(), average="macro")
    assert result.iou == pytest.approx(dict.fromkeys(("float", "golden", "rtl"), expected))
    assert result.pixel_accuracy["rtl"] == (masks == drawn).mean()
    assert any("4 high and 6 wide" in note for note in result.notes)
    named = load(path, tmp_path / "pictures", {"resize": "4x6", "limit": 2})
    np.testing.assert_array_equal(named.samples[0].argmax(axis=1), drawn[:2])
    assert main(["estimate", str(path), "--resize", "big", "--out", str(tmp_path / "out")]) == 2


def test_masks_of_two_levels_one_hot_masks_and_unscored_pixels():
    def iou(values, labels, meaning):
        return scores("masks", {"rtl": values}, labels, meaning)["iou"]["rtl"]

    chances, true = rng().random((2, 1, 4, 5)), rng().integers(2, size=(2, 4, 5))
    expected = metrics.jaccard_score(true.ravel(), chances.ravel() > 0.5)
    assert iou(chances, 255 * true, "probability") == iou(chances - 0.5, true, "logit") == expected

    logits, true = rng().normal(size=(2, 4, 5, 3)), rng().integers(3, size=(2, 4, 5))
    read = logits.argmax(axis=3)
    expected = pytest.approx(metrics.jaccard_score(true.ravel(), read.ravel(), average="macro"))
    assert iou(logits, np.eye(3)[true], "logit") == expected == iou(read, true, "class")
    expected = metrics.jaccard_score(true[0].ravel(), read[0].ravel(), average="macro")
    true[1] = 255
    assert iou(logits, true, "logit") == pytest.approx(expected)
