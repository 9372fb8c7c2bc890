"""Draws mutants of the RTL at random, runs the benches against each, and lists the survivors."""

import argparse
import hashlib
import os
import random
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from ci import report, tree

from .mutation.mutants import PACKAGE_FILE, SWITCH, find_all, with_mutants
from .mutation.records import Records

OUT = report.ROOT / "build/mutate"
LEAST_SCORE = 0.95


def digest_of_tree() -> str:
    digest = hashlib.sha256(os.environ.get("TEST", "").encode())
    for name in tree.files():
        if name.startswith(("rtl/", "tb/", "golden/", "goldgate/")) and Path(name).is_file():
            digest.update(name.encode() + Path(name).read_bytes())
    return digest.hexdigest()


def begin(records: Records, seed: int, count: int, only: str) -> None:
    shutil.rmtree(records.folder, ignore_errors=True)
    copy = records.folder / "tree"
    tree.copy(copy)
    paths = sorted(copy.glob("rtl/**/*.sv"))
    sources = {path.relative_to(copy).as_posix(): path.read_text() for path in paths}
    sites = [mutant for mutant in find_all(sources) if only in mutant.file]
    if not sites:
        sys.exit(f"no RTL file with logic has {only!r} in its path")
    drawn = random.Random(seed).sample(sites, min(count, len(sites)))
    for file, text in sources.items():
        own = [(number, mutant) for number, mutant in enumerate(drawn, 1) if mutant.file == file]
        (copy / file).write_text(with_mutants(text, own))
    (copy / "rtl/common" / PACKAGE_FILE).write_text(SWITCH)
    records.begin(digest_of_tree(), len(sites), drawn)


def summarize(records: Records, seed: int) -> tuple[str, float]:
    mutants, verdicts = records.mutants(), records.read("verdicts")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for verdict in sorted(verdicts, key=lambda verdict: verdict["file"]):
        counts[str(Path(verdict["file"]).parent)][verdict["outcome"]] += 1
    counts["all"] = sum(counts.values(), Counter())
    scores = {f: c["killed"] / max(c["killed"] + c["survived"], 1) for f, c in counts.items()}
    outcomes = ("killed", "equivalent", "survived")
    rows = [
        [f, *(c[outcome] for outcome in outcomes), f"{scores[f]:.1%}"] for f, c in counts.items()
    ]
    parts = [
        f"# Mutation\n\n{len(verdicts)} judged of {len(mutants)} drawn with seed {seed} from "
        f"{records.draw()['sites']:,}, in {sum(v['seconds'] for v in verdicts):,.0f} CPU s.\n",
        report.table(["Folder", "Killed", "Equivalent", "Survived", "Score"], rows),
    ]
    lists = {
        title: map(str, sorted(mutants[v["number"]] for v in verdicts if v["outcome"] == outcome))
        for title, outcome in (("Survivors", "survived"), ("Equivalent", "equivalent"))
    }
    failing = (
        f"{name}: {test['fails']}".partition("\n")[0]
        for survey in records.read("surveys")
        for name, test in survey.items()
        if "fails" in test
    )
    for title, lines in [*lists.items(), ("Tests left out: they fail with no mutant", failing)]:
        if text := "\n".join(lines):
            parts.append(f"## {title}\n\n{report.verbatim(text)}")
    return "\n".join(parts), scores["all"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=int(os.environ.get("SEED") or 1))
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--only", default="", help="draw from the files whose path holds this")
    parser.add_argument("--resume", action="store_true", help="go on though the tree has changed")
    parser.add_argument("--report", action="store_true", help="only sum up what is known so far")
    options = parser.parse_args()
    name = f"seed-{options.seed}-of-{options.count}-{options.only.replace('/', '-')}".rstrip("-")
    records, status = Records(OUT / name), 0
    begun = records.draw()
    if options.report and not begun:
        parser.error(f"no draw has begun in {records.folder}")
    if not options.report:
        if not begun or not (options.resume or begun["digest"] == digest_of_tree()):
            begin(records, options.seed, options.count, options.only)
        copy, jobs = records.folder / "tree", os.environ.get("JOBS", "")
        variables = dict.fromkeys(("SHARD", "WAVES", "NIGHTLY", "DATA"), "") | {"SIM": "verilator"}
        variables |= {"JOBS": jobs if jobs.isdigit() else str(os.cpu_count()), "MUTANT": "0"}
        command = [sys.executable, "-m", "pytest", "-qq", "-s", "--ignore=tb/host"]
        command += ["-p", "scripts.mutation.trials", "-p", "no:cacheprovider"]
        environment = tree.environment(copy) | variables | {"SEED": "1"}
        status = subprocess.run(command, cwd=copy, env=environment).returncode
    summary, score = summarize(records, options.seed)
    (OUT / "summary.md").write_text(summary)
    print(summary)
    return status or int(score < LEAST_SCORE)


if __name__ == "__main__":
    sys.exit(main())
