"""A bundle's python folder: the runner and one engine's driver, copied as they are."""

from __future__ import annotations

import ast
import functools
from importlib.util import resolve_name
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_SCRIPT = b'''"""python3 run.py [INPUTS] [--out FILE] [--loaded], on a PYNQ board."""

import sys
from pathlib import Path

try:
    from goldgate.bundle.runner import main
except Exception as error:  # Python's own status for this is 1, which would blame the hardware
    print(f"goldgate: the runner cannot start: {error!r}", file=sys.stderr)
    sys.exit(3)

sys.exit(main(Path(__file__).absolute().parents[1]))
'''


@functools.cache
def python_files(driver_module: str) -> dict[str, bytes]:
    """Each of goldgate's modules that importing the runner and the driver would import."""
    files = {"python/run.py": _SCRIPT}

    def visit(module: str) -> None:
        stem = module.replace(".", "/")
        name = f"{stem}/__init__.py" if (_ROOT / stem).is_dir() else f"{stem}.py"
        own = module.split(".")[0] == "goldgate" and (_ROOT / name).is_file()
        if not own or f"python/{name}" in files:
            return
        files[f"python/{name}"] = content = (_ROOT / name).read_bytes()
        package = ".".join(Path(name).parent.parts)
        visit(module.rpartition(".")[0])
        for node in ast.parse(content).body:
            if isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                for imported in (source, *(f"{source}.{alias.name}" for alias in node.names)):
                    visit(imported)
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    visit(alias.name)

    visit("goldgate.bundle.runner")
    visit(driver_module)
    return files
