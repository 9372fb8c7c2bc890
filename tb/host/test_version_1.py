"""Replays, checkpoints and reports that goldgate 0.1.0 wrote open, and give the same results.

Never write the archives in version_1/ again: a change that fails here would refuse what users have
stored. In them, @FOLDER@ stands for the user's folder and @ROOT@ for the checkout.
bundle/test_stored.py has the bundles.
"""

import base64
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import goldgate
from goldgate.diagnose.recording import load
from goldgate.diagnose.replay import Replay
from goldgate.diagnose.transcript import play
from goldgate.diagnose.version_1 import migrate
from goldgate.diagnose.waves import PERIOD_PS, Waves
from goldgate.report.result import Result
from goldgate.sim.session import Session
from goldgate.tools.sources import Design
from tb.host.diagnose.test_planted_bugs import on_the_bus

ROOT = Path(__file__).parents[2]


def unpack(name, folder):
    with zipfile.ZipFile(Path(__file__).with_name("version_1") / f"{name}.zip") as archive:
        archive.extractall(folder)
    for path in folder.glob("replay.json"):
        text = path.read_text().replace("@FOLDER@", str(folder))
        path.write_text(text.replace("@ROOT@", str(ROOT)))


@pytest.mark.parametrize(
    ("name", "later"),
    [("array_run", 5), ("stream_run", 0), ("training", 0), ("training_in_parts", -20)],
)
def test_a_replay_shows_the_same_wrong_value_until_the_rtl_is_mended(tmp_path, name, later):
    """The bug is in the user's copy of one module, which has no gg_ prefix.

    Today's hardware sends that value `later` by some cycles, and `debug` finds it again. Each part
    of `training_in_parts` has five samples, which filled the memories of its two boards.
    """
    unpack(name, tmp_path)
    stored = json.loads((tmp_path / "report.json").read_text())["mismatch"]

    def replayed():
        cycle = goldgate.debug(tmp_path).window[1]
        assert cycle == stored["cycle"] + later
        replay = replace(load(tmp_path, [Replay]), cycle=cycle)
        return on_the_bus(Waves.of_harness(tmp_path / "debug/waves.fst"), replay)

    assert replayed() == stored["actual"]
    [faulty] = (tmp_path / "mine").iterdir()
    [mended] = (ROOT / "rtl").rglob(f"gg_{faulty.name}")
    faulty.rename(faulty.with_name(mended.name)).write_text(mended.read_text())
    assert replayed() == stored["expected"]


def test_a_replay_that_takes_longer_now_still_shows_its_wrong_value(tmp_path):
    """Its depthwise layer has many outputs that rightly have the wrong one's value."""
    unpack("array_depthwise_run", tmp_path)
    stored = json.loads((tmp_path / "report.json").read_text())["mismatch"]
    cycle = goldgate.debug(tmp_path).window[1]
    replay = replace(load(tmp_path, [Replay]), cycle=cycle)
    assert on_the_bus(Waves.of_harness(tmp_path / "debug/waves.fst"), replay) == stored["actual"]
    mended = replace(replay, generated={})
    assert on_the_bus(mended.record(tmp_path), mended) == stored["expected"]


@pytest.mark.parametrize(
    "name",
    [
        "array_programs",
        "array_programs_int16",
        pytest.param("array_programs_two_pixels", marks=pytest.mark.nightly),
        pytest.param("array_programs_default", marks=pytest.mark.nightly),
    ],
)
def test_a_translated_program_gives_what_the_former_array_gave(tmp_path, name):
    """Each has a driver's calls, and the `loads` with which the array of 0.1.0 answered them.

    All but the first archive have sliding depthwise layers, and the second has 16-bit tables.
    """
    unpack(name, tmp_path)
    for old in json.loads((tmp_path / "programs.json").read_text()):
        old |= {"kind": "Replay", "top": "array_soc", "rtl": None, "generated": {}}
        new, loads = migrate(old), []
        with Session(Design(new["top"], new["parameters"]), "verilator") as session:
            for call in new["calls"]:
                if call[0] == "load":
                    loads.append(base64.b64encode(session.load(*call[1:])).decode())
                else:
                    play([call], session)
        assert loads and loads == old["loads"], old["layers"]


def test_the_replay_of_a_bench_finds_its_moved_module(tmp_path):
    unpack("moved_bench", tmp_path)
    assert "goes_wrong_late" in goldgate.debug(tmp_path).summary
    waves = Waves(tmp_path / "debug/waves.fst", "echo_register")
    values = [waves.value("echo_register.q", c * PERIOD_PS) for c in (15_000, 17_000, 20_012)]
    assert values == [None, 4, 5]


def test_the_replay_of_a_bench_finds_its_renamed_top(tmp_path):
    unpack("bench_of_rtl", tmp_path)
    goldgate.debug(tmp_path)
    waves = Waves(tmp_path / "debug/waves.fst", "gg_round_robin_arbiter")
    winners = {waves.value(f"{waves.top}.winner", cycle * PERIOD_PS) for cycle in range(10, 100)}
    assert winners == set(range(5))


def test_a_checkpoint_resumes_to_the_same_weights_and_report(tmp_path):
    unpack("checkpoint", tmp_path)
    whole, half = json.loads((tmp_path / "whole/report.json").read_text()), tmp_path / "half"
    resumed = goldgate.train("xor", resume=half, out=half, epochs=4, boards=1, sim="icarus").report
    assert resumed.keys() >= whole.keys() and resumed["format_version"] == whole["format_version"]
    for key in ("weights_sha256", "loss", "accuracy", "steps"):
        assert resumed[key] == whole[key]


def test_a_checkpoint_still_takes_the_last_column_for_its_label(tmp_path):
    """Its table's first column is called `class`."""
    unpack("table_checkpoint", tmp_path)
    whole = json.loads((tmp_path / "whole/report.json").read_text())
    options = {"resume": tmp_path / "half", "epochs": 2, "boards": 1, "sim": "icarus"}
    assert goldgate.train(tmp_path / "t.csv", **options).weights_sha256 == whole["weights_sha256"]


@pytest.mark.parametrize("name", ["array_run", "training"])
def test_a_report_is_still_shown(tmp_path, capsys, name):
    unpack(name, tmp_path)
    result = Result(json.loads((tmp_path / "report.json").read_text()))
    result.show()
    assert result.exit_status == 1 and result.mismatch["layer"] in capsys.readouterr().out
