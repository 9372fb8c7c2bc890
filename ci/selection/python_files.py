"""Which of the project's Python files each one can run, found without importing any."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from goldgate.tools.cache import cached_value

from .. import report

_PACKAGES = ("goldgate", "golden", "tb", "ci", "scripts", "examples")
_MODULE_NAME = re.compile(rf"({'|'.join(_PACKAGES)})(\.\w+)+\.?")
_READER = Path(__file__).read_text()


@dataclass
class Mentions:
    """What one file names. A module name that ends in a dot stands for all that is below it."""

    at_import: list[str] = field(default_factory=list)
    on_call: list[str] = field(default_factory=list)
    lazy: dict[str, str] = field(default_factory=dict)  # each name that `__getattr__` imports
    words: list[str] = field(default_factory=list)  # in its strings: modules of RTL, and files


@cache
def modules() -> dict[str, str]:
    """The path of each module, by its name."""
    found = {}
    for package in _PACKAGES:
        for path in (report.ROOT / package).rglob("*.py"):
            file = path.relative_to(report.ROOT)
            name = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
            found[re.sub(r"^golden", "goldgate.golden", name)] = file.as_posix()
    return {name: file for name, file in found.items() if not file.startswith("goldgate/golden/")}


@cache
def mentions(file: str) -> Mentions:
    """What a file imports, and the words of its strings."""
    text = (report.ROOT / file).read_text()
    package = re.sub(r"^golden", "goldgate.golden", ".".join(Path(file).parent.parts))
    key = [_READER, package, text]
    return Mentions(**cached_value(key, lambda: asdict(_read(text, package))))


def closure(files: Iterable[str], on_call: bool = True) -> set[str]:
    """The files, and all that they import. With `on_call`, also inside their functions."""
    found, waiting = set(), list(files)
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imports(file, on_call)
    return found


@cache
def _imports(file: str, on_call: bool) -> set[str]:
    own = mentions(file)
    return {found for name in own.at_import + own.on_call * on_call for found in _files_of(name)}


def _files_of(name: str) -> Iterator[str]:
    """The files that using a dotted name runs: its packages, its module, and any lazy import."""
    known = modules()
    if name.endswith("."):
        yield from (file for module, file in known.items() if module.startswith(name))
    parts = name.rstrip(".").split(".")
    for length in range(1, len(parts) + 1):
        if file := known.get(".".join(parts[:length])):
            yield file
            if target := mentions(file).lazy.get(".".join(parts[length : length + 1])):
                yield from _files_of(target)


def _read(text: str, package: str) -> Mentions:
    try:
        tree = ast.parse(text)
    except SyntaxError:  # whatever imports the file is chosen, and shows the error
        return Mentions()
    found = Mentions()
    is_lazy = any(getattr(node, "name", "") == "__getattr__" for node in tree.body)

    def visit(node: ast.AST, names: list[str]) -> None:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            for line in node.body if is_lazy else ():
                if isinstance(line, ast.ImportFrom):
                    found.lazy |= {alias.name: _origin(line, package) for alias in line.names}
            return
        if isinstance(node, ast.FunctionDef) and node.name == "__getattr__" and is_lazy:
            return
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.words += re.findall(r"\bgg_\w+|\.md\b|^\w+$", node.value)
            if not is_lazy:
                found.on_call += [match[0] for match in _MODULE_NAME.finditer(node.value)]
        names += _named_by(node, package)
        inner = found.on_call if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else names
        for child in ast.iter_child_nodes(node):
            if not (isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)):
                visit(child, inner)

    visit(tree, found.at_import)
    found.words = sorted(set(found.words))
    return found


def _origin(node: ast.ImportFrom, package: str) -> str:
    return resolve_name("." * node.level + (node.module or ""), package)


def _named_by(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{_origin(node, package)}.{alias.name}" for alias in node.names]
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        if node.value.id == "pkgutil":  # it imports its whole package
            return [f"{package}."]
        return [f"goldgate.{node.attr}"] if node.value.id == "goldgate" else []
    if isinstance(node, ast.Call) and ast.unparse(node).startswith("getattr(goldgate,"):
        return ["goldgate."]
    return []
