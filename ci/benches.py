"""The number of tests in each file, pytest's and cocotb's, so that none is deleted unnoticed."""

import sys
from importlib import import_module
from types import ModuleType

from cocotb.regression import Test, TestGenerator

from . import baseline, report


def count_tests(module: ModuleType) -> int:
    """By the objects that the runners look for, so it does not matter how a test was declared."""
    return sum(
        isinstance(value, Test | TestGenerator) or (name.startswith("test") and callable(value))
        for name, value in vars(module).items()
    )


def main() -> int:
    names = (p.relative_to(report.ROOT).as_posix() for p in report.ROOT.glob("tb/**/test_*.py"))
    counts = {
        name: count_tests(import_module(name.removesuffix(".py").replace("/", ".")))
        for name in sorted(filter(report.is_wanted, names))
    }
    return baseline.check("benches", counts, lambda now, then: now < then)


if __name__ == "__main__":
    sys.exit(main())
