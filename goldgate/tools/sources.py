"""A design, and its source files, found from the name of its top module."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path

from goldgate.errors import InputError

RTL = Path(str(files("goldgate") / "rtl")).resolve()

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|(\"(?:\\.|[^\"\\\n])*\")", re.DOTALL)
_REFERENCE = re.compile(
    r"\b(\w+)(?=\s*::|\s*#\s*\(|\s+\w+\s*(?:\[[^\]]*\]\s*)?\()"  # a package or an instance
    r"|\"([\w.]+)\""  # an included file or a memory image
)
_SUFFIXES = (".sv", ".svh", ".hex", ".mem")


@dataclass(frozen=True)
class Design:
    """A top module and the values of its parameters.

    `generated` holds files that Python wrote, by name: a top that instantiates stages
    (`name.sv`) or memory images, which the RTL opens by their bare names. Every other module is
    looked for under `roots`, in a file of its own name.
    """

    top: str
    parameters: Mapping[str, int | str] = field(default_factory=dict)
    generated: Mapping[str, str] = field(default_factory=dict)
    roots: tuple[Path, ...] = (RTL,)

    def files(self) -> dict[str, str]:
        """The text of each file that the top needs, by relative path, packages before users."""
        paths = self._paths()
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
                label, text = paths[name][0], Path(paths[name][1], name).read_text(errors="replace")
            if is_hdl(name):
                for reference in references(text):
                    visit(reference)
            texts[label] = text

        visit(f"{self.top}.sv")
        if not texts:
            raise InputError(f"there is no {self.top}.sv under {', '.join(map(str, self.roots))}")
        for name in [*generated, *map(str, self.parameters.values())]:
            if not is_hdl(name):
                visit(name)
        return texts

    def sources(self) -> dict[str, str]:
        """Those of `files` that are HDL. The top comes last."""
        return {name: text for name, text in self.files().items() if is_hdl(name)}

    def snapshot(self) -> Design:
        """The same design with its files inside it, safe from edits and able to travel."""
        return replace(self, generated=self.files(), roots=())

    def literals(self) -> dict[str, str]:
        """The parameters as Verilog constants."""
        return {name: _literal(value) for name, value in sorted(self.parameters.items())}

    def _paths(self) -> dict[str, tuple[str, str]]:
        """Each file's label and folder, by its name."""
        paths: dict[str, tuple[str, str]] = {}
        for root in reversed(self.roots):
            folder = re.sub(r"\W", "_", root.name)
            for parent, _, names in os.walk(root):  # several times as fast as `rglob`
                label = (folder / Path(parent).relative_to(root)).as_posix()
                for name in names:
                    if name.endswith(_SUFFIXES):
                        paths[name] = (f"{label}/{name}", parent)
        return paths


def is_hdl(name: str) -> bool:
    return name.endswith((".sv", ".svh", ".v"))


@functools.lru_cache(maxsize=256)
def references(text: str) -> list[str]:
    """Names of the files that a source may need. Most match no file."""
    return [quoted or f"{name}.sv" for name, quoted in _REFERENCE.findall(without_comments(text))]


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: match.group(1) or " ", text)


def stage(texts: Mapping[str, str], directory: Path) -> list[str]:
    """Write files under `directory`, and give the sources among them as a tool's arguments.

    A tool then reads exactly the text that was hashed, by paths that have no spaces.
    """
    for label, text in texts.items():
        path = directory / (label if label.endswith((".sv", ".v")) else Path(label).name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return [label for label in texts if label.endswith((".sv", ".v"))]


def _literal(value: int | str) -> str:
    if isinstance(value, bool):
        return f"1'b{value:d}"
    if isinstance(value, str):
        return value if re.fullmatch(r"\d+'s?[bdh][\da-fA-F_]+", value) else f'"{value}"'
    return str(value) if value < 2**31 else f"{int(value).bit_length()}'h{value:x}"
