"""One run of a module's cocotb tests on a design, under any simulator, and its outcome."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from goldgate.defaults import SIMULATORS
from goldgate.errors import InputError
from goldgate.tools.cocotb_runner import OTHER_SIMULATORS, start_runner
from goldgate.tools.launch import RESULTS_FILE, cocotb_environment, launch
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from goldgate.tools.vhdl import VhdlDesign

from .assertions import KEEP_GOING, FailedAssertion, first_failed_assertion
from .harness import PERIOD_NS
from .top import BENCH_VARIABLE

LOG_FILE = "simulator.log"

_FACTS_FILE, _NOTES_FILE = ".bench.json", ".checker.json"
_GRACE_SECONDS = 10  # for a test to end itself at the time limit, before its simulator is killed
_MOST_QUOTED = 5
# What a simulator prints for $error, $fatal, a failed assertion or a file that does not compile.
_HDL_ERROR = re.compile(r"(\[\d+\] )?%(Error|Fatal)|(ERROR|FATAL): \S.*:\d+: |\S.*\.vhdl?:\d+:\d+:")
_HDL_REMARK = re.compile(r":\d+:warning:|\((report|assertion) (note|warning)\)")
# The time of such an error: in steps under Verilator and Icarus, and with a unit under GHDL.
_HDL_TIME = re.compile(r"(?:^\[|^\s+Time: |:@)(\d+)([munpf]s)?[\]: ]")
_NS_PER_UNIT = {"ms": 1e6, "us": 1e3, "ns": 1, "ps": 1e-3, "fs": 1e-6}
# cocotb's own steps at start-up, with one of ours before the tests.
_START_UP = (
    "cocotb_tools._coverage:start_cocotb_library_coverage",
    "cocotb.logging:_configure",
    "cocotb._init:init_package_from_simulation",
    "goldgate.sim.top:before_tests",
    "cocotb.regression:_run_regression",
)


@dataclass(frozen=True)
class BenchOutcome:
    """`faults` has every reason why the run is no pass. `notes` are the protocol checker's."""

    faults: list[str]
    skipped: list[str]
    failure_ns: float | None  # of the first failed test or error in the HDL
    notes: dict[str, Any]
    out_of_time: bool
    assertion: FailedAssertion | None = None


@dataclass(frozen=True, kw_only=True)
class BenchRun:
    """All but the design that decides what a run does. The same values do the same again.

    Replays store these fields by name.
    """

    simulator: str
    module: str
    import_path: list[str]  # the folders in which `module` and its imports are found
    seed: int = 1
    tests: str = ""  # a regular expression that picks tests by name
    settings: dict[str, Any] = field(default_factory=dict)
    plusargs: list[str] = field(default_factory=list)
    build_args: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    internals: bool = False
    timeout_s: float = 900

    def run(
        self,
        design: Design | VhdlDesign,
        directory: Path,
        *,
        waves_from_ns: int | None = None,
        stop_ns: float | None = None,
        past_failures: bool = False,
        echo: bool = False,
        on_build: Callable[[], object] = lambda: None,
    ) -> BenchOutcome:
        """Run in `directory`. With `stop_ns`, end soon after that time.

        The first test to fail then ends the run too, unless `past_failures`.
        """
        variables = self._variables(directory)
        if stop_ns is not None and not past_failures:
            variables["COCOTB_MAX_FAILURES"] = "1"
        start = self._starter(design, directory, variables, waves_from_ns, on_build)
        deadline = time.time() + self.timeout_s
        late = f"the bench was still running after {self.timeout_s:g} s (see --rtl-timeout)"
        facts = {
            "settings": self.settings,
            "directions": _directions(design),
            "notes": _NOTES_FILE,
            "deadline": deadline,
            "deadline_message": late,
            **({} if stop_ns is None else {"stop_ns": stop_ns}),
        }
        (directory / _FACTS_FILE).write_text(json.dumps(facts, default=plain_json))
        # cocotb starts a pytest of its own, to rewrite asserts. It must not load the project's.
        (directory / ".pytest.ini").write_text("[pytest]\n")
        status = _follow(start, directory / LOG_FILE, deadline + _GRACE_SECONDS, echo)
        out_of_time = time.time() > deadline
        faults, skipped, failure_ns = _read_results(directory / RESULTS_FILE)
        if status == -signal.SIGKILL and out_of_time:
            faults = [late]
        elif status:
            faults.append(f"the simulator ended with status {status}")
        notes = directory / _NOTES_FILE
        found = json.loads(notes.read_text()) if notes.exists() else {}
        errors, error_ns = _hdl_errors(directory / LOG_FILE, found.get("step_ns", 1e-3))
        if errors and (assertion := _failed_assertion(directory, design, found)):
            # It is nearest to the cause, so it comes first. Verilator stops there, with no results.
            faults = [str(assertion), *([] if status else faults)]
            return BenchOutcome(faults, skipped, error_ns, found, False, assertion)
        failure_ns = min((ns for ns in (failure_ns, error_ns) if ns is not None), default=None)
        return BenchOutcome([*errors, *faults], skipped, failure_ns, found, out_of_time)

    def _variables(self, directory: Path) -> dict[str, str]:
        variables = {
            BENCH_VARIABLE: str(directory.absolute() / _FACTS_FILE),
            "COCOTB_REWRITE_ASSERTION_FILES": f"test_*.py {self.module.rpartition('.')[2]}.py",
            "COCOTB_TEST_FILTER": self.tests and rf"^{re.escape(self.module)}\..*({self.tests})",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_PLUGINS": "",
            "PYTHONUNBUFFERED": "1",
            "SIM": self.simulator,
        }
        if self.simulator in SIMULATORS:
            variables["PYGPI_USERS"] = ",".join(_START_UP)
        return variables | self.variables

    def _starter(
        self,
        design: Design | VhdlDesign,
        directory: Path,
        variables: dict[str, str],
        waves_from_ns: int | None,
        on_build: Callable[[], object],
    ) -> Callable[[IO[bytes]], subprocess.Popen[bytes]]:
        """Build if need be, and give a function that starts the simulator with a log."""
        waves = waves_from_ns is not None
        if self.simulator in OTHER_SIMULATORS:
            environment = cocotb_environment(design.top, self.module, self.seed, self.import_path)
            return lambda log: start_runner(
                design,
                self.simulator,
                directory,
                environment | variables,
                log=log,
                waves=waves,
                build_args=self.build_args,
                plusargs=self.plusargs,
            )
        if self.simulator not in SIMULATORS:
            known = ", ".join(SIMULATORS + OTHER_SIMULATORS)
            raise InputError(f"unknown simulator {self.simulator!r}: choose one of {known}")
        if isinstance(design, VhdlDesign):
            raise InputError(f"{self.simulator} cannot read VHDL: choose ghdl, or no simulator")
        built = build(
            design,
            self.simulator,
            waves=waves,
            public=None if self.internals else ("*",),
            extra_args=self.build_args,
            on_build=on_build,
        )
        return lambda log: launch(
            built,
            self.module,
            directory,
            log=log,
            seed=self.seed,
            plusargs=[*self.plusargs, *[f"+waves_from={waves_from_ns}", KEEP_GOING] * waves],
            variables=variables,
            module_path=self.import_path,
        )


def plain_json(value: Any) -> Any:
    """A path as text, and a NumPy number or array as Python's own, for `json.dumps`."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"a {type(value).__name__} cannot be passed to a simulator: use JSON values")


def _failed_assertion(
    directory: Path, design: Design | VhdlDesign, notes: dict[str, Any]
) -> FailedAssertion | None:
    if isinstance(design, VhdlDesign) or "step_ns" not in notes:
        return None
    printed = (directory / LOG_FILE).read_text()
    period_ns = notes.get("period_ns") or PERIOD_NS
    return first_failed_assertion(printed, design, period_ns, notes["step_ns"])


def _directions(design: Design | VhdlDesign) -> dict[str, str]:
    if isinstance(design, VhdlDesign):
        return {f"vhdl:{name}": direction for name, direction in design.directions().items()}
    return {port.name: port.direction for port in design.ports()}


def _follow(
    start: Callable[[IO[bytes]], subprocess.Popen[bytes]], log: Path, deadline: float, echo: bool
) -> int:
    """Run to the end or the deadline, keep the output, and give the exit status."""
    reading, writing = os.pipe()
    with os.fdopen(reading, errors="replace") as output, log.open("w") as kept:
        with os.fdopen(writing, "wb") as pipe:
            process = start(pipe)
        timer = threading.Timer(deadline - time.time(), _kill, [process])
        timer.start()
        try:
            for line in output:
                kept.write(line)
                if echo:
                    sys.stdout.write(line)
            return process.wait()
        finally:
            timer.cancel()
            _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With its children, if it leads a process group."""
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _hdl_errors(log: Path, step_ns: float) -> tuple[list[str], float | None]:
    """The first few errors that the HDL printed, and the time of the very first."""
    errors: list[str] = []
    time_ns = None
    with log.open() as lines:
        for line in lines:
            if _HDL_ERROR.match(line) and not _HDL_REMARK.search(line):
                errors.append(line.strip())
            if errors and time_ns is None and (match := _HDL_TIME.search(line)):
                time_ns = int(match[1]) * _NS_PER_UNIT.get(match[2], step_ns)
            if len(errors) == _MOST_QUOTED:
                break
    return errors, time_ns


def _read_results(path: Path) -> tuple[list[str], list[str], float | None]:
    """The failures, the names of the skipped tests, and the time of the first failure."""
    if not path.exists():
        return [f"the simulator left no results: see {LOG_FILE}"], [], None
    faults, skipped, times = [], [], []
    cases = list(ElementTree.parse(path).iter("testcase"))
    for case in cases:
        name = case.get("name", "")
        for verdict in case:
            if verdict.tag == "skipped":
                skipped.append(name)
            elif verdict.tag in ("failure", "error"):
                stop = case.find(".//property[@name='sim_time_stop']")
                times.append(0 if stop is None else float(stop.get("value", 0)))
                message = verdict.get("message") or f"at {times[-1]:.0f} ns"
                faults.append(f"{name}: {verdict.get('type', verdict.tag)}: {message}")
    if len(skipped) == len(cases):
        faults.append("no cocotb test ran")
    return faults, skipped, times[0] if times else None
