"""The test plans, tb/FOLDER/plan.toml: cover points and exclusions for the modules of rtl/FOLDER.

Run alone, it checks that every point compiles inside its module.
"""

import re
import shutil
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from goldgate.errors import ToolError
from goldgate.tools import coverage
from goldgate.tools.file_set import FileSet
from goldgate.tools.programs import require, run
from goldgate.tools.sources import RTL, Design

from . import report

COUNTS = report.OUT / "counts"
UNUSED_COUNTS = report.OUT / "unused-counts"
FORMAT_VERSION = 1
_SETTLING_CYCLES = 16  # until then a register may still hold its random initial value


@dataclass(frozen=True)
class Plan:
    """`cover` gives an expression for each description. The exclusions give a reason for each
    piece of a source line, and for each regular expression of a signal's name and bit."""

    clock: str = "clk"
    reset: str = "rst"
    cover: dict[str, str] = field(default_factory=dict)
    exclude_lines: dict[str, str] = field(default_factory=dict)
    exclude_toggles: dict[str, str] = field(default_factory=dict)


def read() -> dict[str, Plan]:
    """By module. The exclusions of "*" hold for every module."""
    plans: dict[str, Plan] = {}
    for path in sorted(report.ROOT.glob("tb/*/plan.toml")):
        tables = tomllib.loads(path.read_text())
        if tables.pop("format_version", None) != FORMAT_VERSION:
            sys.exit(f"{path} must begin with `format_version = {FORMAT_VERSION}`")
        plans |= {module: Plan(**table) for module, table in tables.items()}
    return plans


def label(description: str) -> str:
    """The name of the cover statement for a plan's description."""
    return "cover_" + re.sub(r"\W+", "_", description)


def prepare(folder: Path) -> dict[str, str]:
    """Empty a folder for counts, and give the environment in which simulations fill it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    plans = read()
    for source in RTL.rglob("*.sv"):
        if (plan := plans.get(source.stem)) and plan.cover:
            (folder / f"{source.stem}.svh").write_text(_statements(plan, source.stem))
    return {coverage.VARIABLE: str(folder)}


def _statements(plan: Plan, module: str) -> str:
    has_reset = plan.reset in Design(module).signals().nets
    lines = [
        "logic [7:0] cover_age = 0;",
        f"always @(posedge {plan.clock})",
        f"  if (cover_age != {_SETTLING_CYCLES}) cover_age <= cover_age + 1;",
        f"  else if (!{plan.reset if has_reset else 0}) begin",
        *(f"    {label(text)}: cover ({condition});" for text, condition in plan.cover.items()),
        "  end\n",
    ]
    return "\n".join(lines)


def main() -> int:
    plans, faults = read(), []
    modules = {path.stem for path in RTL.rglob("*.sv")}
    faults += [f"there is no module {name}" for name in sorted(set(plans) - modules - {"*"})]
    for folder in sorted({path.relative_to(RTL).parts[0] for path in RTL.rglob("*.sv")}):
        if not (report.ROOT / "tb" / folder / "plan.toml").exists():
            faults.append(f"rtl/{folder} has no tb/{folder}/plan.toml")
    for name, plan in plans.items():
        excluded = plan.exclude_lines | plan.exclude_toggles
        faults += [f"{name}: {what} needs a reason" for what, why in excluded.items() if not why]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        prepare(scratch)
        files: dict[str, str] = {}
        for points in sorted(scratch.glob("*.svh")):
            files |= Design(points.stem).sources()
        sources = coverage.instrument(FileSet.by_suffix(files), scratch).stage(scratch)
        flags = ["--lint-only", "--coverage-user", "-Wno-lint", "-Wno-style", "-Wno-MULTITOP"]
        try:
            run([require("verilator").path, *flags, "-Wno-fatal", *sources], scratch, "a plan")
        except ToolError as error:
            faults.append(str(error))
    count = sum(len(plan.cover) for plan in plans.values())
    print(*faults, f"{count} cover points, {len(faults)} faults", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
