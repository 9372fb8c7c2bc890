"""`make mutate`: the library's mutation testing on rtl/, in a copy of the tree and resumable."""

import argparse
import hashlib
import os
import shutil
import signal
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from ci import report, tree
from goldgate.tools.user_design import read_source
from goldgate.verify.mutation import draw
from goldgate.verify.mutation.records import DrawRecords

OUT = report.ROOT / "build/mutate"
LEAST_SCORE = 0.95
# The pin tests wait on a terminal in real time, and stall for minutes in the draw's forks.
LEFT_OUT = ("tb/host", "tb/board/test_pins.py")
NOT_HARDWARE = "// For simulation only."


def digest_of_tree() -> str:
    """It changes with any file or setting that a draw's results depend on."""
    digest = hashlib.sha256(os.environ.get("TEST", "").encode())
    for name in tree.files():
        if name.startswith(("rtl/", "tb/", "golden/", "goldgate/")) and Path(name).is_file():
            digest.update(name.encode() + Path(name).read_bytes())
    return digest.hexdigest()


def begin(records: DrawRecords, seed: int, count: int, only: str) -> None:
    """Copy the tree, and draw the mutants from the files whose path holds `only`."""
    shutil.rmtree(records.folder, ignore_errors=True)
    copy, jobs = records.folder / "tree", os.environ.get("JOBS", "")
    tree.copy(copy)
    paths = {path.relative_to(copy).as_posix(): path for path in sorted(copy.glob("rtl/**/*.sv"))}
    texts = {file: read_source(path) for file, path in paths.items() if only in file}
    texts = {file: text for file, text in texts.items() if NOT_HARDWARE not in text}
    if not texts:
        sys.exit(f"no RTL file has {only!r} in its path")
    draw.begin(records, texts, count, seed, int(jobs) if jobs.isdigit() else os.cpu_count() or 1)
    records.write("tree", "", digest_of_tree())


def as_markdown(found: dict[str, Any]) -> str:
    """The scores by folder, the survivors, and what was left out."""
    folders = defaultdict(list)
    for mutant in found["mutants"]:
        folders[str(Path(mutant["file"]).parent)].append(mutant)
    scores = {folder: draw.score(own) for folder, own in folders.items()} | {"all": found}
    rows = [
        [
            folder,
            *(score[outcome] for outcome in draw.OUTCOMES),
            f"{score['score'] or 0:.1%}",
            f"{score['located'] / max(score['killed'], 1):.1%}",
        ]
        for folder, score in scores.items()
    ]
    parts = [
        f"# Mutation\n\n{len(found['mutants'])} judged of {found['drawn']} drawn with seed "
        f"{found['seed']} from {found['sites']:,}, in {found['cpu_seconds']:,.0f} CPU s.\n",
        report.table(["Folder", "Killed", "Equivalent", "Survived", "Score", "Located"], rows),
        "Located is the share of the kills whose first line names the mutated file, or a file "
        "that instantiates its module.\n",
    ]
    lists = {
        title: [
            "{file}:{line}: {change}".format(**m)
            for m in found["mutants"]
            if m["outcome"] == outcome
        ]
        for title, outcome in (("Survivors", "survived"), ("Equivalent", "equivalent"))
    }
    lists["Files that no test simulates"] = found["not_simulated"]
    lists["Tests left out: they fail with no mutant"] = [
        f"{name}: {why}".partition("\n")[0] for name, why in found["tests_left_out"].items()
    ]
    for title, lines in lists.items():
        if text := "\n".join(lines):
            parts.append(f"## {title}\n\n{report.verbatim(text)}")
    return "\n".join(parts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=int(os.environ.get("SEED") or 1))
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--only", default="", help="draw from the files whose path holds this")
    parser.add_argument("--resume", action="store_true", help="go on though the tree has changed")
    parser.add_argument("--report", action="store_true", help="only sum up what is known so far")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the simulators as on Ctrl-C
    name = f"seed-{options.seed}-of-{options.count}-{options.only.replace('/', '-')}".rstrip("-")
    records = DrawRecords(OUT / name)
    begun = records.has("tree")
    if options.report and not begun:
        parser.error(f"no draw has begun in {records.folder}")
    if not options.report:
        if not begun or not (options.resume or records.read("tree") == digest_of_tree()):
            begin(records, options.seed, options.count, options.only)
        copy = records.folder / "tree"
        variables = dict.fromkeys(("SHARD", "WAVES", "NIGHTLY", "DATA"), "")
        variables |= {"SIM": "verilator", "SEED": "1"}
        draw.run_trials(
            records,
            [f"--ignore={path}" for path in LEFT_OUT],
            copy,
            tree.environment(copy) | variables,
        )
    found = draw.summarize(records)
    (OUT / "summary.md").write_text(summary := as_markdown(found))
    print(summary)
    return int((found["score"] or 0) < LEAST_SCORE)


if __name__ == "__main__":
    sys.exit(main())
