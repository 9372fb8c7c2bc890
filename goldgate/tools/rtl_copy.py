"""`--rtl DIR`: a changed copy of goldgate's RTL, whose files replace those of the same name."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldgate.errors import InputError

from . import hdl
from .file_set import read_text
from .sources import ADDED_PARAMETERS, RTL, Design, files_under

PREFIX = "gg_"


def from_copy(design: Design, rtl: Path | None) -> Design:
    """The design with its files taken from the folder `rtl`, where that has them."""
    if rtl is None:
        return design
    copy: dict[str, Path] = {}
    for path in files_under(rtl):
        name = f"{path.stem}.sv" if path.suffix == ".v" else path.name
        if (first := copy.setdefault(name, path)) != path:
            raise InputError(f"--rtl has one name twice, in {first} and {path}: move one away")
    if not any(path.suffix == ".sv" for path in copy.values()):
        raise InputError(f"there are no .sv files under {rtl}: start from a copy of {RTL}")
    changed = replace(design, roots=(rtl.absolute(), *design.roots))
    needed = {Path(label).name for label in changed.files()}
    for name, path in copy.items():
        if name not in needed and PREFIX + name in needed - copy.keys():
            folders = shlex.join([str(rtl), f"{rtl.absolute()}_gg"])
            raise InputError(
                f"{path} would not be used, as goldgate's modules and files now start with "
                f"{PREFIX}: convert the copy with `python -m goldgate.tools.prefix_rtl {folders}`"
            )
    top = copy.get(f"{design.top}.sv")
    return _without_added_parameters(changed, top) if top else changed


def _without_added_parameters(design: Design, top: Path) -> Design:
    """A copy of the top may be older than a parameter, and then has only its earlier value."""
    given, names = design.parameters, hdl.outline(read_text(top)).uses
    lacking = {k: v for k, v in ADDED_PARAMETERS.items() if k in given and k not in names}
    if others := [name for name, earlier in lacking.items() if given[name] != earlier]:
        options = " ".join(f"--param {name}={lacking[name]}" for name in others)
        raise InputError(
            f"{top} is from an earlier goldgate, and has no {' or '.join(others)}: give {options}, "
            f"or make your changes again in a copy of {RTL}"
        )
    return replace(design, parameters={k: v for k, v in given.items() if k not in lacking})


def describe_copy(design: Design, rtl: Path | None) -> dict[str, Any]:
    """The report's `rtl_files`: which files of the copy the design uses. It must use some.

    `changed` are the used ones that differ from goldgate's own, and `ignored` the unused ones.
    """
    if rtl is None:
        return {}
    needed = {Path(label).name: text for label, text in from_copy(design, rtl).files().items()}
    generated = {Path(label).name: text for label, text in design.generated.items()}
    own = {path.name: path for root in reversed(design.roots) for path in files_under(root)}

    def differs(path: Path) -> bool:
        original = read_text(own[path.name]) if path.name in own else None
        return read_text(path) != generated.get(path.name, original)

    paths = list(files_under(rtl))
    used = [path for path in paths if path.name in needed.keys() - generated.keys()]
    if not used:
        names = ", ".join(path.name for path in paths[:5]) + ", ..." * (len(paths) > 5)
        raise InputError(
            f"{design.top} uses no file under {rtl} ({names}): give each the name of the file "
            f"under {RTL} that it replaces, and check --engine"
        )
    lists = {
        "used": used,
        "changed": list(filter(differs, used)),
        "ignored": [path for path in paths if path not in used and differs(path)],
    }
    relative = {key: [str(path.relative_to(rtl)) for path in each] for key, each in lists.items()}
    return {"rtl_files": {"folder": str(rtl), **relative}}
