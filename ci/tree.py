"""A copy of the working tree, in which the RTL can be changed and the tests run."""

import os
import shutil
import subprocess
from pathlib import Path

from . import report


def files() -> list[str]:
    """Those that git tracks or would track."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.check_output(command, cwd=report.ROOT, text=True).split("\0")
    return sorted(name for name in listed if name and os.path.lexists(report.ROOT / name))


def copy(destination: Path) -> dict[str, str]:
    """Gives the environment in which Python imports the copy and not the installed package."""
    for name in files():
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(report.ROOT / name, destination / name, follow_symlinks=False)
    return environment(destination)


def environment(tree: Path) -> dict[str, str]:
    """The environment in which Python imports goldgate from `tree`."""
    return {**os.environ, "PYTHONPATH": str(tree)}
