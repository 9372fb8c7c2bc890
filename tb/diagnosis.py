"""What the regression adds to a failure's report, and to WAVES=1, for tests of whole engines."""

import os
import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest

from goldgate.engines.bus import HardwareError
from goldgate.sim.scoreboard import MismatchError
from goldgate.sim.session import WAVES_VARIABLE
from goldgate.verify.bench import output_directory
from tb.bench import NIGHTLY, SEED, SIM, WAVES

ROOT = Path(__file__).parents[1]
_recorded_into = set()


def directory_of(item):
    return output_directory(item, SIM)


def command_for(item):
    line = f"make SIM={SIM} SEED={SEED} TEST={shlex.quote(item.nodeid)}" + " NIGHTLY=1" * NIGHTLY
    return line + (f" DATA={shlex.quote(data)}" if (data := os.environ.get("DATA")) else "")


@contextmanager
def diagnosed(engine, config, graph, codes, simulator=SIM, rtl=None):
    """If a mismatch or a fault in here fails the test, it is located and shrunk as in a run."""
    try:
        yield
    except (MismatchError, HardwareError) as error:
        error.case = (engine, config, graph, simulator, rtl), codes
        raise


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    (directory_of(item) / "replay.json").unlink(missing_ok=True)
    if WAVES:
        os.environ[WAVES_VARIABLE] = str(directory_of(item))
        _recorded_into.add(directory_of(item))


def pytest_sessionfinish():
    """Sessions outlive their tests, and their waves are whole only once they end."""
    if _recorded_into:
        from goldgate.diagnose.layouts import describe
        from goldgate.diagnose.waves import Waves
        from goldgate.runs.worker import stop_idle_simulators

        stop_idle_simulators()
        for fst in (fst for at in _recorded_into for fst in at.glob("session-*/waves.fst")):
            if not fst.with_suffix(".gtkw").exists() and fst.stat().st_size:
                describe(Waves.of_harness(fst))


def pytest_rtl_diagnosis(item, error, facts):
    from goldgate.report.facts import failure_facts

    debug, repeat = facts.pop("Debug", None), facts.pop("Reproduce", "")
    directory = Path(shlex.split(debug)[-1]).absolute() if debug else directory_of(item)
    if hasattr(error, "case"):
        directory.mkdir(parents=True, exist_ok=True)
        facts.update(failure_facts(_explain(error, directory)))
    facts["Reproduce"] = repeat if item.config.option.rtl_seeds else command_for(item)
    if (directory / "replay.json").exists():
        link = directory.parents[1] / f"last_failure.{os.getpid()}"
        link.symlink_to(directory)
        link.replace(link.with_name("last_failure"))  # `make debug` follows it
        facts["Debug"] = f"make debug, or goldgate debug {shlex.quote(str(directory))}"


def _explain(error, directory):
    from goldgate.diagnose.explain import explain
    from goldgate.report.progress import Progress
    from goldgate.runs.job import Job
    from goldgate.runs.measure import Failure

    job, codes = error.case
    failure = Failure(range(len(codes[0])), getattr(error, "difference", error))
    with Progress() as progress:
        found = explain(Job.compile(*job), codes, failure, progress, directory, waves=False)
    return found.report | {"out": str(directory)}
