"""A user's folder outside the checkout, and the block and the test that the tutorial has."""

import re
import subprocess
import sys
from pathlib import Path

from tb.host.environment import users_environment

ROOT = Path(__file__).parents[3]
TUTORIAL = (ROOT / "docs/tutorials/own-block.md").read_text()
FAULTY, TEST = (
    re.findall(rf"(?s)```{language}\n(.*?)```", TUTORIAL)[0] for language in ("verilog", "python")
)
CORRECT = FAULTY.replace(*re.findall(r"change `(.*?)` to `(.*?)`", TUTORIAL)[0])


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def run(folder, program, *arguments, **variables):
    """What a command of this environment printed. pytest loads no plug-in that is not named."""
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200", **variables}
    kept = users_environment(**variables)
    command = [Path(sys.executable).with_name(program), *arguments]
    done = subprocess.run(command, cwd=folder, env=kept, capture_output=True, text=True)
    return done.stdout + done.stderr


def pytest_in(folder, *arguments, **variables):
    return run(folder, "pytest", "-q", "-p", "goldgate.verify.plugin", *arguments, **variables)
