"""Convert a copy of goldgate 0.1.0's RTL to the names with the gg_ prefix, in a new folder."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from .file_set import is_hdl, read_text, stage
from .hdl import rename_definitions
from .rtl_copy import PREFIX
from .sources import RTL, files_under


@cache
def new_names() -> dict[str, str]:
    """Today's name for each of goldgate's modules and packages, by its name without the prefix."""
    known = [*(path.stem for path in files_under(RTL)), f"{PREFIX}stream_top"]
    names = {name.removeprefix(PREFIX): name for name in known}
    return names | {"array_fabric_multiplier": f"{PREFIX}lut_multiplier"}


def prefixed(texts: Mapping[str, str]) -> dict[str, str]:
    """Files by path, with goldgate's modules and packages renamed in their names and their text."""
    names, converted = new_names(), {}
    for label, text in texts.items():
        if is_hdl(label):
            path = Path(label)
            label = str(path.with_stem(names.get(path.stem, path.stem)))
            text = rename_definitions(text, names)
        converted[label] = text
    return converted


def convert(old: Path, new: Path) -> None:
    """Write the files under `old` into `new`, with goldgate's modules and packages renamed."""
    stage(prefixed({str(path.relative_to(old)): read_text(path) for path in files_under(old)}), new)


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the copy, which is left as it is")
    parser.add_argument("new", type=Path, help="the folder to make")
    folders = parser.parse_args()
    if not folders.old.is_dir() or folders.new.exists():
        parser.error(f"{folders.old} must be a folder, and {folders.new} must not exist yet")
    convert(folders.old, folders.new)
    print(f"Converted. Use --rtl {folders.new}")


if __name__ == "__main__":
    main()
