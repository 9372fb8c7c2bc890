"""A design, and its source files, found from the name of its top module."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.resources import files
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from goldgate.errors import InputError

from . import hdl
from .clock_names import is_any_clock
from .file_set import HEADER_SUFFIXES, SOURCE_SUFFIXES, VHDL_SUFFIXES, FileSet, is_hdl, read_text

RTL = Path(str(files("goldgate") / "rtl")).resolve()
# A stored bundle or a copy of the RTL may be older than these. Each value gives its hardware.
ADDED_PARAMETERS = {"QUADS": 0, "LOAD_PORTS": 1}

_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, *VHDL_SUFFIXES, ".hex", ".mem")


@dataclass(frozen=True)
class Design:
    """A top module and the values of its parameters.

    `generated` holds files that Python wrote, by name: a top that instantiates stages
    (`name.sv`) or memory images, which the RTL opens by their bare names. Every other module is
    looked for under `roots`, in a file of its own name. A user's design has its files `listed`
    instead, and `user_design.read_design` makes it.
    """

    top: str
    parameters: Mapping[str, int | str] = field(default_factory=dict)
    generated: Mapping[str, str] = field(default_factory=dict)
    roots: tuple[Path, ...] = (RTL,)
    listed: FileSet | None = None

    def file_set(self) -> FileSet:
        """All that a tool needs to read the design."""
        return self.listed or FileSet.by_suffix(self.files())

    def files(self) -> dict[str, str]:
        """The text of each file that the top needs, by relative path, packages before users."""
        if self.listed:
            return {**self.listed.images, **self.listed.texts}
        paths = {p.name: (root, p) for root in reversed(self.roots) for p in files_under(root)}
        generated = {Path(label).name: (label, text) for label, text in self.generated.items()}
        texts: dict[str, str] = {}
        seen: set[str] = set()

        def visit(name: str) -> None:
            if name in seen or (name not in generated and name not in paths):
                return
            seen.add(name)
            if name in generated:
                label, text = generated[name]
            else:
                root, path = paths[name]
                folder = re.sub(r"\W", "_", root.name)
                label, text = Path(folder, path.relative_to(root)).as_posix(), read_text(path)
            if is_hdl(name):
                found = hdl.outline(text)
                for other in [*found.includes, *(f"{n}.sv" for n in found.uses), *found.strings]:
                    visit(other)
            texts[label] = text

        visit(f"{self.top}.sv")
        if not texts:
            raise InputError(f"there is no {self.top}.sv under {', '.join(map(str, self.roots))}")
        for name in [*generated, *map(str, self.parameters.values())]:
            if not is_hdl(name):
                visit(name)
        return texts

    def sources(self) -> dict[str, str]:
        """Those of `files` that are HDL."""
        return dict(self.file_set().texts)

    def signals(self) -> hdl.ModuleSignals:
        """The top's ports and nets."""
        return hdl.signals(self.file_set(), self.top, self.literals())

    def ports(self) -> list[hdl.ModulePort]:
        """The top's ports, with their widths at the design's parameter values."""
        return self.signals().ports

    def clocks(self) -> list[str]:
        """The top's inputs that are named like clocks."""
        inputs = (x.name for x in self.ports() if x.direction == "input" and x.bits == 1)
        return list(filter(is_any_clock, inputs))

    def snapshot(self) -> Design:
        """The same design with its files inside it, safe from edits and able to travel."""
        return self if self.listed else replace(self, generated=self.files(), roots=())

    def as_json(self) -> dict[str, Any]:
        """A snapshot as plain data, which `from_json` reads."""
        return {key: value for key, value in asdict(self.snapshot()).items() if key != "roots"}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Design:
        """The design that `as_json` stored."""
        listed = FileSet(**data["listed"]) if data["listed"] else None
        return cls(data["top"], data["parameters"], data["generated"], (), listed)

    def literals(self) -> dict[str, str]:
        """The parameters as Verilog constants."""
        return _literals(self.parameters)


def overrides(parameters: Mapping[str, int | str]) -> str:
    """Parameters as an instance lists them, such as `.DEPTH(16), .WIDTH(8)`."""
    return ", ".join(f".{name}({text})" for name, text in _literals(parameters).items())


def files_under(root: Path) -> Iterator[Path]:
    """The HDL files and memory images under a folder, in order.

    Hidden files and Python environments are left out.
    """
    for parent, folders, names in os.walk(root):  # several times as fast as `rglob`
        if "pyvenv.cfg" in names:
            folders.clear()
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


def _literals(parameters: Mapping[str, object]) -> dict[str, str]:
    return {name: _literal(name, parameters[name]) for name in sorted(parameters)}


def _literal(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"1'b{value:d}"
    if isinstance(value, Integral):
        return _integer_literal(int(value))
    if isinstance(value, Real):
        return repr(float(value))
    if not isinstance(value, str):
        raise InputError(f"the parameter {name} is {value!r}: give a number or a string")
    if re.search(r'["\n]|\\$', value):  # each would end the constant, or hide its end
        raise InputError(
            f"the parameter {name} has a quotation mark, a line break or a final backslash: "
            "give the plain text, which goldgate quotes"
        )
    return value if re.fullmatch(r"\d+'s?[bdh][\da-fA-F_]+", value) else f'"{value}"'


def _integer_literal(value: int) -> str:
    """A constant with no size has 32 bits and a sign."""
    if -(2**31) <= value < 2**31:
        return str(value)
    if value > 0:
        return f"{value.bit_length()}'h{value:x}"
    bits = value.bit_length() + 1
    return f"{bits}'sh{value % 2**bits:x}"
