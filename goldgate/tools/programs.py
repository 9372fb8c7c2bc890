"""The outside programs: one on PATH if it is recent enough, else conda-forge's in the cache."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from goldgate.errors import ToolError

from .cache import cached, entry_path, is_complete


@dataclass(frozen=True)
class Requirement:
    """`packages` are solved; of their dependencies only `libraries` are installed."""

    oldest: tuple[int, ...]
    version_flag: str = "--version"
    packages: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()


@dataclass(frozen=True)
class Executable:
    path: Path
    version: str
    prefix: Path | None = None  # set if goldgate installed it


INSTALL_REMEDY = "run `goldgate doctor --install`"

_TERMINAL = ("libzlib", "readline", "ncurses")
REQUIREMENTS = {
    "verilator": Requirement(
        (5, 52), "--version", ("verilator 5.052.*", "lz4-c", "zlib"), ("libzlib",)
    ),
    "iverilog": Requirement((13,), "-V", ("iverilog 13.*",), _TERMINAL),
    "yosys": Requirement((0, 69), "-V", ("yosys 0.69.*",), (*_TERMINAL, "libffi", "tk")),
    "g++": Requirement((10,), "-dumpversion"),
    "make": Requirement((4,)),
    "perl": Requirement((5,), "-V:version"),
}


def find(name: str) -> Executable | None:
    """The program if it is there and recent enough. Installs nothing."""
    if on_path := shutil.which(name):
        version = version_of(name, Path(on_path))
        if tuple(map(int, re.findall(r"\d+", version))) >= REQUIREMENTS[name].oldest:
            return Executable(Path(on_path), version)
    prefix = _prefix(name)
    if is_complete(prefix):
        path = prefix / "bin" / name
        return Executable(path, version_of(name, path), prefix)
    return None


def require(name: str) -> Executable:
    """The program, installed first if need be."""
    program = find(name)
    if program is None and REQUIREMENTS[name].packages:
        cached(_prefix(name), functools.partial(_install, name))
        program = find(name)
    if program is None:
        raise ToolError(f"{name} is missing or too old: {remedy(name)}")
    return program


def remedy(name: str) -> str:
    """How a user gets this tool."""
    if REQUIREMENTS[name].packages:
        return INSTALL_REMEDY
    return f"install it with the system's package manager, as in `apt install {name}`"


@functools.cache
def version_of(name: str, path: Path) -> str:
    """The first number that the program prints about itself, or "" if it prints none."""
    try:
        printed = subprocess.run(
            [path, REQUIREMENTS[name].version_flag], capture_output=True, text=True, check=False
        ).stdout
    except OSError:
        return ""
    number = re.search(r"\d+(\.\d+)*", printed)
    return number.group() if number else ""


def run(
    command: Sequence[str | Path],
    directory: Path,
    doing: str,
    seconds: float | None = None,
    **variables: str,
) -> str:
    """Run a tool and give what it printed. If it fails, raise `ToolError` with the end of that."""
    # An enclosing make would pass its own variables and job server on to Verilator's make.
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "VERILATOR_ROOT")}
    try:
        done = subprocess.run(
            command,
            cwd=directory,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{doing} did not end in {seconds} s") from None
    if done.returncode:
        raise ToolError(f"{doing} failed:\n{last_lines(done.stdout)}")
    return done.stdout


def last_lines(text: str, count: int = 60) -> str:
    """The end of a log, for an error message."""
    return "\n".join(text.splitlines()[-count:])


def _prefix(name: str) -> Path:
    requirement = REQUIREMENTS[name]
    return entry_path("tools", name, [requirement.packages, requirement.libraries])


def _install(name: str, prefix: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    if " " in str(prefix):
        raise ToolError(
            f"the tools cannot run from a path with a space ({prefix}): "
            "set GOLDGATE_CACHE to a folder without one"
        )
    requirement = REQUIREMENTS[name]
    wanted = {package.split()[0] for package in requirement.packages}
    wanted |= {*requirement.libraries, "libstdcxx", "libgcc", "libcxx"}
    downloads = prefix.parent.parent / "downloads"

    async def solve_and_install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            requirement.packages,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            [record for record in records if record.name.normalized in wanted],
            target_prefix=prefix,
            cache_dir=downloads / "packages",
            show_progress=False,
        )

    print(f"Installing {name} from conda-forge into {prefix}", file=sys.stderr)
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own event loop runs in this one
            thread.submit(asyncio.run, solve_and_install()).result()
    except Exception as error:  # rattler's errors share no narrower base
        oldest = ".".join(map(str, requirement.oldest))
        raise ToolError(
            f"could not install {name} from conda-forge ({error}): check the network, "
            f"or put {name} {oldest} or later on PATH"
        ) from error
