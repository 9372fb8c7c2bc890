"""`goldgate run DIR` runs the stored program, whatever today's compiler would make of the graph.

version_1/ has the data files of bundles as they were first written. Never write them again: a
change that fails here would refuse what users have stored. Each archive there was written by
goldgate 0.1.0 too, and has expected.npz: samples, and the codes and values of each output.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate import golden
from goldgate.bundle.model import Bundle
from goldgate.bundle.runner import Accelerator
from goldgate.engines.array import engine as array
from goldgate.engines.lstm import engine as lstm
from goldgate.engines.stream import engine as stream
from goldgate.errors import InputError
from goldgate.flows.open_bundle import open_bundle
from goldgate.sim.session import Session
from tb.bench import SIM
from tb.board import cases
from tb.host.bundle.test_format import other_model, seal

VERSION_1 = Path(__file__).with_name("version_1")
ARCHIVES = sorted(path.stem for path in VERSION_1.glob("*.zip"))


def unpacked(name, folder):
    """The samples of an archive, and what goldgate 0.1.0 gave for them."""
    with zipfile.ZipFile(VERSION_1 / f"{name}.zip") as archive:
        archive.extractall(folder)
    with np.load(folder / "expected.npz") as arrays:
        return [tuple(arrays[key] for key in arrays if key[0] == letter) for letter in "xcy"]


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_version_1_graph_gives_the_same_codes_and_is_stored_as_version_2(tmp_path, name):
    samples, codes, values = unpacked(name, tmp_path / "old")
    old = Bundle.read(tmp_path / "old")
    assert bool(old.notes) == (old.engine.name == "array"), "only its instruction set has changed"
    cases.write(old, tmp_path / "new")
    assert json.loads((tmp_path / "new/bundle.json").read_text())["format_version"] == 2
    for folder in ("old", "new"):
        target = open_bundle(tmp_path / folder, samples).target
        found, ports = golden.run(target.graph, target.codes), target.graph.outputs
        assert_same([found[port.tensor.name] for port in ports], codes)
        assert_same([golden.decode(port, found[port.tensor.name]) for port in ports], values)


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_version_1_graph_still_compiles(tmp_path, name):
    """It must, for the day when its program's instruction set is gone."""
    unpacked(name, tmp_path)
    old = Bundle.read(tmp_path)
    assert not old.engine.refusals(old.contents.graph, old.config)
    new = cases.bundle_of(old.engine.name, old.config, old.contents.graph, old.contents.samples)
    assert new.contents.answers.keys() == old.contents.answers.keys()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.nightly] * name.startswith("stream"))
        for name in ARCHIVES
    ],
)
def test_a_version_1_program_gives_the_same_outputs_on_the_rtl(tmp_path, name):
    samples, _, values = unpacked(name, tmp_path)
    result = goldgate.run(tmp_path, samples, sim=SIM, jobs=1)
    assert result.bit_exact
    assert_same(result.all_outputs.values(), values)


@pytest.mark.parametrize("engine", cases.CASES)
def test_a_program_for_another_instruction_set_is_compiled_again(bundles, copy, engine):
    folder = copy(engine)
    for name in ("data/program.json", "stages.json"):
        (folder / name).write_text("what no goldgate of today can read")
    seal(folder, instruction_set=0)
    result = goldgate.run(folder, sim="icarus" if engine == "stream" else SIM, limit=1)
    assert result.bit_exact and "stored graph was compiled again" in " ".join(result.notes)
    assert Bundle.read(folder).contents.files() == bundles(engine)[0].contents.files()
    with pytest.raises(InputError, match=r"version 0 of .* instruction set"):
        Accelerator(folder)


def test_a_bundle_that_is_compiled_again_reads_samples_as_before(copy):
    columns = {"names": ["depth", "kind"], "classes": ["rock", "sand"]}
    seal(folder := copy("array"), pixel_max=[255], trained_on=columns)
    before = Bundle.read(folder).contents
    seal(folder, instruction_set=0)
    after = Bundle.read(folder).contents
    assert before.trained and (after.pixel_max, after.trained) == ([255], before.trained)


def test_a_bundle_from_before_a_parameter_keeps_its_hardware(copy):
    values = Bundle.read(folder := copy("array")).contents.parameters
    earlier = {"QUADS": 0, "LOAD_PORTS": 1}
    assert not earlier.items() & values.items()
    seal(folder, parameters={name: values[name] for name in values.keys() - earlier.keys()})
    assert Bundle.read(folder).config.values == values | earlier


def test_new_weights_suit_hardware_that_was_built_from_a_version_1_stages_file(tmp_path):
    """The driver loads a program only if it has the signature that the hardware reports."""
    old = Bundle.read(VERSION_1 / "stream").program
    first = cases.stream(2, BUILT=str(VERSION_1 / "stream"))
    second = cases.stream(3, BUILT=str(cases.write(first, tmp_path)))
    for new in (first.program, second.program):
        assert new.signature == old.signature == 2915549562 and new.checksum != old.checksum
    assert cases.stream(1, BUILT=str(VERSION_1 / "stream")).program.tables == old.tables


def test_a_signature_comes_from_the_stages_and_not_from_their_names(monkeypatch):
    signature = cases.stream().program.signature
    monkeypatch.setattr("goldgate.engines.stream.top.TOP", "renamed")
    renamed = cases.stream().program
    assert "module renamed" in renamed.top and renamed.signature == signature
    changes = [{"DSP": 40}, {"SPARE_BITS": 3}, {"PICTURES": 3}, {"CAMERA_WIDTH": 30}]
    others = {cases.stream(**cases.READER | change).program.signature for change in changes}
    assert len(others - {signature}) == len(changes)


@pytest.mark.parametrize("engine", ["lstm", "stream"])
def test_a_version_1_bundle_runs_with_no_compiler(monkeypatch, engine):
    for module, name in ((lstm, "compile_graph"), (stream, "plan")):
        monkeypatch.delattr(module, name)
    result = goldgate.run(VERSION_1 / engine, sim="icarus" if engine == "stream" else SIM, jobs=1)
    assert (result.bit_exact, result.samples) == (True, 2)


def test_a_changed_compiler_leaves_a_bundle_as_it_was(bundles, monkeypatch):
    """The changed one keeps every tensor, and the bus is watched for which program it gets."""
    (bundle, folder), compilation, stored = bundles("array"), array.Compilation, []
    graph, store = bundle.contents.graph, Session.store
    kept = [layer.output for layer in graph.layers[:3]]
    monkeypatch.setattr(array, "Compilation", lambda _, size, *__: compilation(graph, size, kept))
    changed = bundle.engine.compile(graph, bundle.config)
    monkeypatch.setattr(Session, "store", lambda *call: (stored.append(call[2]), store(*call)))
    assert goldgate.run(folder, sim=SIM, limit=1).bit_exact
    assert bundle.program.code in stored and changed.code not in stored


def test_stored_weights_that_are_not_the_graphs_fail_the_run(copy):
    folder = copy("lstm")
    other_model(folder, "program")
    seal(folder)
    result = goldgate.run(folder, sim=SIM, limit=1)
    assert not result.bit_exact and "stored program" in result.notes[-1]


def test_a_reader_runs_its_stored_tables_on_its_stored_stages(copy):
    folder = copy("stream")
    other = cases.stream(2, BUILT=str(folder))
    for name, content in other.contents.files().items():
        if "program" in name:
            (folder / name).write_bytes(content)
    seal(folder)
    assert open_bundle(folder, None).target.stored.program.tables == other.program.tables
    with pytest.raises(InputError, match="with DSP=12, not DSP=40"):
        open_bundle(folder, None, params={"DSP": 40})
    blueprint = cases.stream(1, DSP=40).program.blueprint
    (folder / "stages.json").write_text(blueprint.as_json())
    seal(folder, parameters=blueprint.parameters)
    with pytest.raises(InputError, match="for other stages"):
        open_bundle(folder, None)
