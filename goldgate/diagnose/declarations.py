"""What the RTL says of its signals and an FST does not: which are signed, and which sequence."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from goldgate.tools.sources import Design, without_comments

_SIGNED = re.compile(
    r"(?m)^\s*(?:input|output)?\s*(?:logic|wire)\s+signed\s*\[[^\]]*\]\s*((?:\w+\s*,\s*)*\w+)"
)
_REGISTER = re.compile(r"(?m)(?:^|\)|else)\s*(\w+|\{[\w, ]+\})(?:\[[^\]]*\])?\s*<= [^;]*;")


class Declarations:
    """An FST names instances and not modules, so modules with one instance name are merged."""

    def __init__(self, design: Design | None = None) -> None:
        sources = design.sources() if design else {}
        self._texts = {Path(name).stem: without_comments(text) for name, text in sources.items()}
        self._top = {design.top} if design else set()
        self._modules: dict[str, set[str]] = defaultdict(set)  # by instance
        instance = rf"(?ms)^\s*({'|'.join(self._texts)})\s+(?:#\(.*?\)\s+)?(\w+)\s*\("
        for text in self._texts.values():
            for module, name in re.findall(instance, text):
                self._modules[name].add(module)

    def signed(self) -> Callable[[str], bool]:
        return self._matching(_SIGNED, "")

    def sequencers_registers(self) -> Callable[[str], bool]:
        return self._matching(_REGISTER, "sequencer")

    def _matching(self, pattern: re.Pattern[str], ending: str) -> Callable[[str], bool]:
        """A test of full names, for what `pattern` finds in the modules whose names end so."""
        found = {
            (module, name)
            for module, text in self._texts.items()
            if module.endswith(ending)
            for name in re.findall(r"\w+", " ".join(pattern.findall(text)))
        }

        def matches(full_name: str) -> bool:
            *scopes, name = full_name.split(".")
            nested = [self._top, *(self._modules[s] for s in scopes if s in self._modules)]
            return any((module, name) in found for module in nested[-1])

        return matches
