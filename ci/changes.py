"""What differs between a git ref and the working tree."""

import re
import subprocess
import sys
from collections import defaultdict

from . import report


def _git(*arguments: str) -> str:
    done = subprocess.run(
        ["git", "-c", "core.quotePath=false", *arguments],
        cwd=report.ROOT,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        sys.exit(
            f"git {arguments[0]} failed: {done.stderr.strip()}\nName a fetched branch or commit."
        )
    return done.stdout


def _fork_point(ref: str) -> str:
    """What the ref has gained since the branch left it is no change of the branch's."""
    return _git("merge-base", "--end-of-options", ref, "HEAD").strip()


def changed_files(ref: str) -> dict[str, str]:
    """Each file's status: M if it was modified, A if it is new, D if it is gone."""
    words = _git("diff", "--name-status", "--no-renames", "-z", _fork_point(ref)).split("\0")
    untracked = _git("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    return dict(zip(words[1::2], words[::2], strict=False)) | dict.fromkeys(untracked, "A")


def changed_lines(ref: str) -> dict[str, set[int]]:
    """The numbers of the new and the modified lines of each tracked file."""
    lines: dict[str, set[int]] = defaultdict(set)
    patch = _git("diff", "--unified=0", "--no-prefix", "--no-ext-diff", _fork_point(ref))
    file = ""
    for name, first, count in re.findall(r"(?m)^\+\+\+ (.*)|^@@ \S+ \+(\d+),?(\d*) @@", patch):
        file = name.rstrip("\t") or file
        if first:
            lines[file].update(range(int(first), int(first) + int(count or 1)))
    return lines
