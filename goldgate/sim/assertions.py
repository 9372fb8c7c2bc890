"""Reads a failed assertion from what Verilator or Icarus printed, and finds it in the design."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from goldgate.engines.bus import HardwareError
from goldgate.errors import InputError
from goldgate.tools import hdl
from goldgate.tools.sources import Design

KEEP_GOING = f"+verilator+error+limit+{2**31 - 1}"  # Verilator stops at the first error otherwise

_REPORTS = (
    re.compile(
        r"^\[(?P<time>\d+)\] %(?:Error|Fatal): (?P<file>.+?):(?P<line>\d+): "
        r"Assertion failed in (?:TOP\.)?(?P<scope>\S+?)(?::\s(?P<message>.*))?$",
        re.MULTILINE,
    ),
    re.compile(
        r"^(?:ERROR|FATAL): (?P<file>.+?):(?P<line>\d+): (?P<message>.*)\n"
        r"\s+Time: (?P<time>\d+) +Scope: (?P<scope>\S+)\n",
        re.MULTILINE,
    ),
)
# The message of gg_assert.svh. It has the line, which Icarus miscounts inside a macro.
_OF_A_MACRO = re.compile(r"\S+\.(?P<name>\w+) is false, at (?P<file>.+):(?P<line>\d+)")
_LABEL = re.compile(r"(\w+)\s*:\s*(?:assert|assume)\b")
_TURNED_OFF = "`define GG_NO_ASSERTIONS\n"
_MACROS = "gg_assert.svh"
_HARNESS = "harness."


@dataclass(frozen=True)
class FailedAssertion:
    """An assertion, `$error` or `$fatal` in the HDL. Only `name` and `message` may be empty.

    `scope` is the full name of its instance, and `mentions` has the words of its source text.
    """

    name: str
    message: str
    file: str
    line: int
    scope: str
    cycle: int
    instantiated_at: str = ""
    mentions: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        what = f"assertion {self.name}" if self.name else "assertion"
        parent = f" (instantiated at {self.instantiated_at})" if self.instantiated_at else ""
        where = f"{self.scope.removeprefix(_HARNESS)}{parent}, in cycle {self.cycle:,}"
        parts = [f"{self.file}:{self.line}", self.message, f"{what} failed in {where}"]
        return ": ".join(filter(None, parts))


class RtlAssertionError(HardwareError):
    """An assertion failed in the RTL of a session."""

    @property
    def assertion(self) -> FailedAssertion:
        """Which one, where and when."""
        found: FailedAssertion = self.args[0]
        return found


class AssertionWatch:
    """Follows a session's output. Later failures would hide the first, so they are passed over."""

    def __init__(self, design: Design, period_ns: float) -> None:
        self.failed = False
        self._design, self._period_ns = design, period_ns

    def read(self, printed: str) -> None:
        """Raise `RtlAssertionError` if this output reports the first failure."""
        if self.failed:
            return
        if found := first_failed_assertion(printed, self._design, self._period_ns):
            self.failed = True
            raise RtlAssertionError(found)


def without_assertions(design: Design) -> Design:
    """The same hardware, for a simulator that is up to a third faster."""
    files = {
        label: _TURNED_OFF + text if PurePath(label).name == _MACROS else text
        for label, text in design.files().items()
    }
    return replace(design, generated=files, roots=())


def has_assertions(design: Design) -> bool:
    """False for a design that `without_assertions` gave."""
    return not any(text.startswith(_TURNED_OFF) for text in design.generated.values())


def first_failed_assertion(
    printed: str, design: Design, period_ns: float, step_ns: float = 0.001
) -> FailedAssertion | None:
    """The first one in a simulator's output, whose times are in steps of `step_ns`.

    Its cycle is the one that the failing clock edge ends.
    """
    report = next(filter(None, (pattern.search(printed) for pattern in _REPORTS)), None)
    if report is None:
        return None
    message = (report["message"] or "").strip().removeprefix("'assert' failed.")
    macro = _OF_A_MACRO.fullmatch(message)
    place, files = macro or report, design.file_set()
    instance, module_file, instantiated_at = _instance_of(report["scope"], design)
    labels = [
        label for label in files.texts if PurePath(label).name == PurePath(place["file"]).name
    ]
    label = module_file if module_file in labels else next(iter(labels), None)
    line = last_line = int(place["line"])
    lines = files.texts[label].split("\n")[:last_line] if label else []
    if macro:  # the tools give the last line of a call
        name, message = macro["name"], ""
        line = max((n for n, text in enumerate(lines, 1) if f"({name}," in text), default=line)
    else:
        name = next(iter(_LABEL.findall("".join(lines[line - 1 :]))), "")
    steps = int(report["time"])
    return FailedAssertion(
        name,
        message,
        files.path_of(label) if label else place["file"],
        line,
        instance,
        cycle=max(steps - 1, 0) // max(round(period_ns / step_ns), 1),
        instantiated_at=instantiated_at,
        mentions=re.findall(r"[A-Za-z_]\w*", " ".join(lines[line - 1 :])),
    )


def _instance_of(scope: str, design: Design) -> tuple[str, str | None, str]:
    """The innermost instance around a scope, its module's file, and where it is instantiated."""
    files = design.file_set()
    with contextlib.suppress(InputError):  # a simulator accepts some code that slang does not
        elaborated = hdl.Elaboration(files, design.top, design.literals())
        around = [
            each
            for each in elaborated.instances()
            if f"{scope}.".startswith(f"{each.hierarchicalPath}.")
        ]
        if around:
            inner = around[-1]
            module = elaborated.span(inner.definition.syntax)
            call = elaborated.span(inner.syntax.parent) if len(around) > 1 else None
            at = f"{files.path_of(call.label)}:{call.line}" if call else ""
            return inner.hierarchicalPath, module.label if module else None, at
    return scope, None, ""
