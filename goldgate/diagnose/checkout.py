"""Finds the files of a replay in another checkout of the project in which it was recorded."""

from __future__ import annotations

import glob
from dataclasses import dataclass
from itertools import product
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
    """The folder `recorded` of the machine that wrote a replay is the folder `here` on this one."""

    recorded: Path
    here: Path

    @classmethod
    def holding(cls, path: Path, project: Path, replay_folder: Path) -> Checkout | None:
        """The checkout that has `path`, which was in the folder `project`, or None.

        It is looked for around the current folder, then around the replay, and then where it was.
        """
        starts = (Path.cwd(), replay_folder.resolve())
        above = [root for root in reversed(path.parents) if project.is_relative_to(root)]
        for start in starts:
            # The nearest folder first, and in each the longest relative path.
            for here, recorded in product((start, *start.parents), above):
                is_elsewhere = here == recorded and not start.is_relative_to(project)
                if not is_elsewhere and (here / path.relative_to(recorded)).exists():
                    return cls(recorded, here)
        return cls(project, project) if path.exists() else None

    def path(self, name: str) -> str:
        """Where this checkout has a path, or the same path if it is from outside the project."""
        if not Path(name).is_relative_to(self.recorded):
            return name
        moved = str(self.here / Path(name).relative_to(self.recorded))
        exists = Path(moved).exists() or glob.has_magic(name)
        return moved if exists or not Path(name).exists() else name
