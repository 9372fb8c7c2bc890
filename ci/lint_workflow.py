"""actionlint, from conda-forge, on the GitHub workflows."""

import subprocess
import sys

from goldgate.tools.programs import REQUIREMENTS, Requirement, require

from . import report


def main() -> int:
    # Not in the package's own list, from which `goldgate doctor` tells what a user needs.
    REQUIREMENTS["actionlint"] = Requirement((1, 7), "-version", ("actionlint 1.7.*",))
    workflows = sorted(report.ROOT.glob(".github/workflows/*.yml"))
    if not workflows:
        sys.exit("there is no workflow in .github/workflows")
    return subprocess.run([require("actionlint").path, *workflows]).returncode


if __name__ == "__main__":
    sys.exit(main())
