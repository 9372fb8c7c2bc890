"""The files of one design as every tool reads them, and how they are written out for a tool."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SOURCE_SUFFIXES = (".sv", ".v")
HEADER_SUFFIXES = (".svh", ".vh")
VHDL_SUFFIXES = (".vhd", ".vhdl")
SOURCES_FOLDER = "sources"  # within a build's folder, so that no user's file meets one of ours


@dataclass(frozen=True)
class FileSet:
    """HDL files by label, which is a relative path, and how to compile them.

    `units` are the labels that a tool is given, in order. The other texts are included by them.
    `images` are the memory images, by the path under which the HDL opens them. For a user's
    files, `origin` is the folder to which the labels are relative.
    """

    texts: Mapping[str, str]
    units: Sequence[str]
    include_folders: Sequence[str] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    images: Mapping[str, str] = field(default_factory=dict)
    origin: str | None = None

    @classmethod
    def by_suffix(cls, files: Mapping[str, str]) -> FileSet:
        """Sort files into sources, headers and memory images by their names."""
        texts = {label: text for label, text in files.items() if is_hdl(label)}
        headers = [Path(label) for label in texts if label.endswith(HEADER_SUFFIXES)]
        return cls(
            texts,
            [label for label in texts if label.endswith(SOURCE_SUFFIXES)],
            sorted({header.parent.as_posix() for header in headers}),
            images={Path(label).name: text for label, text in files.items() if label not in texts},
        )

    def arguments(self) -> list[str]:
        """What Verilator, Icarus and slang alike are told, in the folder that `stage` fills."""
        return [
            *(f"-I{folder}" for folder in self.include_folders),
            *(f"-D{name}={value}" for name, value in self.defines.items()),
            *(f"./{label}" if label.startswith(("-", "+")) else label for label in self.units),
        ]

    def compiled(self) -> dict[str, str]:
        """The texts as a tool gets them: an image from outside its folder is opened inside it."""
        texts = dict(self.texts)
        for opened in self.images:
            if opened != (inside := path_inside(opened)):
                texts = {at: t.replace(f'"{opened}"', f'"{inside}"') for at, t in texts.items()}
        return texts

    def stage(self, directory: Path) -> list[str]:
        """Write the files into `directory`, and give `arguments`.

        A tool that runs there reads exactly the text that was hashed, whatever is edited meanwhile.
        """
        for folder in self.include_folders:
            (directory / folder).mkdir(parents=True, exist_ok=True)
        stage(self.images, directory)
        stage(self.compiled(), directory)
        return self.arguments()

    def path_of(self, label: str) -> str:
        """Where a user keeps the file: relative to the current folder if it is inside that."""
        return shortest_path(Path(self.origin, label)) if self.origin else label

    def paths(self) -> list[str]:
        """`path_of` each HDL file."""
        return [self.path_of(label) for label in self.texts]

    def with_user_paths(self, message: str) -> str:
        """A tool's message, with the user's own path in each `label:line`."""

        def rewritten(match: re.Match[str]) -> str:
            words = match[0].split(" ")  # a path may have spaces, and so may the text before it
            for start in range(len(words)):
                if (label := os.path.normpath(" ".join(words[start:]))) in self.texts:
                    return " ".join([*words[:start], self.path_of(label)])
            return match[0]

        return re.sub(r"(?<![^:\n])[^:\n]+(?=:\d)", rewritten, message)


def is_hdl(name: str) -> bool:
    """Whether a file is a Verilog or SystemVerilog source or header, by its name."""
    return name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES)


def shortest_path(path: Path) -> str:
    """An absolute path as a message shows it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def path_inside(path: str) -> str:
    """A path of the same length that cannot leave the folder in which a tool runs."""
    return re.sub(r"^/|(?<![^/])\.\.(?=/)", lambda match: "_" * len(match[0]), path)


def read_text(path: str | os.PathLike[str]) -> str:
    """A file's text, such that `stage` writes its bytes back whatever their encoding."""
    return Path(path).read_text("utf-8-sig", "surrogateescape")


def stage(texts: Mapping[str, str], directory: Path) -> None:
    """Write texts under `directory`, each at its path."""
    for label, text in texts.items():
        path = directory / path_inside(label)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "surrogateescape")
