"""The one bench runner, and the tiers of the regression."""

import json
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import settings as hypothesis_settings

from goldgate.diagnose.layouts import describe
from goldgate.diagnose.waves import Waves
from goldgate.sim.harness import HDL
from goldgate.synthesis import gate_level
from goldgate.tools.launch import RESULTS_FILE, launch
from goldgate.tools.simulators import WAVES_FILE, build
from goldgate.tools.sources import RTL, Design
from tb.bench import NIGHTLY, SEED, SIM, WAVES
from tb.diagnosis import (  # noqa: F401
    directory_of,
    keep_bench,
    pytest_runtest_makereport,
    pytest_runtest_setup,
    pytest_sessionfinish,
)
from tb.known_outputs import outputs_of

TB = Path(__file__).parent
DATA = os.environ.get("DATA")
BENCH_SECONDS = 7200 if NIGHTLY else 900

hypothesis_settings.register_profile("goldgate", derandomize=not NIGHTLY, deadline=None)
hypothesis_settings.load_profile("goldgate")


def pytest_collection_modifyitems(config, items):
    """Leave out the tests of other tiers, and those that TEST or SHARD does not name."""
    wanted = os.environ.get("TEST", "")
    shard, shards = map(int, (os.environ.get("SHARD") or "1/1").split("/"))

    def runs(item):
        return (
            wanted in item.nodeid
            and zlib.crc32(item.nodeid.encode()) % shards == shard - 1
            and (NIGHTLY or not item.get_closest_marker("nightly"))
            and (DATA or "data_dir" not in item.fixturenames)
        )

    config.hook.pytest_deselected(items=[item for item in items if not runs(item)])
    items[:] = filter(runs, items)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public models and data sets. A test that takes it runs only with DATA=."""
    assert Path(DATA).is_dir(), f"DATA={DATA} is not a folder"
    return Path(DATA).absolute()


@pytest.fixture
def bench(request):
    """Build a design and run the cocotb tests of the calling file on it.

    `top` is a `Design`, or the name of a module under rtl/ or tb/. `tests` is a regular
    expression that picks cocotb tests by name. `settings` and `parameters` reach them through
    `tb.bench.settings()`. With `internals`, they can read signals below the top. With `netlist`,
    they run on what Yosys synthesized. Gives the directory in which the simulator ran.
    """
    item = request.node
    directory = directory_of(item)
    own_module = ".".join(item.path.relative_to(TB.parent).with_suffix("").parts)

    def run(
        top,
        parameters=None,
        *,
        tests="",
        settings=None,
        generated=None,
        module=own_module,
        plusargs=(),
        internals=False,
        netlist=False,
        simulator=SIM,
    ):
        __tracebackhide__ = True
        design = top
        if isinstance(top, str):
            design = Design(top, parameters or {}, generated or {}, (RTL, TB, HDL))
        variables = {
            "BENCH_SETTINGS": json.dumps({**design.parameters, **(settings or {})}),
            "BENCH_OUTPUTS": " ".join(outputs_of(design)) if simulator == "icarus" else "",
            "COCOTB_REWRITE_ASSERTION_FILES": "test_*.py",
            "COCOTB_TEST_FILTER": tests and rf"^{re.escape(module)}\..*({tests})",
            "SIM": simulator,
        }
        if netlist:
            design = gate_level(design)
        built = build(design, simulator, waves=WAVES, public=None if internals else ("*",))
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        process = launch(
            built,
            module,
            directory,
            log=None,
            seed=SEED,
            waves=WAVES,
            plusargs=plusargs,
            variables=variables,
        )
        faults = _faults(process, directory)
        if WAVES and (directory / WAVES_FILE).exists():
            describe(Waves(directory / WAVES_FILE, design.top, design))
        if faults:
            launched = {"module": module, "plusargs": list(plusargs), "variables": variables}
            launched |= {"simulator": simulator, "internals": internals}
            keep_bench(directory, faults, design, _first_failure_ns(directory), **launched)
            pytest.fail("\n".join(faults), pytrace=False)
        return directory

    return run


def _first_failure_ns(directory):
    """0 if no test had failed when the simulator stopped, so that a replay records it all."""
    if (directory / RESULTS_FILE).exists():
        for case in ElementTree.parse(directory / RESULTS_FILE).iter("testcase"):
            if any(outcome.tag in ("failure", "error") for outcome in case):
                return float(case.find(".//property[@name='sim_time_stop']").get("value"))
    return 0


def _faults(process, directory):
    """Every reason why the simulator's run is no pass."""
    try:
        status = process.wait(BENCH_SECONDS)
    except subprocess.TimeoutExpired:
        return [f"the simulator was still running after {BENCH_SECONDS} s"]
    finally:
        process.kill()
    faults = [f"the simulator ended with status {status}"] if status else []
    if not (directory / RESULTS_FILE).exists():
        return [*faults, "the simulator left no results"]
    cases = list(ElementTree.parse(directory / RESULTS_FILE).iter("testcase"))
    faults += [
        f"{case.get('name')}: {outcome.get('type', outcome.tag)}: {outcome.get('message')}"
        for case in cases
        for outcome in case
        if outcome.tag in ("failure", "error", "skipped")
    ]
    if not cases:
        faults.append("no cocotb test ran")
    return faults
