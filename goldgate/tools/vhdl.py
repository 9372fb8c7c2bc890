"""A user's design with VHDL in it. Only the top's entity is read here."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .file_lists import Sources
from .file_set import VHDL_SUFFIXES, read_text

_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
_PORTS = re.compile(r"([\w\s,]+):(?!=)\s*(?:(in|out|inout|buffer)\b)?[^;]*")
_DIRECTIONS = {"": "input", "in": "input", "out": "output", "buffer": "output", "inout": "inout"}


@dataclass(frozen=True)
class VhdlDesign:
    """A top, the values of its generics, and sources that may also have Verilog among them."""

    top: str
    parameters: Mapping[str, object]
    sources: Sources

    @property
    def vhdl_files(self) -> list[Path]:
        return [path for path in self.sources.paths if path.suffix.lower() in VHDL_SUFFIXES]

    def entity(self) -> str | None:
        """The declaration of the top in lower case, or None if no VHDL file has it."""
        pattern = rf"(?s)\bentity\s+{re.escape(self.top.lower())}\s+is\b(.*?)\b(?:begin|end)\b"
        texts = (_COMMENT.sub("", read_text(path).lower()) for path in self.vhdl_files)
        return next((match[1] for text in texts if (match := re.search(pattern, text))), None)

    def directions(self) -> dict[str, str]:
        """Whether each port is an "input", an "output" or an "inout", by its name in lower case."""
        _, *clause = re.split(r"\bport\s*\(", self.entity() or "", maxsplit=1)
        return {
            name.split()[-1]: _DIRECTIONS[mode]
            for names, mode in _PORTS.findall("".join(clause))
            for name in names.split(",")
            if name.strip()
        }
