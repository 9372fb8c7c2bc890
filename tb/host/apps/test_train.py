"""`goldgate train` as a user meets it."""

import json
import signal

import numpy as np
import onnxruntime
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

import goldgate
from goldgate.apps.train.checkpoint import Checkpoint
from goldgate.apps.train.dataset import read_labelled
from goldgate.apps.train.export import to_onnx
from goldgate.apps.train.options import TrainOptions
from goldgate.apps.train.recipe import TrainingPlan, choose_recipe
from goldgate.apps.train.run import TrainingRun
from goldgate.apps.train.scores import score_entries
from goldgate.cli import main
from goldgate.defaults import TRAIN_STEPS
from goldgate.diagnose.waves import PERIOD_PS, Waves
from goldgate.engines.mlp.engine import ENGINE
from goldgate.errors import InputError
from goldgate.flows.accuracy import class_scores
from goldgate.flows.open_bundle import open_bundle
from goldgate.flows.prepare import prepare
from goldgate.golden import mlp
from goldgate.report.progress import Progress
from goldgate.tools.sources import RTL
from tb.bench import SIM, count
from tb.mlp.cases import CONFIG, LONG_ON_ICARUS, golden_steps

NAMES = ("<b>low", "middle", "top")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Three named classes, and features of very different scales, one of them constant."""
    generator = np.random.default_rng(0)
    labels = generator.integers(0, 3, 60)
    features = generator.normal(labels[:, None], 0.2, (60, 3)) * [1, 500, 0] + [0, 9000, 7]
    path = tmp_path_factory.mktemp("data") / "my data.csv"
    rows = (
        f"{a:.3f},{b:.1f},{c},{NAMES[n]}" for (a, b, c), n in zip(features, labels, strict=True)
    )
    path.write_text("\n".join(["a,b,c,kind", *rows]))
    return path


def plan_of(source, label=None, **options):
    data = read_labelled(source, label, task=options.get("task"))
    return TrainingPlan(data, choose_recipe(data, TrainOptions(**options)))


def command(out, *arguments):
    status = main(["train", *map(str, arguments), "--sim", SIM, "--out", str(out)])
    return status, json.loads((out / "report.json").read_text())


def test_xor_is_learnt_and_reported(tmp_path, capsys):
    epochs = count(150, icarus=3)
    status, report = command(tmp_path, "xor", "--boards", 2, "--hidden", 3, "--epochs", epochs)
    assert status == 0 and report["bit_exact"] and report["layers"] == [2, 3, 1]
    assert report["boards"] == len(report["weights_sha256"]) == 2
    assert len(set(report["weights_sha256"])) == 1 and report["link"]["retransmits"] == 0
    cycles = report["cycles"]
    assert 0 < cycles["allreduce"] <= 50 < cycles["step"] <= cycles["total"] / epochs + 5
    assert report["loss"]["rtl"] == pytest.approx(report["loss"]["float"], abs=2e-3)
    assert SIM == "icarus" or report["accuracy"] == {"rtl": 1, "float": 1}
    assert f"{epochs} steps on 2 boards match" in capsys.readouterr().out


def test_one_sigmoid_output_is_scored_as_two_classes():
    scores, labels = np.array([[0.1], [0.9], [0.6], [0.2]]), np.array([0, 1, 0, 0])
    entries = class_scores({"rtl": scores}, labels, "probability")
    assert entries["confusion"].tolist() == [[2, 1], [0, 1]]


@LONG_ON_ICARUS
@pytest.mark.parametrize("during", [(Progress, "advance"), (TrainingRun, "scores")])
def test_an_interrupted_run_resumes_to_the_epochs_that_it_was_asked_for(
    tmp_path, monkeypatch, capsys, during
):
    options = {"hidden": 3, "sim": SIM}
    whole = goldgate.train("xor", epochs=4, **options)
    with monkeypatch.context() as patch:
        patch.setattr("goldgate.apps.train.run._JOB_STEPS", 3)
        patch.setattr(*during, lambda *_: signal.raise_signal(signal.SIGINT))
        words = ["train", "xor", "--epochs=4", "--hidden=3", f"--sim={SIM}", f"--out={tmp_path}"]
        assert main(words) == 130
    assert f"from step 3, run it again with --resume {tmp_path}\n" in capsys.readouterr().err
    resumed = goldgate.train("xor", resume=tmp_path, boards=2, sim=SIM)
    assert (resumed.first_step, resumed.steps) == (3, 4)
    assert resumed.weights_sha256 == whole.weights_sha256[:1] * 2


@LONG_ON_ICARUS
def test_a_resumed_run_on_a_noisy_line_ends_with_the_same_weights(tmp_path, table):
    recipe, epochs = (
        ("--hidden", "5,4", "--batch", 13, "--seed", 3, "--lr", 0.2),
        count(12, icarus=2),
    )
    _, whole = command(tmp_path / "whole", table, *recipe, "--epochs", epochs)
    out = tmp_path / "parts"
    command(out, table, *recipe, "--epochs", 1)
    noisy = ("--bit-error-rate", 5e-4, "--clock-ppm", 200)
    _, resumed = command(out, table, "--resume", out, "--epochs", epochs, *noisy)
    for key in ("weights_sha256", "loss", "accuracy", "steps"):
        assert resumed[key] == whole[key]
    assert resumed["first_step"] == 4 and resumed["link"]["retransmits"] > 0
    assert Checkpoint.load(out / "checkpoint.old.npz").steps == 4
    assert SIM == "icarus" or whole["accuracy"]["rtl"] == 1

    held_out = np.load(out / "held_out.npz")["x"]
    scores = onnxruntime.InferenceSession(out / "model.onnx").run(None, {"features": held_out})[0]
    plan = plan_of(table, hidden=(5, 4), batch=13, seed=3)
    expected = mlp.forward(
        Checkpoint.load(out).weights, plan.codes(plan.held_out), plan.recipe.functions
    )[-1]
    assert np.abs(scores - expected / mlp.ONE).max() < 2e-3
    assert goldgate.estimate(out / "model.onnx").macs == 3 * 5 + 5 * 4 + 4 * 3


def read_for_model(folder, training, inputs, trained_label="3", **options):
    """The samples that `goldgate run` takes from one table, for a model trained on another."""
    for name, text in (("training.csv", training), ("inputs.csv", inputs)):
        (folder / name).write_text(text.replace(" ", "\n"))
    plan = plan_of(folder / "training.csv", trained_label, hidden=2)
    (folder / "model.onnx").write_bytes(to_onnx(plan, plan.first_weights()).SerializeToString())
    return prepare(folder / "model.onnx", folder / "inputs.csv", **options).given


PETS = "a,class,pet 1,2,cat 3,4,dog 5,7,emu"


@pytest.mark.parametrize(
    ("training", "inputs", "labels"),
    [
        (PETS, "a,class,pet 1,2,cat 3,4,dog", [0, 1]),
        (PETS, "a,class,pet 1,2,emu 3,4,dog", [2, 1]),
        (PETS, "pet,class,more,a emu,2,9,1 dog,4,9,3", [2, 1]),
        (PETS, "1,2,emu 3,4,dog", [2, 1]),
        (PETS, "class,a 2,1 4,3", None),
        (PETS, "CLASS,A_,Pet 2,1,emu 4,3,dog", [2, 1]),
        ("Id,b,pet 1.5,2,cat 3,4,dog", "Id,b 1,2 3,4", None),
        ("a,b,sign 1,2,-1 3,5,1", "a,b,sign 1,2,1 3,4,-1", [1, 0]),
        ("1,2,100 3,5,200 4,4,300", "a,b,c 1,2,300 3,4,200", [2, 1]),
        ("a,b,grade 1,2,3 3,5,5", "a,b,grade 1,2,5 3,4,3.0", [5, 3]),
    ],
)
def test_a_trained_model_reads_a_table_as_its_training_did(tmp_path, training, inputs, labels):
    given = read_for_model(tmp_path, training, inputs)
    assert given.inputs["features"].tolist() == [[1, 2], [3, 4]]
    assert labels == (None if given.labels is None else given.labels.tolist())


PAINT = "size,colour,pet 1,red,cat 3,blue,dog 5,,emu"


@pytest.mark.parametrize(
    ("training", "inputs"),
    [
        (PAINT, "size,colour,pet 1,red,cat 3,blue,dog"),
        (PAINT, "Pet,COLOUR,Size cat,red,1 dog,blue,3"),
        (PAINT, "size,colour,pet 1,RED,Cat 3,blue.,DOG"),
        (PAINT, "1,red,cat 3,blue,dog"),
        (PAINT, "size,colour=,colour=blue,colour=red,pet 1,0,0,1,cat 3,0,1,0,dog"),
        (PAINT, "1,0,0,1,cat 3,0,1,0,dog"),
        ("1,red,cat 3,blue,dog 5,,emu", "size,colour,pet 1,red,cat 3,blue,dog"),
        ("n(1=a),c=d,pet 1,r=1,cat 3,b=2,dog 5,,emu", "n(1=a),c=d,pet 1,r=1,cat 3,b=2,dog"),
        (
            "n,line,pet 1,7,cat 3,5,dog 5,,emu 5,3b,emu 5,3b,emu 5,3b,emu",
            "n,line,pet 1,7,cat 3,5,dog",
        ),
    ],
)
def test_a_trained_model_expands_categories_as_its_training_did(tmp_path, training, inputs):
    given = read_for_model(tmp_path, training, inputs)
    trained_on = read_labelled(tmp_path / "training.csv", "3").features
    assert given.inputs["features"].tolist() == trained_on[:2].tolist()
    assert trained_on[:2, -2:].tolist() == [[0, 1], [1, 0]] and given.labels.tolist() == [0, 1]
    assert not any("left out" in note for note in given.notes)


def test_a_new_category_is_refused_with_its_line(tmp_path):
    with pytest.raises(InputError, match=r"line 3, 'colour': 'green' is no category.*blue, red"):
        read_for_model(tmp_path, PAINT, "size,colour,pet 1,red,cat 3,green,dog")


@pytest.mark.parametrize("inputs", ["1,5,6 0,7,8", "y,a,b 1,5,6 0,7,8", "5,6 7,8"])
def test_a_label_that_came_first_with_no_header_is_no_feature(tmp_path, inputs):
    given = read_for_model(tmp_path, "1,5,6 0,7,8", inputs, trained_label="1")
    assert given.inputs["features"].tolist() == [[5, 6], [7, 8]]


def test_a_model_of_several_quantities_finds_their_columns(tmp_path):
    rows = " ".join(f"{n},{n / 7},{n / 3}" for n in range(30))
    given = read_for_model(tmp_path, f"a,u,v {rows}", "V,a,u 0.5,1,2.5", trained_label="u,v")
    assert given.labels.tolist() == [[2.5, 0.5]]


def test_other_names_go_by_place_if_the_user_says_so(tmp_path):
    given = read_for_model(tmp_path, PETS, "u,v,w 1,2,emu 3,4,dog", header=False)
    assert (given.inputs["features"].tolist(), given.labels.tolist()) == ([[1, 2], [3, 4]], [2, 1])


def test_a_trained_model_and_its_bundle_take_raw_bytes_and_columns_by_name(tmp_path):
    read_for_model(tmp_path, PAINT, PAINT)
    (swapped := tmp_path / "swapped.csv").write_text("colour,size,pet\nred,1,emu\nblue,3,dog\n")
    model, features = tmp_path / "model.onnx", np.array([[1, 0, 0, 1], [3, 0, 1, 0]], np.uint8)
    goldgate.compile(model, features, min_snr=-200, out=tmp_path / "bundle")
    for inputs in (features, swapped):
        for opened in (prepare(model, inputs), open_bundle(tmp_path / "bundle", inputs)):
            assert opened.given.inputs["features"].tolist() == features.tolist()
    assert opened.given.labels.tolist() == [2, 1]


def test_labels_from_another_file_keep_the_numbers_of_training(tmp_path):
    given = read_for_model(tmp_path, PETS, "a,class 1,2 3,4", labels=["emu", "dog"], limit=1)
    assert (given.labels.tolist(), given.classes) == ([2], ("cat", "dog", "emu"))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("a,class,pet 1,2,fox 3,4,dog", "not trained on the label 'fox'.*cat, dog, emu"),
        (
            "a,pet 1,cat 3,dog",
            "no column 'class' among its 2 columns, and the model takes 2: a, class",
        ),
        ("kind,size,pet 2,1,cat 4,3,dog", "Name them so, or .* give --header no"),
    ],
)
def test_a_table_that_does_not_suit_a_trained_model_is_refused(tmp_path, inputs, message):
    with pytest.raises(InputError, match=message):
        read_for_model(tmp_path, PETS, inputs)


def test_the_default_recipe_reads_the_digits():
    """In the golden model, with which the other tests compare the RTL."""
    plan = plan_of("digits")
    assert plan.data.fingerprint == read_labelled(load_digits(return_X_y=True)).fingerprint
    assert (plan.sizes, len(plan.held_out)) == ((64, 32, 10), 359)
    assert not set(plan.held_out) & set(plan.training)
    assert sorted(np.concatenate([*plan.rows(12, 24)])) == list(plan.training)
    program = ENGINE.compile(plan.sizes, CONFIG, plan.recipe.functions)
    steps = golden_steps(plan.first_weights(), map(plan.batch, plan.rows(0, TRAIN_STEPS)), program)
    outputs = mlp.forward(steps[-1].weights, plan.codes(plan.scored), plan.recipe.functions)[-1]
    assert score_entries(plan, {"golden": outputs})["accuracy"]["golden"] >= 0.97


@pytest.mark.nightly
@pytest.mark.skipif(SIM == "icarus", reason="two million cycles")
def test_the_digits_reach_95_percent_in_the_rtl(tmp_path):
    accuracy = goldgate.train("digits", out=tmp_path).accuracy
    assert accuracy["rtl"] >= 0.95 and abs(accuracy["rtl"] - accuracy["float"]) <= 0.005
    ran = goldgate.run(tmp_path / "model.onnx", tmp_path / "held_out.npz", jobs=1)
    assert ran.bit_exact and ran.accuracy["rtl"] >= 0.95


@pytest.mark.nightly
@pytest.mark.skipif(SIM == "icarus", reason="half a million cycles")
def test_a_network_on_raw_features_keeps_its_accuracy_in_goldgate_run(tmp_path):
    """Two classes, and features that range from thousandths to thousands."""
    trained = goldgate.train(load_breast_cancer(return_X_y=True), hidden=8, out=tmp_path)
    ran = goldgate.run(tmp_path / "model.onnx", tmp_path / "held_out.npz", jobs=1)
    assert ran.bit_exact and ran.accuracy["rtl"] >= trained.accuracy["rtl"] - 0.02 > 0.9


def with_a_bug(folder, name, right, wrong, **options):
    """On Icarus, which needs no time to build."""
    [source] = RTL.rglob(name)
    text = source.read_text()
    assert right in text
    (folder / name).write_text(text.replace(right, wrong))
    return goldgate.train("xor", hidden=3, sim="icarus", rtl=folder, out=folder, **options)


def test_rtl_that_rounds_wrongly_is_located_and_saves_no_model(tmp_path):
    result = with_a_bug(tmp_path, "gg_mac.sv", " + SUM_W'(product[DROP-1])", "", boards=1, epochs=2)
    found = result.mismatch  # the first layer multiplies by 1 and -1, and so rounds nothing
    assert result.exit_status == 1 and (found["step"], found["layer"]) == (1, "layer 2")
    assert not [*tmp_path.glob("*.onnx"), *tmp_path.glob("*.npz")]
    node = "ring_harness.g_board[0].node"
    waves = Waves(tmp_path / "waves.fst", node)
    word = waves.value(f"{node}.m0_axi_wdata", found["cycle"] * PERIOD_PS)
    assert found["actual"] % 2**32 in divmod(word, 2**32)


@pytest.mark.nightly
def test_rtl_that_hangs_is_reported_with_its_states(tmp_path, monkeypatch):
    monkeypatch.setattr("goldgate.sim.ring._PATIENCE_CYCLES", 500)
    bug = ("gg_mlp_streamer.sv", "step && tile_ends;", "1'b0;")
    result = with_a_bug(tmp_path, *bug, boards=1, epochs=1)
    assert result.exit_status == 1 and result.fault["step"] == 1
    assert any(name.endswith("sequencer.state") for name in result.fault["states"])
    assert goldgate.debug(tmp_path).summary == result.fault["message"]


def test_a_failed_run_keeps_the_earlier_checkpoint_and_none_of_its_model(tmp_path):
    goldgate.train("xor", hidden=3, boards=1, epochs=1, sim="icarus", out=tmp_path)
    earlier = (tmp_path / "checkpoint.npz").read_bytes()
    bug = ("gg_mac.sv", " + SUM_W'(product[DROP-1])", "")
    assert with_a_bug(tmp_path, *bug, boards=1, epochs=2, resume=tmp_path).exit_status == 1
    kept = {
        path.name: path.read_bytes() for path in [*tmp_path.glob("*.np*"), *tmp_path.glob("*.onnx")]
    }
    assert kept == {"checkpoint.npz": earlier, "checkpoint.old.npz": earlier}
    with pytest.raises(InputError, match="is an input"):
        goldgate.train("xor", epochs=2, resume=tmp_path / "checkpoint.old.npz", out=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boards": 9}, "--boards must be a whole number from 1 to 8"),
        ({"epochs": 0}, "--epochs must be a whole number of at least 1"),
        ({"batch": 0}, "--batch must be a whole number of at least 1"),
        ({"lr": float("nan")}, "--lr must be"),
        ({"momentum": 1}, "--momentum must be from 0 to 0.999"),
        ({"activation": "gelu"}, "--activation must be tanh or relu"),
        ({"hold_out": 4}, "--hold-out must be below the 4 samples"),
        ({"task": "regression", "loss": "cross-entropy"}, "regression has linear outputs"),
        ({"start": "a", "resume": "b"}, "leave --start out"),
        ({"seed": -1}, "--seed must be"),
        ({"bit_error_rate": 0.01}, "--bit-error-rate must be from 0 to 0.001"),
        ({"hidden": 5000}, "1 to 4,095 units"),
        ({"labels": [0, 0, 0, 1]}, "the labels come with xor: leave out --labels"),
        ({"resize": True}, "--resize needs a height and a width"),
        ({"hidden": [4, 4, 4, 4]}, "at most 3 hidden layers"),
        ({"hidden": [300, 300]}, "needs TILES of 1,520.*--param TILES=2048"),
        ({"params": {"TILES": 100}}, "power of two"),
        ({"resume": "no such folder"}, "there is no checkpoint"),
    ],
    ids=str,
)
def test_a_bad_option_is_refused_with_its_remedy(options, message):
    with pytest.raises(InputError, match=message):
        goldgate.train("xor", **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\0", "is no CSV file"),
        ("a\n1\n2\n", "has one column"),
        ("a,y\n1,0.5\n2,1.5\n", "Give --task classification or --task regression"),
        ("a,y\n1,3\n2,3\n", "the same label"),
        ("sex,a,y\nfox,1,0\nFox,2,1\n", "the column 'sex' .* look like one"),
        ("a,y\n1,cat\n2,dog\n3,Cat.\n", "'Cat.' and 'cat', which look like one"),
        ("a,y\n1,0\n,1\n", "line 3, 'a': the cell is empty"),
        ("a,y\n1e300,0\n1,1\n", "feature 1 of sample 1 is not a finite float32"),
        ("a,y\n" + "".join(f"{n},{n}\n" for n in range(30)), "30 different whole numbers.*--task"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        goldgate.train(tmp_path / "data.csv")


@pytest.mark.parametrize(
    ("labels", "numbers", "classes"),
    [
        ([-1, 1, -1], [0, 1, 0], ("-1", "1")),
        ([2.0, 0, 2], [2, 0, 2], ("0", "1", "2")),
        (["a", "A", "a"], [1, 0, 1], ("A", "a")),
    ],
)
def test_small_whole_labels_are_class_numbers_and_others_are_numbered_in_order(
    labels, numbers, classes
):
    data = read_labelled((np.eye(3), labels))
    assert (data.labels.tolist(), data.classes) == (numbers, classes)


def test_a_batch_is_cut_to_the_data_and_then_checked_against_its_limit():
    data = np.arange(3000)[:, None], np.arange(3000) % 2
    with pytest.raises(InputError, match="--batch must be 1 to 2,047, not 4,096"):
        plan_of(data, batch=4096)
    assert plan_of("xor", batch=4096).recipe.batch == 4


def test_a_checkpoint_that_does_not_suit_is_refused(tmp_path, table):
    plan, path = plan_of("xor", hidden=3), tmp_path / "checkpoint.npz"
    weights = plan.first_weights()
    Checkpoint(plan.recipe, plan.data.fingerprint, 5, weights, weights, [(0, 0)] * 5).save(path)

    def refused(message, data="xor", **options):
        with pytest.raises(InputError, match=message):
            goldgate.train(data, resume=tmp_path, **options)

    refused("other data", table)
    refused("has --hidden 3", hidden=4)
    refused("has --loss cross-entropy", loss="squared-error")
    refused("already has 5 epochs")
    Checkpoint(plan.recipe, plan.data.fingerprint, 5, weights[::-1], weights).save(path)
    refused("do not suit its network")
    path.write_bytes(path.read_bytes()[:-100])
    refused("is damaged")
    np.savez(path, header=json.dumps({"format_version": 3}))
    refused("format version 3")
