"""A user's own sources: files, globs, folders and .f lists, with includes and defines."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from goldgate.errors import InputError

from .file_set import HEADER_SUFFIXES, SOURCE_SUFFIXES, VHDL_SUFFIXES, read_text, shortest_path
from .sources import files_under

PathName = str | os.PathLike[str]
PathNames = PathName | Iterable[PathName]
Defines = Mapping[str, object] | Iterable[str] | None

_LIST_SUFFIXES = (".f", ".flist", ".vc")
_LIST_COMMENT = re.compile(r"(?<!\S)(//|#).*|(?<!\S)/\*[\s\S]*?\*/")
_LIST_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))")
_OPTIONS_WITH_A_VALUE = (
    "-top",
    "--top",
    "--top-module",
    "-s",
    "-timescale",
    "--timescale",
    "-work",
)


@dataclass
class Sources:
    """What a user's list names. Paths are absolute.

    A file in `named` is always compiled. One in `optional` came from a glob or a folder, and
    is compiled only if the top needs it, so that other testbenches there do no harm.
    """

    base: Path
    paths: list[Path] = field(default_factory=list)
    named: set[Path] = field(default_factory=set)
    optional: set[Path] = field(default_factory=set)
    includes: list[Path] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    images: list[Path] = field(default_factory=list)

    def verilog_paths(self) -> list[Path]:
        """Those of `paths` that are not VHDL. None that was named may be."""
        vhdl = [path for path in self.paths if path.suffix.lower() in VHDL_SUFFIXES]
        if named := [path for path in vhdl if path not in self.optional]:
            raise InputError(f"{shortest_path(named[0])} is VHDL, and this takes Verilog only")
        return [path for path in self.paths if path not in vhdl]


def find_sources(
    sources: PathNames,
    includes: PathNames = (),
    defines: Defines = None,
    images: PathNames = (),
    base: PathName = ".",
) -> Sources:
    """Expand files, globs, folders and .f lists, which are relative to `base`.

    `defines` is a mapping, or names such as "FAST" and "WIDTH=8". `images` are files that the HDL
    opens by a name that it puts together. Those that it names in a string are found without help.
    """
    found = Sources(_absolute(base, Path.cwd()))
    for name in each_name(includes):
        _add_include_folder(found, _absolute(name, found.base))
    for name in each_name(sources):
        _add(found, _absolute(name, found.base), ())
    found.defines |= macros_of(defines)
    for name in each_name(images):
        found.images += _matches(_absolute(name, found.base))
    if not found.paths:
        raise InputError("no source was given: name .v or .sv files, a folder or a .f list")
    return found


def macros_of(defines: Defines) -> dict[str, str]:
    """The text of each macro. One that has no value is 1, as for the tools."""
    if not isinstance(defines, Mapping):
        parts = (str(each).partition("=") for each in each_name(defines or ()))
        defines = {name: value if equals else None for name, equals, value in parts}
    plain = {name: 1 if value is None else value for name, value in defines.items()}
    return {name: str(int(v) if isinstance(v, bool) else v) for name, v in plain.items()}


def is_source(name: object) -> bool:
    """Whether this is the name of a Verilog file or of a list of them."""
    return (
        isinstance(name, str | os.PathLike)
        and Path(name).suffix.lower() in SOURCE_SUFFIXES + _LIST_SUFFIXES
    )


def each_name(names: PathNames) -> Iterable[PathName]:
    """One name or several, as several."""
    return [names] if isinstance(names, str | os.PathLike) else names


def _absolute(name: PathName, base: Path) -> Path:
    return Path(os.path.normpath(base / Path(name).expanduser()))


def _matches(pattern: Path) -> list[Path]:
    """The path itself if it exists, and else what it matches as a glob."""
    if pattern.exists():
        return [pattern]
    folder = next(parent for parent in pattern.parents if parent.exists())
    rest = str(pattern.relative_to(folder))
    names = glob.glob(rest, root_dir=folder, recursive=True)  # noqa: PTH207
    if not names:
        raise InputError(f"there is no file {shortest_path(pattern)}: check the path")
    return sorted(folder / name for name in names)


def _add(found: Sources, name: Path, lists: tuple[Path, ...], optional: bool = False) -> None:
    """`lists` are the .f files that led here."""
    if name.is_file() and name.suffix.lower() in _LIST_SUFFIXES:
        _add_list(found, name, lists)
    elif name.is_file():
        if name not in found.named and name not in found.optional:
            found.paths.append(name)
        if optional and name not in found.named:
            found.optional.add(name)
        else:
            found.named.add(name)
            found.optional.discard(name)
    else:
        matches = _matches(name)
        files = [file for at in matches for file in (files_under(at) if at.is_dir() else [at])]
        headers = [file for file in files if file.suffix.lower() in HEADER_SUFFIXES]
        units = [f for f in files if f.suffix.lower() in SOURCE_SUFFIXES + VHDL_SUFFIXES]
        if not (headers or units):
            raise InputError(f"{shortest_path(name)} has no .v or .sv file: check the path")
        for header in headers:
            _add_include_folder(found, header.parent)
        for file in filter(Path.is_file, units):
            _add(found, file, lists, optional=True)


def _add_include_folder(found: Sources, folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"there is no include folder {shortest_path(folder)}: check the path")
    if folder not in found.includes:
        found.includes.append(folder)


def _add_list(found: Sources, path: Path, lists: tuple[Path, ...]) -> None:
    """A path in a list is relative to the list, or else to the base. Other options are ignored."""
    shown = shortest_path(path)
    if path in lists:
        raise InputError(f"{shown} includes itself")

    def variable(match: re.Match[str]) -> str:
        name = match[1] or match[2] or match[3]
        if name not in os.environ:
            raise InputError(f"{shown} uses the environment variable {name}: set it")
        return os.environ[name]

    def locate(name: str) -> Path:
        places = [_absolute(name.replace("\\", "/"), at) for at in (path.parent, found.base)]
        return next((place for place in places if place.exists()), places[0])

    lexer = shlex.shlex(_LIST_COMMENT.sub("", read_text(path)), posix=True)
    # An apostrophe belongs to a value such as 8'hff, and a backslash to a path from Windows.
    lexer.whitespace_split, lexer.commenters, lexer.quotes, lexer.escape = True, "", '"', ""
    try:
        words = iter([_LIST_VARIABLE.sub(variable, word) for word in lexer if word != "\\"])
    except ValueError:
        raise InputError(f"{shown} has a quotation mark that is never closed") from None
    for word in words:
        if word.startswith("+incdir+"):
            for name in filter(None, word.split("+")[2:]):
                _add_include_folder(found, locate(name))
        elif word.startswith("+define+"):
            found.defines |= macros_of(filter(None, word.split("+")[2:]))
        elif word.startswith("-I"):
            _add_include_folder(found, locate(word[2:] or next(words, "")))
        elif word.startswith("-D"):
            found.defines |= macros_of(word[2:] or next(words, ""))
        elif word in ("-f", "-F"):
            _add_list(found, _matches(locate(next(words, "")))[0], (*lists, path))
        elif word in ("-v", "-y"):
            _add(found, locate(next(words, "")), (*lists, path), optional=True)
        elif word in _OPTIONS_WITH_A_VALUE:
            next(words, "")
        elif not word.startswith(("-", "+")):
            _add(found, locate(word), (*lists, path))
