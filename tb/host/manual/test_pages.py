"""The examples in the docs run as they are written, and their links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from goldgate import cli

ROOT = Path(__file__).parents[3]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
BLOCKS = {
    f"{page.stem}-{language}-{number}": text
    for page in PAGES
    if page.parent.name != "tutorials"  # test_tutorials.py follows those from start to end
    for language in ("sh", "python")
    for number, text in enumerate(re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text()), 1)
}
STATUSES = {"debugging-sh-1": 1}
NOT_RUN = {
    "simulation-python-1": "it needs SLURM",
    "testing-python-1": "it needs the reader's RTL",
    "README-python-2": "verify/test_plugin.py runs it on a block",
}
SETS_UP = re.compile(
    r"(?m)^(make(?! -C)|git|cd|pip|\.venv/bin/pip)\b.*\n"
)  # other tests cover these


def test_every_command_parses_and_every_script_compiles():
    for name, text in BLOCKS.items():
        if "-python-" in name:
            compile(text, name, "exec")
        for line in re.findall(r"(?m)^(?:\.venv/bin/)?goldgate (.*)", text.replace("\\\n", "")):
            cli.parser().parse_args(shlex.split(line, comments=True))


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            text = target.read_text() if anchor and target.exists() else ""
            headings = re.findall(r"(?m)^#+ (.*)", text)
            anchors = {re.sub(r"[^\w -]", "", line.lower()).replace(" ", "-") for line in headings}
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/*/*.md")]
    assert [page for page in pages if f"]({page})" not in index] == []


@pytest.mark.nightly
@pytest.mark.parametrize(
    "name", [name for name in BLOCKS if name not in NOT_RUN and SETS_UP.sub("", BLOCKS[name])]
)
def test_example(tmp_path, name):
    example = BLOCKS[name]
    for folder in ("examples", "rtl"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    (tmp_path / "series.csv").write_text("value\n1\n2\n3\n")
    (tmp_path / "my_bench.py").write_text(example)
    script = ["sh", "-ec", SETS_UP.sub("", example)]
    python = [sys.executable, *["-m", "pytest"] * ("\ndef test_" in example), "my_bench.py"]
    command = script if "-sh-" in name else python
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.returncode == STATUSES.get(name, 0), done.stdout + done.stderr
    assert b"Traceback" not in done.stderr
