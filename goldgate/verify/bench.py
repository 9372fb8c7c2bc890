"""The `bench` fixture: from a user's sources to a verdict, and from a failure to its waves."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from goldgate.errors import GoldgateError, InputError
from goldgate.sim.bench_design import SourceList
from goldgate.sim.bench_run import BenchOutcome, BenchRun
from goldgate.tools.file_lists import PathNames
from goldgate.tools.file_set import shortest_path
from goldgate.tools.hdl import outline
from goldgate.tools.simulators import WAVES_FILE
from goldgate.tools.sources import Design
from goldgate.tools.vhdl import VhdlDesign

if TYPE_CHECKING:
    from goldgate.diagnose.bench_replay import BenchReplay

_LONGEST_NAME = 150


class Bench:
    """Call it to build a design and run cocotb tests on it. A conftest.py may set its attributes.

    `roots` are folders in which a top that has no `sources` is found, with each module in a file of
    its own name. `recorded_variables` names the environment variables that a replay restores.
    """

    def __init__(self, item: pytest.Item, seed: int) -> None:
        self.roots: Sequence[Path] = ()
        self.recorded_variables: Sequence[str] = ()
        self.fails_on_skip = False
        self._item, self._seed, self._options = item, seed, item.config.option
        self._calls = 0
        self._last_run: BenchRun | None = None
        self._failure: tuple[BenchReplay, Path, BenchOutcome] | None = None

    def __call__(
        self,
        top: str | Design,
        parameters: Mapping[str, Any] | None = None,
        *,
        sources: PathNames | None = None,
        includes: PathNames = (),
        defines: Mapping[str, object] | Iterable[str] | None = None,
        images: PathNames = (),
        generated: Mapping[str, str] | None = None,
        tests: str = "",
        module: str | None = None,
        settings: Mapping[str, Any] | None = None,
        simulator: str | None = None,
        plusargs: str | Sequence[str] = (),
        build_args: str | Sequence[str] = (),
        internals: bool = False,
        netlist: bool = False,
    ) -> Path:
        """Fail the pytest test unless cocotb tests ran and all passed. Gives the run's folder.

        Paths are relative to the test file. docs/reference/verify-api.md describes the arguments.
        """
        __tracebackhide__ = True
        self._calls += 1
        self._failure = None
        try:
            _check_arguments(parameters, tests)
            listed = None
            design: Design | VhdlDesign
            if isinstance(top, Design):
                design = top
            elif sources is None and (self.roots or generated):
                design = Design(top, parameters or {}, generated or {}, tuple(self.roots))
            else:
                base = self._item.path.parent
                listed = SourceList.of(base, sources or ".", includes, defines, images)
                design = listed.design(top, parameters or {})
            default = "ghdl" if isinstance(design, VhdlDesign) else "verilator"
            own_module, import_path = _import_of(self._item)
            self._last_run = run = BenchRun(
                simulator=simulator or self._options.rtl_sim or default,
                module=module or own_module,
                import_path=import_path,
                seed=self._seed,
                tests=tests,
                settings={**design.parameters, **(settings or {})},
                plusargs=_words(plusargs),
                build_args=_words(build_args),
                variables={name: os.environ.get(name, "") for name in self.recorded_variables},
                internals=internals,
                timeout_s=self._options.rtl_timeout or BenchRun.timeout_s,
            )
            if netlist:
                design, listed = _netlist_of(design), None
            directory, outcome = self._run(run, design, listed)
        except GoldgateError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if outcome.faults:
            pytest.fail(_file_of_top(design, outcome) + "\n".join(outcome.faults), pytrace=False)
        return directory

    def _run(
        self, run: BenchRun, design: Design | VhdlDesign, listed: SourceList | None
    ) -> tuple[Path, BenchOutcome]:
        directory = output_directory(self._item, run.simulator, self._calls)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        waves_from_ns = 0 if self._options.rtl_waves else None
        outcome = run.run(design, directory, waves_from_ns=waves_from_ns, echo=True)
        if self.fails_on_skip:
            skips = [f"{name}: the test was skipped" for name in outcome.skipped]
            outcome = replace(outcome, faults=[*outcome.faults, *skips])
        if outcome.faults or self._options.rtl_waves:
            from goldgate.diagnose.bench_replay import BenchReplay

            project = self._item.config.rootpath
            replay = BenchReplay.of(run, design, listed, outcome, self._item.path, project)
            replay = replace(replay, window=self._options.rtl_window or replay.window)
            if outcome.faults:
                replay.save(directory)
                self._failure = replay, directory, outcome
            elif (directory / WAVES_FILE).exists():
                replay.describe(directory, design, marked=False)
        return directory, outcome

    def diagnose(self, facts: dict[str, str]) -> None:
        """After the pytest test has failed, record its waves and say where they are."""
        if self._failure:
            facts |= self._explain(*self._failure)
        if self._last_run:
            file = os.path.relpath(self._item.path, self._item.config.invocation_params.dir)
            command = [
                "pytest",
                f"{file}::{self._item.nodeid.partition('::')[2]}",
                f"--rtl-seed={self._seed}",
            ]
            command += ["--rtl-seeds=1"] * bool(self._options.rtl_seeds)
            command += [f"--rtl-sim={self._options.rtl_sim}"] * bool(self._options.rtl_sim)
            facts["Reproduce"] = shlex.join(command)
        if self._failure:
            facts["Debug"] = shlex.join(["goldgate", "debug", shortest_path(self._failure[1])])

    def _explain(
        self, replay: BenchReplay, directory: Path, outcome: BenchOutcome
    ) -> dict[str, str]:
        from goldgate.report.facts import standstill_facts

        facts, notes, waves = {}, outcome.notes, None
        if notes.get("unchecked"):
            facts["Unchecked"] = "\n".join(notes["unchecked"])
        try:
            if (directory / WAVES_FILE).exists():
                waves = replay.describe(directory, replay.design())
            elif self._options.rtl_window != 0 and not outcome.out_of_time and outcome.failure_ns:
                waves = replay.record(directory)
        except GoldgateError as error:
            facts["No waves"] = str(error)
        if replay.hung and (waves or notes.get("channels")):
            facts |= standstill_facts(replay.standstill(waves))
            counts = [f"{label} {count}" for label, count in notes.get("transfers", {}).items()]
            facts |= {"Transfers": ", ".join(counts)} if counts else {}
        if waves:
            facts["Waves"] = f"{shortest_path(waves.path)}, with waves.gtkw and axi.log beside it"
        return facts


def output_directory(item: pytest.Item, simulator: str, call: int = 1) -> Path:
    """Where the bench of a test leaves its files. No two tests share one."""
    config, out = item.config, item.config.option.rtl_out
    folder = config.invocation_params.dir / out if out else config.rootpath / "sim_build"
    test, _, case = item.nodeid.removesuffix("]").partition("[")
    name = re.sub(r"[^\w.-]+", "_", f"{test}.{case}" if case else test)[:_LONGEST_NAME].lstrip(".")
    if not re.fullmatch(r"[a-z0-9_.-]*", case) or len(item.nodeid) >= _LONGEST_NAME:
        name += f".{zlib.crc32(item.nodeid.encode()):08x}"
    return folder / simulator / (name if call == 1 else f"{name}+{call}")


def _check_arguments(parameters: object, tests: str) -> None:
    if isinstance(parameters, str | list | os.PathLike):
        raise InputError("bench takes a dict of parameters after the top: give files as sources=")
    try:
        re.compile(tests)
    except re.error as error:
        raise InputError(f"tests={tests!r} is no regular expression: {error}") from None


def _words(options: str | Sequence[str]) -> list[str]:
    return shlex.split(options) if isinstance(options, str) else list(options)


def _file_of_top(design: Design | VhdlDesign, outcome: BenchOutcome) -> str:
    """What starts the headline of a failed test. An assertion has a nearer place of its own."""
    if isinstance(design, VhdlDesign) or outcome.assertion:
        return ""
    files = design.file_set()
    own = (label for label, text in files.texts.items() if design.top in outline(text).modules)
    return next((f"{files.path_of(label)}: " for label in own), "")


def _netlist_of(design: Design | VhdlDesign) -> Design:
    from goldgate.synthesis import gate_level

    if isinstance(design, VhdlDesign):
        raise InputError("netlist=True takes Verilog only")
    return gate_level(design)


def _import_of(item: pytest.Item) -> tuple[str, list[str]]:
    """The name by which the simulator imports the test file, and the project's folders for that.

    cocotb seeds each test by this name, so it must not depend on pytest's import mode.
    """
    path, config = item.path, item.config
    if "." in path.stem:
        raise InputError(f"the simulator cannot import {path.name}: leave only the dot of .py")
    root = path.parent
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root = root.parent
    if root == path.parent:
        roots = config.getini("pythonpath")
        root = next((each for each in roots if _is_importable_from(each, path)), root)
    project = [Path(entry).absolute() for entry in sys.path]
    project = [at for at in project if at.is_relative_to(config.rootpath)]
    folders = [root, *(at for at in project if not at.is_relative_to(sys.prefix))]
    name = ".".join(path.relative_to(root).with_suffix("").parts)
    return name, list(dict.fromkeys(map(str, folders)))


def _is_importable_from(root: Path, path: Path) -> bool:
    """False also if an installed package, such as Python's own `test`, hides the folder."""
    if not path.parent.is_relative_to(root) or path.parent == root:
        return False
    folders = path.parent.relative_to(root).parts
    spec = PathFinder.find_spec(folders[0], [str(root), *sys.path])
    return all(map(str.isidentifier, folders)) and spec is not None and spec.origin is None
