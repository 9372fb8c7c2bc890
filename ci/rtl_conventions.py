"""The conventions that let the RTL share a project with anyone else's, checked file by file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from goldgate.tools.hdl import outline, parse
from goldgate.tools.sources import RTL

LICENCE = "// SPDX-License-Identifier: Apache-2.0"
NO_IMPLICIT_NETS, RESTORED = "`default_nettype none", "`default_nettype wire"


def broken_conventions(name: str, text: str) -> Iterator[str]:
    """What is wrong with one file under rtl/, given its name and its text."""
    found = outline(text)
    if not text.startswith(f"{LICENCE}\n"):
        yield f"{name}: its first line must be `{LICENCE}`"
    if not name.startswith("gg_"):
        yield f"{name}: its name must start with gg_"
    for defined, kind in found.definitions.items():
        if kind == "macro" and not defined.startswith("`GG_"):
            yield f"{name}: the name of the macro {defined} must start with GG_"
    if name.endswith(".svh"):  # it is read inside another file, and must not change its net type
        return
    stem = Path(name).stem
    if [defined for defined, kind in found.definitions.items() if kind != "macro"] != [stem]:
        yield f"{name}: it must hold one module or package, named {stem}"
    code = [line for line in text.splitlines() if line and not line.startswith("//")]
    if code[:1] != [NO_IMPLICIT_NETS] or code[-1:] != [RESTORED]:
        yield f"{name}: its code must start with {NO_IMPLICIT_NETS} and end with {RESTORED}"
    yield from (f"{name}: {fault}" for fault in _faults_in_code(text))


def _faults_in_code(text: str) -> list[str]:
    for header in outline(text).includes:
        included = "".join(path.read_text() for path in RTL.rglob(header))
        text = text.replace(f'`include "{header}"', included)
    tree, lines = parse(text), text.splitlines()
    faults: list[str] = []

    def has_comment(token: Any) -> bool:
        index = tree.sourceManager.getLineNumber(token.location) - 1
        return "//" in lines[index] or lines[index - 1].lstrip().startswith("//")

    def visit(node: Any) -> None:
        kind = node.kind.name
        if kind == "WildcardPortConnection":
            faults.append("name each connection that `.*` makes")
        elif kind == "ParameterDeclaration" and node.keyword.valueText == "parameter":
            if not has_comment(node.keyword):
                faults.append(f"the parameter {node.declarators[0].name.valueText} needs a comment")
        elif kind == "ImplicitAnsiPort" and node.header.kind.name == "VariablePortHeader":
            if node.header.direction.valueText == "input":  # strict tools find no net type for it
                faults.append(f"declare {node.declarator.name.valueText} as `input wire`")
        elif kind in ("AssignmentExpression", "NonblockingAssignmentExpression") and (
            node.left.kind.name == node.right.kind.name == "ConcatenationExpression"
        ):
            faults.append(f"assign each part of {' '.join(str(node.left).split())} on its own")

    tree.root.visit(visit)
    return faults
