"""`goldgate run DIR` runs the stored program, whatever today's compiler would make of the graph.

version_1/ has the data files of bundles as they were first written. Never write them again: a
change that fails here would refuse what users have stored.
"""

from pathlib import Path

import pytest

import goldgate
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


@pytest.mark.parametrize("engine", cases.CASES)
def test_a_version_1_bundle_runs_with_no_compiler(monkeypatch, engine):
    for module, name in ((array, "Compilation"), (lstm, "compile_graph"), (stream, "plan")):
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
