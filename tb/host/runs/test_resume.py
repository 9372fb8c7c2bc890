"""A new process finds the batches that an interrupted one kept, on every engine."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from goldgate import golden
from goldgate.engines.bus import BatchResult
from goldgate.flows.open_bundle import open_bundle
from goldgate.runs.job import Job
from goldgate.runs.resume import FinishedBatches

ROOT = Path(__file__).parents[3]


def checkpoints(folder):
    """With its samples: of each engine's bundle, and of its graph compiled afresh."""
    for engine in ("array", "lstm", "stream"):
        target = open_bundle(ROOT / "tb/host/bundle/version_1" / engine, None).target
        for stored in (target.stored, None):
            job = Job.compile(target.engine, target.config, target.graph, stored=stored)
            yield FinishedBatches(job, Path(folder)), target


def keep(folder):
    """Golden outputs stand in for the RTL's, as only the naming is in question."""
    for number, (checkpoint, target) in enumerate(checkpoints(folder)):
        outputs = golden.trace(target.graph, target.codes)
        checkpoint.save(target.codes, BatchResult(outputs, number, number, {}))


def test_another_process_finds_each_batch_and_no_other(tmp_path):
    script = "import sys, tb.host.runs.test_resume as test; test.keep(sys.argv[1])"
    subprocess.check_call([sys.executable, "-c", script, tmp_path], cwd=ROOT)
    for number, (checkpoint, target) in enumerate(checkpoints(tmp_path)):
        kept = checkpoint.load(target.codes)
        assert kept, f"{target.engine.name}, {'fresh' if number % 2 else 'stored'}: not found"
        assert (kept.batch.cycles, kept.failure) == (number, None)
        assert checkpoint.load([codes[:1] for codes in target.codes]) is None
    assert number == 5


@pytest.mark.parametrize("damage", ["empty", "cut", "no archive", "other values", "other shape"])
def test_a_damaged_batch_is_not_found_and_a_users_file_is_not_cleared(tmp_path, damage):
    kept, target = next(checkpoints(tmp_path))
    outputs = golden.trace(target.graph, target.codes)
    change = {"other values": lambda codes: codes ^ 1, "other shape": lambda codes: codes[:0]}
    outputs = {name: change.get(damage, np.copy)(codes) for name, codes in outputs.items()}
    kept.save(target.codes, BatchResult(outputs, 1, 1, {}))
    [path] = tmp_path.iterdir()
    content = path.read_bytes()
    path.write_bytes({"empty": b"", "cut": content[:-99], "no archive": b"x"}.get(damage, content))
    assert kept.load(target.codes) is None
    (tmp_path / "mine.npz").touch()
    kept.clear()
    assert [path.name for path in tmp_path.iterdir()] == ["mine.npz"]
