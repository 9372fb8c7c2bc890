"""The design that a user's own sources make: which files the top needs, and in which order."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from goldgate.errors import InputError

from .file_lists import Sources
from .file_set import HEADER_SUFFIXES, FileSet, path_inside, read_text, shortest_path
from .hdl import Outline, as_systemverilog, outline
from .sources import Design


def read_design(
    top: str, sources: Sources, parameters: Mapping[str, int | str] | None = None
) -> Design:
    """The design of `top`, with the text of every file that it needs inside it."""
    reader = _DesignReader(sources)
    units = reader.units(top)
    values = parameter_values(parameters)
    for name, value in values.items():
        if isinstance(value, str) and reader.add_image(value, units[-1]):
            values[name] = path_inside(value)
    return Design(top, values, roots=(), listed=reader.file_set(units))


class _DesignReader:
    """Follows a top's instances, packages, macros, includes and memory images."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.texts: dict[Path, str] = {}
        self.outlines: dict[Path, Outline] = {}
        self.images: dict[str, Path] = {path.name: path for path in sources.images}
        self.include_folders = list(sources.includes)
        listed = sources.verilog_paths()
        self.source_folders = list(dict.fromkeys(path.parent for path in listed))
        self.closures = {path: self._with_includes(path) for path in listed}
        included = {path for closure in self.closures.values() for path in closure[1:]}
        self.candidates = [p for p in listed if not (p in included and p in sources.optional)]
        self.definitions = {
            path: {
                n: kind for each in closure for n, kind in self.outlines[each].definitions.items()
            }
            for path, closure in self.closures.items()
        }
        self.definers: dict[str, list[Path]] = defaultdict(list)
        for path in self.candidates:
            for name in self.definitions[path]:
                self.definers[name].append(path)

    def units(self, top: str) -> list[Path]:
        """The files to compile: as listed, but with packages and macros before their users."""
        if top not in self.definers:
            raise InputError(f"the sources have no module {top}: {self._known_modules()}")
        # A file with no module or package may still matter: it has macros, types or a `bind`.
        preludes = [p for p in self.candidates if set(self.definitions[p].values()) <= {"macro"}]
        named = [path for path in self.candidates if path in self.sources.named]
        needed, waiting = set(), [*self._definer(top), *named, *preludes]
        while waiting:
            if (path := waiting.pop()) not in needed:
                needed.add(path)
                waiting += self._needs(path)
        ordered: dict[Path, None] = {}

        def place(path: Path, users: tuple[Path, ...] = ()) -> None:
            if path not in ordered and path not in users:
                for other in self._needs(path, ("package", "macro")):
                    place(other, (*users, path))
                ordered[path] = None

        for path in [*(p for p in preludes if p in self.sources.optional), *self.candidates]:
            if path in needed:
                place(path)
        return list(ordered)

    def add_image(self, name: str, user: Path) -> bool:
        """Take the file that a string in `user` names, if there is one."""
        path = self._locate(name, user)
        if path is None or path in self.texts:
            return False
        if self.images.setdefault(name, path) != path and not path.samefile(self.images[name]):
            both = " and ".join(map(shortest_path, (self.images[name], path)))
            raise InputError(f'the sources open "{name}", which is both {both}: rename one')
        return True

    def file_set(self, units: list[Path]) -> FileSet:
        paths = list(dict.fromkeys(path for unit in units for path in self.closures[unit]))
        for path in paths:
            for name in self.outlines[path].strings:
                if name not in (image.name for image in self.sources.images):
                    self.add_image(name, path)
        folders = [at for at in self.include_folders if any(at in p.parents for p in paths)]
        origin = Path(os.path.commonpath([*folders, *(path.parent for path in paths)]))

        def label(path: Path) -> str:
            return path.relative_to(origin).as_posix()

        return FileSet(
            {label(path): self.texts[path] for path in paths},
            [label(path) for path in units],
            [label(folder) for folder in folders],
            dict(self.sources.defines),
            {name: read_text(path) for name, path in self.images.items()},
            str(origin),
        )

    def _with_includes(self, first: Path) -> list[Path]:
        closure = [first]
        for path in closure:  # grows as it is read
            if path not in self.texts:
                self.texts[path] = read_source(path)
                self.outlines[path] = outline(self.texts[path])
            found = self.outlines[path]
            # A header's name may reach `include through a macro.
            named = [name for name in found.strings if name.endswith(HEADER_SUFFIXES)]
            for name in [*found.includes, *named]:
                if (header := self._locate(name, path, header=True)) and header not in closure:
                    closure.append(header)
        return closure

    def _locate(self, name: str, user: Path, header: bool = False) -> Path | None:
        beside = self.source_folders
        own, base, includes = user.parent, self.sources.base, self.sources.includes
        for folder in (
            [own, *includes, base, *beside] if header else [base, own, *includes, *beside]
        ):
            path = Path(os.path.normpath(folder / name))
            if os.path.isfile(path):  # noqa: PTH113, as it accepts a name of any length
                if header and folder not in self.include_folders:
                    self.include_folders.append(folder)
                return path
        return None

    def _needs(self, path: Path, kinds: tuple[str, ...] | None = None) -> Iterator[Path]:
        own = self.definitions[path]
        for each in self.closures[path]:
            for name in self.outlines[each].uses:
                for other in (
                    self._definer(name) if name in self.definers and name not in own else ()
                ):
                    if kinds is None or self.definitions[other][name] in kinds:
                        yield other

    def _definer(self, name: str) -> list[Path]:
        """The file that defines a name, if any does. One that the user named comes first."""
        paths = self.definers.get(name, [])
        named = [path for path in paths if path in self.sources.named]
        holders = {
            each: None
            for path in paths
            for each in self.closures[path]
            if name in self.outlines[each].definitions
        }
        if len(holders) > 1 and not named and not name.startswith("`"):
            both = " and ".join(map(shortest_path, holders))
            raise InputError(f"{name} is defined in {both}: name the file that you mean")
        return (named or paths)[:1]

    def _known_modules(self) -> str:
        names = sorted({name for each in self.outlines.values() for name in each.modules})
        return f"they define {', '.join(names[:20]) or 'none'}{', ...' * (len(names) > 20)}"


def parameter_values(given: Mapping[str, Any] | None) -> dict[str, int | str]:
    """Parameters as a design holds them: a path as a string, and a number's digits as a number."""
    values = dict(given or {})
    for name, value in values.items():
        if isinstance(value, os.PathLike):
            values[name] = os.fspath(value)
        elif isinstance(value, str) and re.fullmatch(r"-?\d+|0x[\da-fA-F]+", value):
            values[name] = int(value, 16 if "x" in value else 10)
    return values


def check_parameters(design: Design) -> Design:
    """The design, if its top has each parameter that it sets. Not every tool would say."""
    known = design.signals().parameters
    for name in sorted(design.parameters.keys() - known):
        raise InputError(
            f"{design.top} has no parameter {name}: it has {', '.join(known) or 'none'}"
        )
    return design


def read_source(path: Path) -> str:
    """The text of a user's HDL file as the tools get it."""
    try:
        text = read_text(path)
    except OSError as error:
        raise InputError(f"cannot read {shortest_path(path)}: {error.strerror}") from None
    return as_systemverilog(text) if path.suffix.lower() == ".v" else text
