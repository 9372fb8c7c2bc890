"""A pytest plugin that runs the benches against each mutant, inside a draw's copy of the tree.

The tests are collected once, and each file's then run in a fork. A survey with no mutant comes
first, and notes what each test costs and which RTL it simulates. Every result is a file, so an
interrupted draw goes on where it stopped.
"""

import contextlib
import hashlib
import json
import multiprocessing
import os
import resource
import signal
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pytest

from goldgate.tools import simulators
from goldgate.tools.sources import Design
from tb import diagnosis

from .equivalence import is_equivalent
from .mutants import SWITCH, Mutant, choosing
from .records import Records

RECORDS = Records(Path.cwd().parent)
_FORK = multiprocessing.get_context("fork")
_failed: Callable[[pytest.Item, str], object] = print  # each fork sets its own


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
    if call.excinfo:
        _failed(item, call.excinfo.exconly()[:200])
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    if session.testsfailed:
        raise session.Interrupted("some tests could not be collected")
    files = defaultdict(list)
    for item in session.items:
        files[item.nodeid.partition("::")[0]].append(item)
    _share(
        [file for file in files if not RECORDS.has("surveys", file)], lambda f: _survey(files[f])
    )
    tests = {name: found for survey in RECORDS.read("surveys") for name, found in survey.items()}
    items = {item.nodeid: item for item in session.items}
    numbered = [(n, m) for n, m in RECORDS.mutants().items() if not RECORDS.has("verdicts", str(n))]
    _share(numbered, lambda pair: _judge(pair[0], pair[1], tests, items))
    return True


def _share(jobs: Sequence[Any], do: Callable[[Any], None]) -> None:
    taken = _FORK.Value("i", 0)

    def work() -> None:
        while True:
            with taken.get_lock():
                index, taken.value = taken.value, taken.value + 1
            if index >= len(jobs):
                return
            do(jobs[index])

    workers = [_FORK.Process(target=work) for _ in range(int(os.environ["JOBS"]))]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        pytest.exit("a worker failed", 3)


def _in_fork(body: Callable[[], None], number: int, seconds: float) -> int | None:
    """The exit status of `body`, which leaves no process or file behind. None if it hung."""

    def isolated(scratch: str) -> None:
        os.setsid()
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        os.environ.update(MUTANT=str(number), TMPDIR=scratch, COCOTB_MAX_FAILURES="1")
        tempfile.tempdir, diagnosis.BUILD = scratch, Path(scratch)
        _choose_on_icarus(number)
        # The limit is on CPU time, so that a busy machine kills no mutant.
        resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds)))
        body()
        os._exit(0)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        process = _FORK.Process(target=isolated, args=[scratch])
        process.start()
        assert process.pid
        try:
            process.join(20 * seconds)
            return process.exitcode
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _choose_on_icarus(number: int) -> None:
    build = simulators._icarus

    def chosen(design: Design, files: Any, *rest: Any) -> tuple[str, ...]:
        texts = {name: text.replace(SWITCH, choosing(number)) for name, text in files.texts.items()}
        return build(design, replace(files, texts=texts), *rest)

    simulators._icarus = chosen  # type: ignore[assignment]


def _run(item: pytest.Item, following: pytest.Item | None) -> None:
    item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)


def _survey(items: list[pytest.Item]) -> None:
    file = items[0].nodeid.partition("::")[0]

    def body() -> None:
        global _failed
        shared = set[str]()
        found: dict[str, dict[str, Any]] = {}
        _failed = lambda item, why: found[item.nodeid].update(fails=why)  # noqa: E731

        def noting(build: Any, once: bool, design: Design, sources: Any, *rest: Any) -> Any:
            began = time.monotonic()
            command = build(design, sources, *rest)
            test["seconds"] -= once * (time.monotonic() - began)
            sources = sources.texts
            test["files"] += sources
            built = {"top": design.top, "values": design.literals(), "sources": sources}
            RECORDS.write("designs", hashlib.sha256(str(command).encode()).hexdigest(), built)
            return command

        simulators._verilator = partial(noting, simulators._verilator, True)
        simulators._icarus = partial(noting, simulators._icarus, False)
        for item, following in zip_longest(items, items[1:]):
            test = found[item.nodeid] = {"seconds": -time.monotonic(), "files": []}
            _run(item, following)
            test["seconds"] += time.monotonic()
            shared.update(test["files"])
            # A test that built nothing may still use the simulator of an earlier one's fixture.
            test["files"] = sorted(set(test["files"]) or (shared if _has_fixtures(item) else ()))
        RECORDS.write("surveys", file, found)

    if _in_fork(body, 0, 3600) != 0:
        raise RuntimeError(f"the survey of {file} did not end")
    print(f"surveyed {file}", flush=True)


def _has_fixtures(item: Any) -> bool:
    chains = item._fixtureinfo.name2fixturedefs.values()
    return any(chain[-1].scope == "module" for chain in chains)


def _judge(
    number: int, mutant: Mutant, tests: dict[str, dict[str, Any]], items: dict[str, pytest.Item]
) -> None:
    began = sum(os.times()[:4])
    files = defaultdict(list)
    for name, test in sorted(tests.items(), key=lambda pair: pair[1]["seconds"]):
        if mutant.file in test["files"] and "fails" not in test:
            files[name.partition("::")[0]].append(name)
    costs = {file: sum(tests[name]["seconds"] for name in names) for file, names in files.items()}
    verdict = {"number": number, "file": mutant.file, "outcome": "survived", "by": "", "why": ""}
    for file in _likeliest_first(mutant, costs):
        started = time.monotonic()
        if killer := _attempt(number, [items[name] for name in files[file]], 10 + 4 * costs[file]):
            verdict |= {"outcome": "killed", "to_kill": time.monotonic() - started, **killer}
            break
    else:
        if is_equivalent(number, mutant, RECORDS.folder / "designs"):
            verdict["outcome"] = "equivalent"
    RECORDS.write("verdicts", str(number), verdict | {"seconds": sum(os.times()[:4]) - began})
    print(f"{number} {verdict['outcome']}: {mutant}"[:160], flush=True)


def _likeliest_first(mutant: Mutant, costs: dict[str, float]) -> list[str]:
    """Test files by their seconds for each hoped-for kill. Some are slow to notice a hang."""
    hope = {file: 1.0 + 2 * (Path(file).parent.name in Path(mutant.file).parts) for file in costs}
    seconds = dict(costs)
    for verdict in RECORDS.read("verdicts"):
        if (file := verdict["by"].partition("::")[0]) in costs:
            hope[file] += 3 * (verdict["file"] == mutant.file)
            hope[file] += Path(verdict["file"]).parent == Path(mutant.file).parent
            seconds[file] = max(seconds[file], verdict["to_kill"])
    return sorted(costs, key=lambda file: (1 + seconds[file]) / hope[file])


def _attempt(number: int, items: list[pytest.Item], seconds: float) -> dict[str, str] | None:
    """The first test that fails, and why."""
    with tempfile.NamedTemporaryFile("r") as note:

        def stop(item: pytest.Item, why: str) -> None:
            Path(note.name).write_text(json.dumps({"by": item.nodeid, "why": why}))
            os._exit(1)

        def body() -> None:
            global _failed
            _failed = stop
            for item, following in zip_longest(items, items[1:]):
                _run(item, following)

        status = _in_fork(body, number, seconds)
        if status == 0:
            return None
        if noted := note.read():
            return dict(json.loads(noted))
    if status not in (None, -signal.SIGKILL, -signal.SIGXCPU):
        raise RuntimeError(f"the tests of mutant {number} ended with status {status}")
    return {"by": items[0].nodeid.partition("::")[0], "why": "it ran out of time"}
