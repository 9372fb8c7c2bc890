"""Verilator's -Wall on every top: modules that no other uses, and each engine's configurations."""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterator

from goldgate.engines import registry
from goldgate.errors import InputError, ToolError
from goldgate.tools.simulators import lint
from goldgate.tools.sources import RTL, Design, references


def tops() -> Iterator[Design]:
    paths = sorted(RTL.rglob("*.sv"))
    used = {name for path in paths for name in references(path.read_text()) if name != path.name}
    yield from (Design(p.stem) for p in paths if p.name not in used and not p.stem.endswith("_pkg"))
    for hardware in map(registry.hardware, registry.names()):
        for name in hardware.configurations:
            with contextlib.suppress(InputError):  # it needs a model, and its tests lint it
                yield hardware.design(hardware.configure(name))


def main() -> int:
    names = Counter(path.name for path in RTL.rglob("*.sv"))
    faults = [f"{count} files are named {name}" for name, count in names.items() if count > 1]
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
