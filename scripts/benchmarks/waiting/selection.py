"""What SINCE= chooses for mutants that the regression kills, and what that choice costs.

It needs the records of a full run of `make` and of `make mutate`, on this tree.
"""

import os
import statistics
from pathlib import Path

from ci import report
from ci.selection import choose
from ci.selection.plugin import records_for
from goldgate.verify.mutation.records import DrawRecords
from scripts.benchmarks import NotReadyError, table

MUTANTS = 100


def main(data: Path | None) -> str:
    draws = sorted((report.ROOT / "build/mutate").glob("seed-*"), key=os.path.getmtime)
    if not draws:
        raise NotReadyError("there are no mutants to choose tests for: run `make mutate` first")
    verdicts = sorted(DrawRecords(draws[-1]).read_all("verdicts"), key=lambda each: each["number"])
    killed = [verdict for verdict in verdicts if verdict["outcome"] == "killed"][:MUTANTS]
    records = records_for(1)
    if stale := [file for file in choose.test_files() if records.ids(file) is None]:
        raise NotReadyError(f"{stale[0]} has changed since the last full run: run `make` first")
    tests = [test for file in choose.test_files() for test in records.ids(file) or ()]
    seconds = {test: record.seconds for test in tests if (record := records.last(test))}
    found, shares = 0, []
    for mutant in killed:
        choice = choose.by_changes({mutant["file"]: "M"}, records)
        chosen = [test for test in seconds if choice.has(test)]
        found += any(test.startswith(mutant["by"]) for test in chosen)
        shares.append(sum(seconds[test] for test in chosen) / sum(seconds.values()))
    costs = [f"{share:.0%}" for share in (*statistics.quantiles(shares), max(shares))]
    heads = ["Lower quartile of cost", "Median", "Upper quartile", "Largest"]
    row = [len(killed), found, *costs]
    return table(["Killed mutants", "With their killer chosen", *heads], [row])
