"""The tree keeps the shape that docs/architecture.md describes."""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

from ci import report, tree
from ci.selection import python_files

SOURCES = [name for name in tree.files() if name.endswith((".py", ".sv", ".svh", ".c", ".h"))]
PYTHON = [name for name in SOURCES if name.endswith(".py") and not name.startswith("tb/")]
ONE_IN_EACH_ENGINE = {"Program", "Fault"}


def test_no_folder_has_over_30_source_files():
    sizes = Counter(Path(name).parent.as_posix() for name in SOURCES)
    assert {folder: size for folder, size in sizes.items() if size > 30} == {}


def test_a_public_class_name_has_one_meaning():
    places = defaultdict(list)
    for name in PYTHON:
        for found in re.findall(r"(?m)^class ([A-Z]\w*)", (report.ROOT / name).read_text()):
            places[found].append(name)
    repeated = {name: files for name, files in places.items() if len(files) > 1}
    assert {name: repeated[name] for name in repeated.keys() - ONE_IN_EACH_ENGINE} == {}


def test_no_module_imports_itself_through_others():
    """Importing a module runs its package too, which is no cycle."""
    modules = python_files.modules()

    def imported(file):
        own = python_files.mentions(file)
        for name in own.at_import:
            target = modules.get(name) or modules.get(name.rpartition(".")[0])
            if target and target != file and not name.endswith("."):
                yield target

    graph = {file: set(imported(file)) for file in PYTHON}
    while leaves := {file for file, uses in graph.items() if uses.isdisjoint(graph)}:
        graph = {file: uses for file, uses in graph.items() if file not in leaves}
    assert sorted(graph) == []


def test_the_package_imports_nothing_from_the_checkout():
    for name in PYTHON:
        if name.startswith(("goldgate/", "golden/")):
            nodes = list(ast.walk(ast.parse((report.ROOT / name).read_text())))
            used = {x.module for x in nodes if isinstance(x, ast.ImportFrom) and not x.level}
            used |= {alias.name for x in nodes if isinstance(x, ast.Import) for alias in x.names}
            assert not {each.split(".")[0] for each in used} & {"tb", "ci", "scripts"}, name


def test_the_architecture_page_has_a_line_for_each_folder():
    page = (report.ROOT / "docs/architecture.md").read_text()
    paths = [Path(name).parts for name in SOURCES]
    folders = {parts[0] for parts in paths if len(parts) > 1}
    folders |= {"/".join(x[:2]) for x in paths if len(x) > 2 and x[0] in ("goldgate", "rtl")}
    assert sorted(folder for folder in folders if f"`{folder}/`" not in page) == []
