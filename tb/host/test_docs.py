"""The examples in the docs run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("page", "language", "status"),
    [
        ("board", "sh", 0),
        ("command", "sh", 0),
        ("command", "python", 0),
        ("debugging", "sh", 1),
        ("debugging", "python", 0),
        ("firmware", "sh", 0),
        ("firmware", "python", 0),
        ("training", "sh", 0),
        ("training", "python", 0),
    ],
)
def test_example(tmp_path, page, language, status):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    [example] = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    for folder in ("examples", "rtl"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "my_bench.py").write_text(example)
    command = ["sh", "-ec", example] if language == "sh" else [sys.executable, "my_bench.py"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert b"Traceback" not in done.stderr
