"""The number of tests in each file, pytest's and cocotb's, so that none is deleted unnoticed."""

import re
import sys

from . import baseline, report

_TEST = re.compile(r"^(?:def test_|@cocotb\.test\b)", re.MULTILINE)


def main() -> int:
    paths = {p.relative_to(report.ROOT).as_posix(): p for p in report.ROOT.glob("tb/**/test_*.py")}
    counts = {
        name: len(_TEST.findall(path.read_text()))
        for name, path in paths.items()
        if report.is_wanted(name)
    }
    return baseline.check("benches", counts, lambda now, then: now < then)


if __name__ == "__main__":
    sys.exit(main())
