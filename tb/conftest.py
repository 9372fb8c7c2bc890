"""The tiers of the regression, and how its benches use `goldgate.verify`."""

import gc
import os
import re
import signal
import zlib
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from ci.selection.plugin import Selection
from goldgate.sim.harness import HDL
from goldgate.tools.sources import RTL

TB = Path(__file__).parent
DATA = os.environ.get("DATA")
NIGHTLY = os.environ.get("NIGHTLY") == "1"
LONG_TESTS = tuple(re.findall(r"(?m)^tb/.*", (TB / "long_tests.txt").read_text()))

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # some tests import ONNX Runtime themselves
# A shell's background job starts with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

hypothesis_settings.register_profile("goldgate", derandomize=not NIGHTLY, deadline=None)
hypothesis_settings.load_profile("goldgate")


def pytest_addoption(pluginmanager):
    """Make's variables are the defaults of the plug-in's options, and `tb.bench` reads both.

    This is the only hook that runs before a folder's conftest.py, which may import `tb.bench`.
    """
    given, variables = pluginmanager.get_plugin("pytestconfig").known_args_namespace, os.environ
    variables["SIM"] = given.rtl_sim or variables.get("SIM") or "verilator"
    seed = (variables.get("SEED") or 1) if given.rtl_seed is None else given.rtl_seed
    variables["SEED"] = str(seed)
    variables["WAVES"] = "1" * (given.rtl_waves or variables.get("WAVES") == "1")
    pluginmanager.import_plugin("tb.diagnosis")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: listed in tb/long_tests.txt; `make` needs ALL=1")
    option, variables = config.option, os.environ
    option.rtl_sim, option.rtl_seed = variables["SIM"], int(variables["SEED"])
    option.rtl_waves = variables["WAVES"] == "1"
    option.rtl_out = option.rtl_out or str(TB.parent / (variables.get("BENCH_FOLDER") or "build"))
    option.rtl_timeout = option.rtl_timeout or (7200 if NIGHTLY else None)
    config.pluginmanager.register(Selection(config))


def pytest_itemcollected(item):
    if item.nodeid.startswith(LONG_TESTS):
        item.add_marker("long")


def pytest_collection_modifyitems(config, items):
    """Leave out the tests of other tiers, and those of other shards."""
    shard, shards = map(int, (os.environ.get("SHARD") or "1/1").split("/"))

    def runs(item):
        return (
            zlib.crc32(item.nodeid.encode()) % shards == shard - 1
            and (NIGHTLY or not item.get_closest_marker("nightly"))
            and (DATA or "data_dir" not in item.fixturenames)
        )

    config.hook.pytest_deselected(items=[item for item in items if not runs(item)])
    items[:] = filter(runs, items)


def pytest_collection_finish():
    """PyTorch and the other libraries live on, so the garbage collector need not search them."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_unconfigure():
    """Frozen objects are never freed, and pyslang would list its own as leaks at exit."""
    gc.unfreeze()


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public models and data sets. A test that takes it runs only with DATA=."""
    assert Path(DATA).is_dir(), f"DATA={DATA} is not a folder"
    return Path(DATA).absolute()


@pytest.fixture
def bench(bench, rtl_seed):
    """The plug-in's fixture, which here finds a top by its name under rtl/ or tb/."""
    bench.roots = (RTL, TB, HDL)
    bench.recorded_variables = ("SEED", "NIGHTLY", "SHORT_RUN")
    bench.fails_on_skip = True
    return bench
