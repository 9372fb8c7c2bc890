"""The places where the RTL can be changed by one small mistake, and RTL that holds many of these.

Under Verilator each mutant has a switch that a plusarg sets, so one build serves all.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from goldgate.tools import hdl

SWITCH_FILE = "gg_mutation_pkg.sv"
_PLUSARG = "gg_mutant_{}_on"  # $test$plusargs matches a prefix, so the number must not be last
_QUIET = "".join(
    f"/* verilator lint_off {warning} */ "
    for warning in ("WIDTH", "UNSIGNED", "CMPCONST", "SELRANGE", "UNUSED", "UNOPTFLAT")
)
_OPERATORS = {
    **{"+": "-", "-": "+", "*": "+", "&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|"},
    **{"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    **{"<<": ">>", ">>": "<<", "<<<": ">>>", ">>>": ">>"},
}
_LITERALS = {"1'b0": "1'b1", "1'b1": "1'b0", "'0": "'1", "'1": "'0", "0": "1", "1": "0"}
_NUMBERS = (
    "IntegerLiteralExpression",
    "IntegerVectorExpression",
    "UnbasedUnsizedLiteralExpression",
)
_ASSIGNMENTS = ("AssignmentExpression", "NonblockingAssignmentExpression")
# What must stay constant, or is no logic: whole nodes, and all but the named parts of others.
_FIXED = {
    *("ModuleHeader", "ParameterDeclarationStatement", "ParameterValueAssignment", "DefParam"),
    *("DataDeclaration", "TypedefDeclaration", "VariableDimension", "ElementSelect"),
    *("ElabSystemTask", "InitialBlock", "FinalBlock", "FunctionPrototype", "AttributeInstance"),
    *("DelayControl", "Delay3", "EventControlWithExpression", "SpecifyBlock", "BindDirective"),
    *("ImmediateAssertStatement", "ImmediateAssumeStatement", "ImmediateCoverStatement"),
    *("AssertPropertyStatement", "AssumePropertyStatement", "CoverPropertyStatement"),
    *("PropertyDeclaration", "SequenceDeclaration", "CovergroupDeclaration", "ClassDeclaration"),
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
_DEFINITIONS = ("ModuleDeclaration", "InterfaceDeclaration")


@dataclass(frozen=True, order=True)
class Mutant:
    """One change to the bytes from `start` to `end`. With no `changed`, a statement is dropped.

    `module` is empty for a function in a package.
    """

    file: str
    line: int
    start: int
    end: int
    original: str
    changed: str
    module: str

    @property
    def change(self) -> str:
        """What is done to the code, in words."""
        outcome = f"becomes `{self.changed}`" if self.changed else "is dropped"
        return f"`{self.original}` {outcome}"


def find_mutants(design: hdl.Elaboration, files: dict[str, str]) -> set[Mutant]:
    """The mutants in some of a design's files. `files` gives a name to each of their labels.

    A macro's text has none, and nor has code that an `ifdef` leaves out.
    """
    # A function that is called where a constant is needed must not read a switch.
    constant_functions: set[str] = set()
    while True:
        known = len(constant_functions)
        nodes = list(_open_nodes(design.syntax, "", constant_functions))
        if len(constant_functions) == known:
            break
    mutants = set()
    for parent, module in nodes:
        for node, changed in _changes(parent):
            span = design.span(node)
            if span and span.label in files and not _has_macro_operator(design, node):
                place = (files[span.label], span.line, span.start, span.end)
                mutants.add(Mutant(*place, hdl.code_of(node), changed, module))
    return mutants


def with_mutants(text: str, mutants: Iterable[Mutant]) -> str:
    """One file with these mistakes in it. They must not overlap."""
    edits = ((m.start, m.end, f"({m.changed})" if m.changed else ";") for m in mutants)
    return hdl.splice(text, sorted(edits))


def switches(numbers: Iterable[int]) -> str:
    """The text of `SWITCH_FILE`."""
    declarations = (
        f'  bit on_{n} = $test$plusargs("{_PLUSARG.format(n)}") != 0;\n' for n in numbers
    )
    return f"package gg_mutation_pkg;\n{''.join(declarations)}endpackage\n"


def plusargs_for(numbers: Iterable[int]) -> list[str]:
    """What switches on the mutants with these numbers."""
    return [f"+{_PLUSARG.format(number)}" for number in numbers]


def with_switched_mutants(text: str, mutants: Iterable[tuple[int, Mutant]]) -> str:
    """One file with its numbered mutants, each behind its switch. Lines keep their numbers."""
    insertions = []
    for number, mutant in mutants:
        before, after = f"(gg_mutation_pkg::on_{number} ? ({mutant.changed}) : (", " ))"
        if not mutant.changed:
            before, after = f"begin if (!gg_mutation_pkg::on_{number}) ", " end "
        # At one offset, what ends comes first, and the inner of two spans stays inside.
        insertions.append((mutant.start, 1, -mutant.end, number, before))
        insertions.append((mutant.end, 0, -mutant.start, -number, after))
    edits = [(offset, offset, piece) for offset, *_, piece in sorted(insertions)]
    return _QUIET + hdl.splice(text, edits) if edits else text


def _has_macro_operator(design: hdl.Elaboration, node: Any) -> bool:
    """If the node's operator or its parent's is from a macro, its text may be no whole operand."""
    operators = (getattr(each, "operatorToken", None) for each in (node, node.parent))
    return any(token is not None and design.is_from_macro(token) for token in operators)


def _open_nodes(node: Any, module: str, constant_functions: set[str]) -> Iterator[tuple[Any, str]]:
    """The nodes that may be changed, each with its module. Adds to `constant_functions`."""
    kind = node.kind.name
    called = hdl.code_of(node.left) if kind == "InvocationExpression" else ""
    if (
        kind in _FIXED
        or (
            kind == "FunctionDeclaration" and hdl.code_of(node.prototype.name) in constant_functions
        )
        or (called.startswith("$") and called not in ("$signed", "$unsigned"))
    ):
        constant_functions.update(_functions_called(node))
        return
    module = node.header.name.valueText if kind in _DEFINITIONS else module
    yield node, module
    parts = [getattr(node, part) for part in _OPEN_PARTS.get(kind, ())]
    opened = [each for part in parts for each in (part if isinstance(part, list) else [part])]
    for child in hdl.children(node):
        if not parts or any(child is part for part in opened):
            yield from _open_nodes(child, module, constant_functions)
        else:
            constant_functions.update(_functions_called(child))


def _functions_called(node: Any) -> list[str]:
    calls = hdl.descendants(node, "InvocationExpression")
    return [call.left.getLastToken().valueText for call in calls]


def _changes(node: Any) -> Iterator[tuple[Any, str]]:
    """Each change keeps the width and sign of what it replaces."""
    kind, code = node.kind.name, hdl.code_of
    if kind in _ASSIGNMENTS:
        if node.right.kind.name in _NUMBERS:
            if (literal := code(node.right)) in _LITERALS:
                yield node.right, _LITERALS[literal]
            elif not set(literal.lower()) & set("xz?s"):  # not unknown, and not signed
                yield node.right, f"{literal} ^ 1"
    elif kind == "ExpressionStatement":
        if node.expr.kind.name == "NonblockingAssignmentExpression":
            yield node, ""
    elif kind == "ConditionalPredicate":
        yield node, f"!({code(node)})"
    elif kind == "UnaryLogicalNotExpression":
        yield node, f"|({code(node.operand)})"
    elif kind in ("UnaryBitwiseNotExpression", "UnaryMinusExpression"):
        yield node, code(node.operand)
    elif type(node).__name__ == "BinaryExpressionSyntax":
        left, operator, right = code(node.left), node.operatorToken.rawText, code(node.right)
        if operator in _OPERATORS:
            yield node, f"({left}) {_OPERATORS[operator]} ({right})"
        if operator in ("&&", "||"):
            yield from ((node, f"|({kept})") for kept in (left, right))
