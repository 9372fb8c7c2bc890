"""The pull-request gate. Every step runs, and any that fails or hangs makes it fail."""

import argparse
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

STEP_SECONDS = 3600
LINT = {
    "ruff": "ruff check .",
    "format": "ruff format --check .",
    "types": "mypy",
    "imports": "lint-imports",
    "RTL lint": "python -m ci.lint_rtl",
}
TESTS = {"regression": "make test SIM=verilator TEST= SHARD="}


def passes(command: str) -> bool:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path}
    try:
        done = subprocess.run(shlex.split(command), env=environment, timeout=STEP_SECONDS)
    except (subprocess.TimeoutExpired, OSError) as error:
        print(error)
        return False
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lint", action="store_true", help="leave out the tests")
    results = []
    for name, command in (LINT if parser.parse_args().lint else LINT | TESTS).items():
        print(f"== {name}: {command}", flush=True)
        began = time.monotonic()
        results.append((name, passes(command), time.monotonic() - began))
    for name, passed, seconds in results:
        print(f"{'pass' if passed else 'FAIL'}  {seconds:5.0f} s  {name}")
    return int(not all(passed for _, passed, _ in results))


if __name__ == "__main__":
    sys.exit(main())
