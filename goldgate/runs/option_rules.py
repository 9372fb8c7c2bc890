"""The values that options may have. Every verb checks them before its work.

The command's parser converts each option's text, but a call from Python can give anything.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from goldgate import defaults
from goldgate.errors import InputError


@dataclass(frozen=True)
class Rule:
    """`wanted` says what `holds` accepts, and completes "--name must be"."""

    wanted: str
    holds: Callable[[Any], object]

    def or_several(self) -> Rule:
        """The same for one value, or for each of a list."""

        def holds(value: Any) -> object:
            several = isinstance(value, Sequence | np.ndarray) and not isinstance(value, str)
            return all(map(self.holds, np.ravel(value).tolist())) if several else self.holds(value)

        return Rule(f"{self.wanted}, or a list of those", holds)


def whole_number(lowest: int, highest: float = math.inf) -> Rule:
    """The limits are included."""
    span = f"from {lowest:,} to {highest:,}" if highest < math.inf else f"of at least {lowest:,}"
    return Rule(
        f"a whole number {span}", lambda x: isinstance(x, Integral) and lowest <= int(x) <= highest
    )


def number(lowest: float, highest: float) -> Rule:
    """The limits are included."""
    return Rule(
        f"from {lowest:,g} to {highest:,g}",
        lambda x: _is_finite(x) and lowest <= x <= highest,
    )


def at_least(lowest: float, meaning: str) -> Rule:
    """`meaning` says what the limit is."""
    return Rule(
        f"at least {lowest:g} ({meaning})", lambda x: isinstance(x, Real) and float(x) >= lowest
    )


def one_of(*choices: object) -> Rule:
    """For numbers and names."""
    return Rule(" or ".join(map(str, choices)), lambda x: np.isscalar(x) and x in choices)


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


COUNT = whole_number(1)
SEED = whole_number(0, 2**32 - 1)
TEXT = Rule("text", lambda x: isinstance(x, str))
PATH = Rule("a path", lambda x: isinstance(x, str | os.PathLike))
_SWITCH = Rule("True or False", one_of(True, False).holds)
_NUMBERS = Rule("a number, or a list of those", lambda x: np.asarray(x).dtype.kind in "iuf")

# The options that mean the same to every verb that has them.
_SHARED = {
    "sim": one_of(*defaults.SIMULATORS),
    "pixel_max": one_of(1, 255),
    "min_snr": Rule("a number of decibels, such as 20", _is_finite),
    "target_ms": Rule("a positive time, such as 0.5", lambda x: _is_finite(x) and x > 0),
    "params": Rule('a dictionary, such as {"ROWS": 8}', lambda x: isinstance(x, Mapping)),
    **dict.fromkeys(("limit", "jobs"), COUNT),
    **dict.fromkeys(("header", "waves"), _SWITCH),
    **dict.fromkeys(("out", "rtl", "port"), PATH),
    **dict.fromkeys(("format", "engine", "config", "device", "board"), TEXT),
    **dict.fromkeys(("outputs", "state"), TEXT.or_several()),
    **dict.fromkeys(("mean", "std"), _NUMBERS),
}


def check_values(options: Mapping[str, Any], **own_rules: Rule) -> None:
    """Raises `InputError` for a value that breaks a shared rule, or one of the verb's own.

    None passes, since it stands for the default.
    """
    for name, rule in (_SHARED | own_rules).items():
        if (value := options.get(name)) is not None and not rule.holds(value):
            raise InputError(f"{flag(name)} must be {rule.wanted}, not {value!r:.60}")
    if options.get("waves") and options.get("out") is None and not options.get("port"):
        raise InputError("waves need a folder: give `out`")


def without_none(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given. The others then take their defaults."""
    return {name: value for name, value in options.items() if value is not None}


def flag(name: str) -> str:
    """An option's name on the command line."""
    return f"--{name.replace('_', '-')}"
