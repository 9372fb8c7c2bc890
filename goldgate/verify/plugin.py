"""The pytest plug-in: the `bench` fixture, its options, and what it adds to a failure's report.

pytest loads this in every project, so it imports the rest only when a test takes `bench`.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .bench import Bench

_BENCH: pytest.StashKey[Bench] = pytest.StashKey()


class Hooks:
    """What a project's conftest.py can implement."""

    @pytest.hookspec
    def pytest_rtl_diagnosis(
        self, item: pytest.Item, error: BaseException, facts: dict[str, str]
    ) -> None:
        """Add to or change `facts`, the labelled lines that end the report of a failed test."""


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    """Let conftest.py files implement `Hooks`."""
    pluginmanager.add_hookspecs(Hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the --rtl-* options."""
    add = parser.getgroup("goldgate", "RTL benches (goldgate)").addoption
    add(
        "--rtl-sim",
        metavar="NAME",
        help="verilator, icarus, ghdl, questa, vcs or xcelium (default: verilator; ghdl for VHDL)",
    )
    add("--rtl-seed", type=whole_number, metavar="N", help="of all that is random (default: 1)")
    add("--rtl-seeds", type=whole_number, metavar="N", help="run each bench from N seeds in a row")
    add("--rtl-waves", action="store_true", help="record every bench from its first cycle")
    add(
        "--rtl-window",
        type=whole_number,
        metavar="CYCLES",
        help="how many to record before a failure, or 0 for no waves (default: 4000)",
    )
    add("--rtl-out", metavar="DIR", help="where benches leave their files (default: sim_build)")
    add("--rtl-timeout", type=float, metavar="SECONDS", help="for one bench (default: 900)")
    add("--rtl-coverage", action="store_true", help="report the RTL's coverage, as lcov and HTML")
    add("--rtl-coverage-out", metavar="DIR", default="rtl_coverage", help="default: rtl_coverage")


def pytest_configure(config: pytest.Config) -> None:
    """Load the coverage collector, only if it is asked for."""
    if config.option.rtl_coverage and not hasattr(config, "workerinput"):  # not in xdist's workers
        from .coverage.plugin import CoverageCollector

        config.pluginmanager.register(CoverageCollector(config))


def whole_number(text: str) -> int:
    """An option's value. argparse puts this function's name into its message."""
    if (number := int(text)) < 0:
        raise ValueError(text)
    return number


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Make a test of each seed of --rtl-seeds."""
    seeds = metafunc.config.option.rtl_seeds
    if seeds and "rtl_seed" in metafunc.fixturenames:
        first = _first_seed(metafunc.config)
        values = range(first, first + seeds)
        metafunc.parametrize("rtl_seed", values, indirect=True, ids="seed{}".format)


def _first_seed(config: pytest.Config) -> int:
    return 1 if config.option.rtl_seed is None else int(config.option.rtl_seed)


@pytest.fixture
def rtl_seed(request: pytest.FixtureRequest) -> int:
    """The seed of this test's bench: see --rtl-seed and --rtl-seeds."""
    return getattr(request, "param", _first_seed(request.config))


@pytest.fixture
def bench(request: pytest.FixtureRequest, rtl_seed: int) -> Any:
    """Builds a design and runs the cocotb tests of the calling file on it.

    bench("my_core", {"DEPTH": 16}, sources=["my_core.v", "lib/*.v"])
    """
    try:  # a plug-in that was loaded earlier keeps its own fixture of this name
        return request.getfixturevalue("bench")
    except pytest.FixtureLookupError:
        pass
    from .bench import Bench

    request.node.stash[_BENCH] = Bench(request.node, rtl_seed)
    return request.node.stash[_BENCH]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """End the report of a failed test with its diagnosis."""
    report = yield
    add_section = getattr(report.longrepr, "addsection", None)
    if report.failed and call.when == "call" and call.excinfo and add_section:
        facts: dict[str, str] = {}
        try:
            if _BENCH in item.stash:
                item.stash[_BENCH].diagnose(facts)
            item.ihook.pytest_rtl_diagnosis(item=item, error=call.excinfo.value, facts=facts)
        except Exception as error:  # the test's own failure must still be reported
            facts["No diagnosis"] = repr(error)
        if facts:
            lines = (f"{label}: {text}".replace("\n", "\n    ") for label, text in facts.items())
            add_section("diagnosis", "\n".join(lines))
    return report
