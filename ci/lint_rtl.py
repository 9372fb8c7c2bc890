"""Verilator's -Wall on every top: modules that no other uses, and each engine's configurations.

Every file must also keep the conventions.
"""

import contextlib
import re
import sys
from collections import Counter
from collections.abc import Iterator

from goldgate.engines import registry
from goldgate.errors import InputError, ToolError
from goldgate.tools.hdl import outline
from goldgate.tools.simulators import lint
from goldgate.tools.sources import RTL, Design

from .rtl_conventions import broken_conventions


def tops() -> Iterator[Design]:
    """Each module that no other uses, and each configuration that needs no model."""
    outlines = [outline(path.read_text()) for path in sorted(RTL.rglob("*.sv*"))]
    used = {name for found in outlines for name in found.uses}
    yield from (Design(name) for found in outlines for name in found.modules if name not in used)
    for hardware in map(registry.hardware, registry.names()):
        for name in hardware.configurations:
            with contextlib.suppress(InputError):  # it needs a model, and its tests lint it
                yield hardware.design(hardware.configure(name))


def blanket_waivers(name: str, text: str) -> Iterator[str]:
    """A waiver names one warning and ends again. Coverage is excluded in the test plans alone."""
    for waiver in re.finditer(r"verilator +lint_off *(\w*)", text):
        if not waiver[1] or not re.search(rf"lint_on +{waiver[1]}\b", text[waiver.end() :]):
            yield f"{name}: `{waiver[0]}` needs a warning's name, and a lint_on after it"
    if "coverage_off" in text or "coverage_block_off" in text:
        yield f"{name} turns coverage off: give the exclusion and its reason in its test plan"


def main() -> int:
    paths = sorted(RTL.rglob("*.sv*"))
    names = Counter(path.name for path in paths)
    faults = [f"{count} files are named {name}" for name, count in names.items() if count > 1]
    faults += [fault for path in paths for fault in blanket_waivers(path.name, path.read_text())]
    faults += [fault for x in paths for fault in broken_conventions(x.name, x.read_text())]
    designs = list(tops())
    for design in designs:
        try:
            lint(design)
        except ToolError as error:
            faults.append(f"{error}\nwith {dict(design.parameters)}")
    print(*faults, f"{len(designs)} tops, {len(faults)} with faults", sep="\n")
    return int(bool(faults) or not designs)


if __name__ == "__main__":
    sys.exit(main())
