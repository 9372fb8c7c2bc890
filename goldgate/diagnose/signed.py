"""Which signals the RTL declares signed. An FST does not say."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from goldgate.tools.sources import Design, without_comments

_DECLARED = re.compile(r"\b(?:logic|wire)\s+signed\s*\[[^\]]*\]\s*((?:\w+\s*,\s*)*\w+)")


class SignedNames:
    """An FST names instances and not modules, so modules with one instance name are merged."""

    def __init__(self, design: Design | None = None) -> None:
        sources = design.sources() if design else {}
        texts = {Path(name).stem: without_comments(text) for name, text in sources.items()}
        declared = {
            module: set(re.findall(r"\w+", " ".join(_DECLARED.findall(text))))
            for module, text in texts.items()
        }
        self._in_top = declared[design.top] if design else set()
        self._by_instance: dict[str, set[str]] = defaultdict(set, recorder={"expected", "actual"})
        instance = rf"(?ms)^\s*({'|'.join(texts)})\s+(?:#\(.*?\)\s+)?(\w+)\s*\("
        for text in texts.values():
            for module, name in re.findall(instance, text):
                self._by_instance[name] |= declared[module]

    def __contains__(self, full_name: str) -> bool:
        *scopes, name = full_name.split(".")
        instances = [scope for scope in scopes if scope in self._by_instance]
        return name in (self._by_instance[instances[-1]] if instances else self._in_top)
