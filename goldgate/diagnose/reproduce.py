"""The command line that repeats a call of a verb."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from goldgate.runs.option_rules import flag

_LISTS = ("mean", "std", "hidden", "features", "outputs", "state", "resize")


def command_line(verb: str, arguments: Mapping[str, Any]) -> str | None:
    """The first argument is the positional one. None if the model or the data came as objects."""
    (_, subject), *options = arguments.items()
    if not isinstance(subject, str | os.PathLike):
        return None
    words = ["goldgate", verb, os.fspath(subject)]
    for name, value in options:
        if name == "header" and value is not None:
            value = "yes" if value else "no"
        if value is None or value is False:
            continue
        if value is True:
            words.append(flag(name))
        elif name == "params":
            words += [word for key, v in value.items() for word in ("--param", f"{key}={v}")]
        elif name in _LISTS:
            words.append(f"{flag(name)}={','.join(map(str, np.ravel(value)))}")
        elif isinstance(value, str | Real | os.PathLike):
            words += (
                [f"{flag(name)}={value}"]
                if str(value).startswith("-")
                else [flag(name), str(value)]
            )
        else:
            return None
    return shlex.join(words)
