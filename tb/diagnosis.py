"""From a red test to its waves: what `conftest.py` adds to a failure's report, and to WAVES=1."""

import os
import re
import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest

from goldgate.engines.bus import HardwareError
from goldgate.sim.scoreboard import MismatchError
from goldgate.sim.session import WAVES_VARIABLE
from tb.bench import NIGHTLY, SEED, SIM, WAVES

ROOT = Path(__file__).parents[1]
BUILD = ROOT / (os.environ.get("BENCH_FOLDER") or "build")
LAST_FAILURE = BUILD / "last_failure"  # a link, which `make debug` follows
_HANG = re.compile(r"SimTimeoutError|did not come|no answer to")
_recorded_into = set()


def directory_of(item):
    name = re.sub(r"[^\w.-]+", "_", item.nodeid.removeprefix("tb/")).strip("_")
    return BUILD / SIM / name[:200]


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


def keep_bench(directory, faults, design, nanoseconds, **fields):
    """Leave the replay of a bench that failed at that time."""
    from goldgate.diagnose.bench_replay import BenchReplay
    from goldgate.diagnose.replay import LONGEST_WINDOW
    from goldgate.sim.harness import PERIOD_NS

    BenchReplay(
        summary=faults[0],
        top=design.top,
        parameters=dict(design.parameters),
        generated=dict(design.generated),
        roots=[str(root.absolute()) for root in design.roots],
        module_root=str(ROOT),
        seed=SEED,
        cycle=int(nanoseconds // PERIOD_NS),
        window=LONGEST_WINDOW,
        hung=bool(_HANG.search(faults[0])),
        **fields,
    ).save(directory)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    (directory_of(item) / "replay.json").unlink(missing_ok=True)
    if WAVES:
        os.environ[WAVES_VARIABLE] = str(directory_of(item))
        _recorded_into.add(directory_of(item))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and call.when == "call" and hasattr(report.longrepr, "addsection"):
        try:
            text = diagnose(item, call.excinfo.value)
        except Exception as error:  # the test's own failure must still be reported
            text = f"it could not be made: {error!r}"
        report.longrepr.addsection("diagnosis", text)
    return report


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


def diagnose(item, error):
    from goldgate import debug
    from goldgate.report.views import failure_facts, standstill_facts

    directory, facts = directory_of(item), []
    if hasattr(error, "case"):
        directory.mkdir(parents=True, exist_ok=True)
        facts += failure_facts(_explain(error, directory))
    elif (directory / "replay.json").exists() and _HANG.search(str(error)):
        facts += standstill_facts(debug(directory).report)
    facts.append(("Reproduce", command_for(item)))
    if (directory / "replay.json").exists():
        link = LAST_FAILURE.with_name(f"last_failure.{os.getpid()}")
        link.symlink_to(directory)
        link.replace(LAST_FAILURE)
        facts.append(("Debug", f"make debug, or goldgate debug {shlex.quote(str(directory))}"))
    return "\n".join(f"{label}: {text}".replace("\n", "\n    ") for label, text in facts)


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
