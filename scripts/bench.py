"""Runs the benchmarks. Each is a module under `benchmarks/` with `main(data) -> str`.

`data` is the folder that DATA names, or None. The string is Markdown, which is printed and kept in
build/bench/. A module that sets `NEEDS_DATA = True` runs only with DATA. One that raises
`NotReadyError` is left out, and the others still run.
"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from .benchmarks import NotReadyError

FOLDER = Path(__file__).with_name("benchmarks")


def main() -> int:
    paths = {path.stem: path.relative_to(FOLDER) for path in FOLDER.rglob("[!_]*.py")}
    known = sorted(paths)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark is named {', '.join(unknown)}: there are {', '.join(known)}")
    data = Path(os.environ["DATA"]).absolute() if os.environ.get("DATA") else None
    out = Path("build/bench")
    out.mkdir(parents=True, exist_ok=True)
    left_out = {}
    for name in names:
        benchmark = import_module(".".join(["scripts.benchmarks", *paths[name].parent.parts, name]))
        try:
            if data is None and getattr(benchmark, "NEEDS_DATA", False):
                raise NotReadyError("it needs DATA=<folder>")
            page = f"## {name}\n\n{benchmark.main(data)}\n"
        except NotReadyError as reason:
            left_out[name] = reason
            continue
        print(page, flush=True)
        (out / f"{name}.md").write_text(page)
    for name, why in left_out.items():
        print(f"{name} was not run: {why}", file=sys.stderr)
    return int(left_out.keys() == set(names))


if __name__ == "__main__":
    sys.exit(main())
