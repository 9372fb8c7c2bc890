"""The places where the RTL can be changed by one small mistake, and RTL that holds many of these.

Each mutant sits behind `mutation_pkg::chosen == number`, so one build serves them all.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pyslang.syntax import SyntaxNode, SyntaxPrinter, SyntaxTree

PACKAGE_FILE = "mutation_pkg.sv"
# Under Verilator the environment chooses, as a simulator starts. For Icarus, `choosing` does.
SWITCH = """package mutation_pkg;
`ifdef VERILATOR
  int chosen = $c32("std::atoi(std::getenv(\\"MUTANT\\"))");
`else
  localparam int chosen = 0;
`endif
endpackage
"""
_QUIET = "".join(
    f"/* verilator lint_off {warning} */ "
    for warning in ("WIDTH", "UNSIGNED", "CMPCONST", "SELRANGE", "UNUSED", "UNOPTFLAT")
)
_OPERATORS = {
    **{"+": "-", "-": "+", "*": "+", "&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|"},
    **{"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    **{"<<": ">>", ">>": "<<", "<<<": ">>>", ">>>": ">>"},
}
_LITERALS = {"1'b0": "1'b1", "1'b1": "1'b0", "'0": "'1", "'1": "'0"}
_ASSIGNMENTS = ("AssignmentExpression", "NonblockingAssignmentExpression")
# What must stay constant, or is no logic: whole nodes, and all but the named parts of others.
_FIXED = {
    *("ModuleHeader", "ParameterDeclarationStatement", "ParameterValueAssignment"),
    *("DataDeclaration", "TypedefDeclaration", "VariableDimension", "ElementSelect"),
    *("ElabSystemTask", "InitialBlock", "FunctionPrototype"),
}
_OPEN_PARTS = {
    "LoopGenerate": ("block",),
    "IfGenerate": ("block", "elseClause"),
    "CaseGenerate": ("items",),
    "ForLoopStatement": ("statement",),
    "StandardCaseItem": ("clause",),
    "CastExpression": ("right",),
    "MultipleConcatenationExpression": ("concatenation",),
    **dict.fromkeys(_ASSIGNMENTS, ("right",)),
}


@dataclass(frozen=True, order=True)
class Mutant:
    """`start` and `end` are offsets into the file. With no `changed`, the statement is dropped."""

    file: str
    line: int
    start: int
    end: int
    original: str
    changed: str

    def __str__(self) -> str:
        change = f"becomes `{self.changed}`" if self.changed else "is dropped"
        return f"{self.file}:{self.line}: `{self.original}` {change}"


def choosing(number: int) -> str:
    """The package with its choice as a constant."""
    return SWITCH.replace("chosen = 0", f"chosen = {number}")


def find_all(sources: Mapping[str, str]) -> list[Mutant]:
    # A function that is called where a constant is needed must not read `chosen`.
    constant_names: set[str] = set()
    trees = {file: SyntaxTree.fromText(text) for file, text in sources.items()}
    while True:
        known = len(constant_names)
        nodes = {file: list(_open_nodes(tree.root, constant_names)) for file, tree in trees.items()}
        if len(constant_names) == known:
            break
    return sorted(
        Mutant(file, text.count("\n", 0, start) + 1, start, end, _text(node), changed)
        for file, text in sources.items()
        for parent in nodes[file]
        for node, changed in _changes(parent)
        for start, end in [_span(node, text)]
    )


def _span(node: Any, text: str) -> tuple[int, int]:
    """slang counts bytes, and Python characters."""
    encoded, span = text.encode(), node.sourceRange
    return len(encoded[: span.start.offset].decode()), len(encoded[: span.end.offset].decode())


def _text(node: Any) -> str:
    return " ".join(SyntaxPrinter().setIncludeComments(False).print(node).str().split())


def _open_nodes(node: Any, constant_names: set[str]) -> Iterator[Any]:
    kind = node.kind.name
    if (
        kind in _FIXED
        or (kind == "FunctionDeclaration" and _text(node.prototype.name) in constant_names)
        or (kind == "InvocationExpression" and re.match(r"\$(?!(un)?signed)", _text(node)))
    ):
        if kind != "FunctionPrototype":
            constant_names.update(re.findall(r"(\w+)\(", _text(node)))
        return
    yield node
    parts = [getattr(node, part) for part in _OPEN_PARTS.get(kind, ())]
    for child in (child for child in node if isinstance(child, SyntaxNode)):
        if not parts or any(child is part for part in parts):
            yield from _open_nodes(child, constant_names)
        else:
            constant_names.update(re.findall(r"(\w+)\(", _text(child)))


def _changes(node: Any) -> Iterator[tuple[Any, str]]:
    """Each change keeps the width and sign of what it replaces."""
    kind = node.kind.name
    if kind in _ASSIGNMENTS:
        if _text(node.right) in _LITERALS:
            yield node.right, _LITERALS[_text(node.right)]
    elif kind == "ExpressionStatement":
        if node.expr.kind.name == "NonblockingAssignmentExpression":
            yield node, ""
    elif kind == "ConditionalPredicate":
        yield node, f"!({_text(node)})"
    elif kind == "UnaryLogicalNotExpression":
        yield node, f"|({_text(node.operand)})"
    elif kind in ("UnaryBitwiseNotExpression", "UnaryMinusExpression"):
        yield node, _text(node.operand)
    elif type(node).__name__ == "BinaryExpressionSyntax":
        left, operator, right = _text(node.left), node.operatorToken.rawText, _text(node.right)
        if operator in _OPERATORS:
            yield node, f"({left}) {_OPERATORS[operator]} ({right})"
        if operator in ("&&", "||"):
            yield from ((node, f"|({kept})") for kept in (left, right))


def with_mutants(text: str, mutants: Iterable[tuple[int, Mutant]]) -> str:
    """One file with its numbered mutants. Every line keeps its number."""
    insertions = []
    for number, mutant in mutants:
        before, after = f"(mutation_pkg::chosen == {number} ? ({mutant.changed}) : (", "))"
        if not mutant.changed:
            before, after = f"begin if (mutation_pkg::chosen != {number}) ", " end"
        # At one offset, what ends comes first, and the inner of two spans stays inside.
        insertions.append((mutant.start, 1, -mutant.end, number, before))
        insertions.append((mutant.end, 0, -mutant.start, -number, after))
    for offset, *_, piece in sorted(insertions, reverse=True):
        text = text[:offset] + piece + text[offset:]
    return _QUIET + text if insertions else text
