"""`goldgate mutate`."""

from __future__ import annotations

import shlex
import tempfile
from pathlib import Path

from goldgate import defaults
from goldgate.errors import InputError
from goldgate.report.result import Result
from goldgate.runs.cores import usable_cores
from goldgate.runs.option_rules import COUNT, TEXT, check_values
from goldgate.runs.output import Folder, output_folder
from goldgate.tools.file_lists import PathNames, each_name, find_sources
from goldgate.tools.file_set import shortest_path
from goldgate.tools.user_design import read_source
from goldgate.verify.mutation import draw
from goldgate.verify.mutation.records import DrawRecords


def mutate(
    sources: PathNames,
    *,
    tests: PathNames = (),
    pytest_args: str = "",
    count: int = defaults.MUTANTS,
    seed: int = defaults.MUTANT_SEED,
    sim: str | None = None,
    jobs: int | None = None,
    out: Folder | None = None,
) -> Result:
    """Make `count` small mistakes in your Verilog, one at a time, and see which your benches miss.

    The benches are those that pytest finds in `tests`, or else from the current folder. Your files
    are only read.

        for mutant in goldgate.mutate("rtl/core.v", tests="tests").survivors:
            print(mutant["file"], mutant["line"], mutant["change"])
    """
    given = {"count": count, "jobs": jobs, "pytest_args": pytest_args, "out": out}
    check_values(given, count=COUNT, pytest_args=TEXT)
    paths = find_sources(sources).verilog_paths()
    texts = {shortest_path(path): read_source(path) for path in paths}
    arguments = [*map(str, each_name(tests)), *_words(pytest_args)]
    arguments += [f"--rtl-sim={sim}"] if sim else []
    with (
        output_folder(out, inputs=paths) as folder,
        tempfile.TemporaryDirectory(prefix="goldgate-") as scratch,
    ):
        records = DrawRecords(Path(scratch))
        draw.begin(records, texts, count, seed, jobs or usable_cores())
        draw.run_trials(records, arguments, Path.cwd())
        report = draw.summarize(records)
        if len(report["not_simulated"]) == len(texts):
            failures = (f"{name}: {why}" for name, why in report["tests_left_out"].items())
            problem = f"no test that passes simulates {', '.join(texts)}: check --tests"
            raise InputError("\n".join([problem, *failures]))
        if not report["drawn"]:
            raise InputError(f"there is no logic to change in {', '.join(texts)}: name other files")
        return Result.of("mutate", report, folder)


def _words(pytest_args: str) -> list[str]:
    try:
        return shlex.split(pytest_args)
    except ValueError as error:
        raise InputError(
            f"--pytest-args cannot be split into words ({error}): write it as in a shell"
        ) from None
