"""The sources of a bench as its test named them, kept so that a replay can read them again."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate.errors import InputError
from goldgate.tools.file_lists import PathNames, each_name, find_sources
from goldgate.tools.sources import Design
from goldgate.tools.user_design import read_design
from goldgate.tools.vhdl import VhdlDesign


@dataclass(frozen=True)
class SourceList:
    """The arguments of `find_sources`, as JSON values. Replays store these fields by name."""

    base: str
    sources: list[str]
    includes: list[str]
    defines: dict[str, Any] | list[str]
    images: list[str]

    @classmethod
    def of(
        cls,
        base: Path,
        sources: PathNames,
        includes: PathNames,
        defines: Mapping[str, object] | Iterable[str] | None,
        images: PathNames,
    ) -> SourceList:
        """From the arguments as a test may give them: one name or several, as text or paths."""
        macros = dict(defines) if isinstance(defines, Mapping) else _texts(defines or ())
        return cls(str(base), _texts(sources), _texts(includes), macros, _texts(images))

    def exist(self) -> bool:
        """Whether every file and folder that it names is there."""
        try:
            find_sources(self.sources, self.includes, self.defines, self.images, self.base)
        except InputError:
            return False
        return True

    def design(self, top: str, parameters: Mapping[str, Any]) -> Design | VhdlDesign:
        """Read the files as they are now. VHDL counts if it is named, or if the top is VHDL."""
        found = find_sources(self.sources, self.includes, self.defines, self.images, self.base)
        vhdl = VhdlDesign(top, parameters, found)
        named, only = {*vhdl.vhdl_files} - found.optional, vhdl.vhdl_files == found.paths
        if named or only or vhdl.entity() is not None:
            return vhdl
        return read_design(top, found, parameters)


def _texts(names: PathNames) -> list[str]:
    return [os.fspath(name) for name in each_name(names)]
