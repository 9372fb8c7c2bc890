"""Shows that a mutant cannot change what its module does, at any size that the benches build."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pyslang
from pyslang import ast
from pyslang.syntax import SyntaxTree

from goldgate.errors import ToolError
from goldgate.synthesis.formal import abc, to_gates
from goldgate.synthesis.yosys import elaborate
from goldgate.tools.sources import Design

from .mutants import PACKAGE_FILE, Mutant, choosing

SECONDS = 20

Parameters = tuple[tuple[str, str], ...]

# Both start from the same state: the declared initial values, and zero elsewhere.
_ALONE = "memory_collect\nmemory_map\nsetundef -zero -undriven -init\nrename {top} {name}\n"
_MITER = "read_rtlil gold.il\nmiter -equiv -flatten gold gate miter\nhierarchy -top miter\n"


def is_equivalent(number: int, mutant: Mutant, designs: Path) -> bool:
    """False also if it is undecided, or lies in a generate block that no bench builds."""
    module = Path(mutant.file).stem
    sizes = [
        parameters
        for parameters, unbuilt in _instances(designs)[module].items()
        if mutant.line not in unbuilt
    ]
    return bool(sizes) and all(_proves(Design(module, dict(size)), number) for size in sizes)


def _proves(design: Design, number: int) -> bool:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        gold = _ALONE.format(top=design.top, name="gold") + "write_rtlil gold.il\n"
        gate = _ALONE.format(top=design.top, name="gate") + _MITER + to_gates(design, scratch)
        gate += "write_aiger -zinit miter.aig\n"
        try:
            for chosen, script in ((0, gold), (number, gate)):
                one = replace(design, generated={PACKAGE_FILE: choosing(chosen)})
                elaborate(one, script, scratch, "--ignore-assertions", SECONDS)
        except ToolError:
            return False
        # Merging the registers that match settles most at once, and may leave none.
        printed = abc("read miter.aig; strash; lcorr; dprove", scratch, SECONDS)
        return "Networks are equivalent" in printed or "UNSATISFIABLE" in printed


@cache
def _instances(designs: Path) -> dict[str, dict[Parameters, set[int]]]:
    """For each module, its parameter values in these designs, and the lines that each omits."""
    found: dict[str, dict[Parameters, set[int]]] = defaultdict(dict)
    for path in designs.glob("*.json"):
        design = json.loads(path.read_text())
        options = ast.CompilationOptions()
        options.topModules = {design["top"]}
        options.paramOverrides = [f"{name}={value}" for name, value in design["values"].items()]
        compilation, manager = ast.Compilation(pyslang.Bag([options])), pyslang.SourceManager()
        for label, text in design["sources"].items():
            manager.assignText(f"/{Path(label).name}", text)
        manager.addUserDirectories("/")
        for label, text in design["sources"].items():
            if not label.endswith(".svh"):
                compilation.addSyntaxTree(SyntaxTree.fromText(text, manager, label))
        pending = list(compilation.getRoot().topInstances)
        while pending:
            body = pending.pop().body
            members = list(_members(body))
            pending += [m for m in members if isinstance(m, ast.InstanceSymbol)]
            blocks = [m for m in members if isinstance(m, ast.GenerateBlockSymbol)]
            # In a generate loop, one turn may build what another leaves out.
            built = {_lines(b, manager) for b in blocks if not b.isUninstantiated}
            unbuilt = {n for span in {_lines(b, manager) for b in blocks} - built for n in span}
            values = tuple(
                (p.name, _literal(p.value)) for p in body.parameters if not p.isLocalParam
            )
            found[body.definition.name][values] = unbuilt
    return found


def _members(scope: Any) -> Iterator[Any]:
    for member in scope:
        yield member
        if isinstance(member, ast.GenerateBlockArraySymbol | ast.InstanceArraySymbol) or (
            isinstance(member, ast.GenerateBlockSymbol) and not member.isUninstantiated
        ):
            yield from _members(member)


def _lines(block: Any, manager: Any) -> range:
    span = block.syntax.sourceRange
    return range(manager.getLineNumber(span.start), manager.getLineNumber(span.end) + 1)


def _literal(constant: Any) -> str:
    value = constant.value
    if not isinstance(value, pyslang.SVInt):
        return str(value)
    return f"{value.bitWidth}'{'s' * value.isSigned}h{int(value) % 2**value.bitWidth:x}"
