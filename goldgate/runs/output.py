"""Output folders. Every command writes through `output_folder`. Ships to boards.

A command writes into a hidden staging folder, and its files are moved into place when it is done.
A record beside them has each one's checksum, which tells goldgate's files from the user's.

Files are replaced in groups. A run's results are one group, which the next command of any kind
replaces. A product, such as a bundle or a trained model, is a group that only the next such
product replaces, because other commands take it as their input.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from goldgate.errors import InputError

from .unrecorded import BUNDLE_FILE, RESULTS, Owner, recognize

Folder = str | os.PathLike[str]

REPORT_FILE, PAGE_FILE, SWEEP_PLOT_FILE = "report.json", "report.html", "sweep.png"
PAGE_FILES = (REPORT_FILE, PAGE_FILE)
SWEEP_FILES = (*PAGE_FILES, SWEEP_PLOT_FILE)
REPLAY_FILE, BLAMED_PROGRAM_FILE = "replay.json", "blamed_program.txt"
WAVE_FILES = ("waves.fst", "waves.gtkw", "waves.sucl", "axi.log")
FAILURE_FILES = (REPLAY_FILE, "smallest.tflite", "smallest.npz", BLAMED_PROGRAM_FILE, *WAVE_FILES)
RUN_FILES = (*PAGE_FILES, "outputs.npy", "outputs.npz", *FAILURE_FILES)
MODEL_FILE, HELD_OUT_FILE = "model.onnx", "held_out.npz"  # of `train` and `forecast`
CHECKPOINT_FILE, EARLIER_CHECKPOINT_FILE = "checkpoint.npz", "checkpoint.old.npz"
DEBUG_FOLDER = "debug"

_RECORD, _STAGING = ".goldgate.json", ".goldgate-unfinished"
_WRITTEN_LAST = (BUNDLE_FILE, REPORT_FILE)  # each says that the files it describes are there
_MOST_NAMED = 5


class OutputFolder:
    """See `output_folder`. Use the class itself to `publish` files before the end of a run."""

    def __init__(
        self,
        out: Folder,
        names: Iterable[str],
        inputs: Iterable[object] = (),
        product: str | None = None,
    ) -> None:
        self.path, self.staging = Path(out), Path(out) / _STAGING
        self._names, self._product = set(names), product
        self._inputs = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
        self._published: set[str] = set()
        self.cancelled = False  # set it to leave the folder as it was

    def __enter__(self) -> Path:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_locked(self.path))
            groups = set(map(self._group, self._names)) - {RESULTS}
            owners = _owners(self.path)
            self._check({*self._names, *(n for n in owners if owners[n].group in groups)}, owners)
            shutil.rmtree(self.staging, ignore_errors=True)  # left by a command that was killed
            self.staging.mkdir()
            stack.callback(shutil.rmtree, self.staging, ignore_errors=True)
            self._release = stack.pop_all()
        return self.staging

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._release:
            if kind is None and not self.cancelled:
                self.publish()

    def check(self, names: Iterable[str]) -> None:
        """Refuse now, and not after long work, if a file of the user's has one of these names."""
        self._check(names, _owners(self.path))

    def publish(self) -> None:
        """Move the staged files into place, after removing the earlier files of their groups."""
        staged = {
            path.relative_to(self.staging).as_posix(): _checksum(path)
            for path in self.staging.rglob("*")
            if path.is_file()
        }
        owners = _owners(self.path)
        self._check(staged, owners, staged)
        groups = {self._group(name) for name in {*self._names, *staged}}
        groups |= {owners[name].group for name in staged if name in owners}
        ours = {name: owner for name, owner in owners.items() if _is_ours(self.path, name, owner)}
        stale = {name for name in ours if ours[name].group in groups} - self._published
        stale = {name for name in stale if not self._input_at(name)}
        new = {name: Owner(self._group(name), [checksum]) for name, checksum in staged.items()}
        both = {n: Owner(new[n].group, [*ours[n].checksums, staged[n]]) for n in ours.keys() & new}
        self._write_record(ours | new | both)  # true wherever the process is killed from here on

        def swap() -> None:
            waiting = [name for name in staged if (self.staging / name).exists()]
            _remove(self.path, stale - staged.keys() | stale & {*waiting})
            for name in sorted(waiting, key=lambda name: (name in _WRITTEN_LAST, name)):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self.staging / name).replace(self.path / name)
            self._write_record({name: ours[name] for name in ours.keys() - stale} | new)

        if RESULTS in groups:
            self._remove_debug_results()
        try:
            swap()
        except KeyboardInterrupt:  # half of a swap would lose both runs
            swap()
            raise
        self._published |= staged.keys()

    def _group(self, name: str) -> str:
        is_result = self._product is None or name in (*PAGE_FILES, *FAILURE_FILES)
        return RESULTS if is_result else str(self._product)

    def _input_at(self, name: str) -> Path | None:
        path = self.path / name
        found = (each for each in self._inputs if path.is_file() and each.is_file())
        return next((each for each in found if each.samefile(path)), None)

    def _check(
        self, names: Iterable[str], owners: Mapping[str, Owner], staged: Mapping[str, str] = {}
    ) -> None:
        foreign = []
        for name in sorted(names):
            if source := self._input_at(name):
                raise InputError(
                    f"{source} is an input and would be overwritten: copy it elsewhere, or "
                    "change --out"
                )
            replaceable = name in owners and owners[name].group in (RESULTS, self._group(name))
            known = owners[name].checksums if replaceable else []
            if _state(self.path, name) not in (None, staged.get(name), *known):
                foreign.append(name)
        if foreign:
            named = ", ".join(foreign[:_MOST_NAMED]) + ", ..." * (len(foreign) > _MOST_NAMED)
            raise InputError(
                f"{self.path} holds files of your own, or edited ones, that would be overwritten "
                f"({named}): move them, or change --out"
            )

    def _write_record(self, owners: Mapping[str, Owner]) -> None:
        record = {"format_version": 1, "files": dict(sorted(owners.items()))}
        (self.staging / _RECORD).write_text(json.dumps(record))
        (self.staging / _RECORD).replace(self.path / _RECORD)

    def _remove_debug_results(self) -> None:
        """`goldgate debug` keeps its waves of the earlier run in a folder inside this one."""
        folder = self.path / DEBUG_FOLDER
        if folder.is_dir() and not folder.is_symlink():
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                if json.loads((folder / REPORT_FILE).read_bytes())["command"] == "debug":
                    owners = _owners(folder)
                    ours = [name for name in owners if _is_ours(folder, name, owners[name])]
                    if all(owners[name].group == RESULTS for name in ours):
                        _remove(self.path, {f"{DEBUG_FOLDER}/{n}" for n in (*ours, _RECORD)})


def output_folder(
    out: Folder | None,
    names: Iterable[str] = (REPORT_FILE,),
    inputs: Iterable[object] = (),
    product: str | None = None,
) -> contextlib.AbstractContextManager[Path | None]:
    """Gives a folder to write into, whose files appear in `out` if the block ends without error.

        with output_folder(out, RUN_FILES, [model, inputs]) as folder:

    Enter it before the long work. It refuses if one of `names`, the files that may be written, is
    the user's or one of `inputs`, in which all but paths are ignored. Further files may be written,
    and are checked at the end. With `product`, all files but the report and a failure's are that
    product. Without `out` it gives None.
    """
    return contextlib.nullcontext() if out is None else OutputFolder(out, names, inputs, product)


def published(text: str | Path) -> str:
    """A path, or a text with paths, as it is to be shown: outside the staging folder."""
    text = str(text)
    if text == _STAGING:
        return "."
    return text.replace(f"{_STAGING}/", "").replace(f"/{_STAGING}", "")


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and removes it again if it is left empty."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {folder} ({error.strerror}): change --out"
        ) from None
    if not os.access(folder, os.R_OK | os.W_OK):
        raise InputError(f"cannot write to the folder {folder}: change --out")
    with contextlib.ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"another goldgate command is writing to {folder}: wait for it, or change --out"
            ) from None
        stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child shares it
        stack.callback(_remove_if_empty, made)
        yield


def _owners(folder: Path) -> dict[str, Owner]:
    """What goldgate wrote there, whether or not it has changed since."""
    try:
        files = json.loads((folder / _RECORD).read_bytes())["files"]
        recorded = {name: Owner(str(group), list(sums)) for name, (group, sums) in files.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        recorded = None
    owners = recognize(folder, recorded, _checksum)
    return {
        name: owner
        for name, owner in owners.items()
        if not Path(name).is_absolute() and ".." not in Path(name).parts
    }


def _is_ours(folder: Path, name: str, owner: Owner) -> bool:
    return _state(folder, name) in owner.checksums


def _state(folder: Path, name: str) -> str | bool | None:
    """The checksum of a plain file, None if the place is free, or False for anything else."""
    path = folder / name
    way = [folder / parent for parent in Path(name).parents[:-1]]
    if path.is_symlink() or any(step.is_symlink() or step.is_file() for step in way):
        return False
    if not path.exists():
        return None
    return path.is_file() and _checksum(path)


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _remove(folder: Path, names: Iterable[str]) -> None:
    for name in sorted(names, key=lambda name: name not in _WRITTEN_LAST):
        (folder / name).unlink(missing_ok=True)
        _remove_if_empty(folder / parent for parent in Path(name).parents[:-1])


def _remove_if_empty(folders: Iterable[Path]) -> None:
    with contextlib.suppress(OSError):
        for folder in folders:
            folder.rmdir()
