"""Building a design for Verilator or Icarus, through the cache.

A build is named by its sources' text, its parameters, its flags and the tools' versions, so a
stale one is never found. cocotb's runner is not used: it decides by time stamps, compiles
Verilator's runtime again for every design, and lets the environment override its arguments.
"""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from cocotb_tools import config as cocotb_config

from goldgate.defaults import SIMULATORS
from goldgate.errors import InputError, ToolError

from . import coverage
from .cache import cached, drop_unused, entry_path
from .file_set import SOURCES_FOLDER, FileSet
from .programs import require, run
from .sources import Design

WAVES_FILE = "waves.fst"

_MAKEFILE = Path(__file__).with_name("verilator.mk")
_MAKE = ["make", "-s", "-j2", "-C", "obj", "-f", "Vtop.mk", "-f", "../goldgate.mk"]
_MAKE += ["CXX=g++", "LINK=g++", "AR=ar", "OPT_FAST=-O1", "OPT_GLOBAL=-O1", "VM_TIMING=1"]
_VERILATE = ["--cc", "--exe", "--vpi", "--prefix", "Vtop", "-Mdir", "../obj", "-O3"]
_VERILATE += ["--timescale", "1ns/1ps", "--x-assign", "fast", "--x-initial", "unique"]
_VERILATE += ["--output-split", "0", "--output-split-cfuncs", "2000", "--timing"]
_VERILATE += ["-Wno-lint", "-Wno-style", "-Wno-UNOPTFLAT", "-Wno-MULTIDRIVEN"]
_VERILATE += ["-LDFLAGS", "-L../cocotb -lcocotbvpi_verilator -Wl,-rpath-link,../cocotb"]
_VERILATE += ["--relative-includes", "--no-MMD"]
# In a user's files a warning does not stop the build, but a parameter check that fails does.
_LENIENT = ["-Wno-fatal", "-Wno-BLKANDNBLK", "-Werror-USERERROR", "-Werror-USERFATAL"]

# With +waves_from=NS it records from that time to the end. Under Icarus it is a second top.
_RECORDER = """`timescale 1ns/1ps
module goldgate_recorder;
  longint from;
  initial if ($value$plusargs("waves_from=%d", from)) begin
    if (from > 0) #(from);
    $dumpfile("{file}");
    $dumpvars(0, {top});
  end
endmodule
"""


@dataclass(frozen=True)
class Build:
    """A simulator ready to start, and the memory images that it opens in its own directory."""

    simulator: str
    top: str
    command: tuple[str, ...]
    images: Mapping[str, str]
    design: Design


# Mutation testing sets this in its own processes, to build a changed design in each one's place.
around_build: Callable[[Design, str, Callable[[Design], Build]], Build] | None = None


def build(
    design: Design,
    simulator: str = "verilator",
    *,
    waves: bool = False,
    public: tuple[str, ...] | None = ("*",),
    varying_delays: bool = False,
    extra_args: Sequence[str] = (),
    on_build: Callable[[], object] = lambda: None,
) -> Build:
    """Give the simulator for a design, calling `on_build` first if it is not in the cache.

    Under Verilator, Python can reach those of the top's signals and parameters whose names match
    `public`, or with `None` everything in the design, which is slower. `waves` makes recording
    possible; it starts only when asked for. `varying_delays` promises that delays which are no
    constants are never 0, as Verilator is a third slower if they may be. `extra_args` go to
    `verilator` or `iverilog` as they are.
    """
    if simulator not in SIMULATORS:
        raise InputError(f"unknown simulator {simulator!r}: choose {' or '.join(SIMULATORS)}")

    def compile_design(design: Design) -> Build:
        files = design.file_set()
        if simulator == "icarus":
            command = _icarus(design, files, extra_args, on_build)
        else:
            command = _verilator(design, files, waves, public, varying_delays, extra_args, on_build)
        return Build(simulator, design.top, command, files.images, design)

    return (
        around_build(design, simulator, compile_design) if around_build else compile_design(design)
    )


def lint(design: Design) -> None:
    """Raise `ToolError` unless Verilator's `-Wall` finds nothing."""
    command = [str(require("verilator").path), "--lint-only", "-Wall", "--timing"]
    with tempfile.TemporaryDirectory() as scratch:
        command += ["--relative-includes", *_verilator_top(design)]
        _compile(command, design.file_set(), Path(scratch), f"lint of {design.top}")


def _compile(command: Sequence[str], files: FileSet, scratch: Path, doing: str) -> str:
    """Run a compiler on the files. If they are a user's, its errors are errors in the input."""
    try:
        return run(
            [*command, *files.stage(scratch / SOURCES_FOLDER)], scratch / SOURCES_FOLDER, doing
        )
    except ToolError as error:
        if files.origin is None:
            raise
        raise InputError(files.with_user_paths(str(error))) from None


def _with_recorder(files: FileSet, top: str, bind: bool) -> FileSet:
    name, text = "goldgate_recorder.sv", _RECORDER.format(file=WAVES_FILE, top=top)
    text += f"bind {top} goldgate_recorder goldgate_recorder ();\n" * bind
    return replace(files, texts={**files.texts, name: text}, units=[*files.units, name])


def _verilator_top(design: Design) -> list[str]:
    return ["--top-module", design.top, *(f"-G{k}={v}" for k, v in design.literals().items())]


def _cached_build(
    top: str, key: object, compile_in: Callable[[Path], Path], on_build: Callable[[], object]
) -> Path:
    def make(entry: Path) -> None:
        on_build()
        drop_unused("builds")
        with tempfile.TemporaryDirectory(prefix="goldgate-") as scratch:
            shutil.move(compile_in(Path(scratch)), entry / "simulator")

    return cached(entry_path("builds", top, key), make) / "simulator"


def _icarus(
    design: Design, files: FileSet, extra_args: Sequence[str], on_build: Callable[[], object]
) -> tuple[str, ...]:
    iverilog = require("iverilog")
    files = _with_recorder(files, design.top, bind=False)
    flags = ["-g2012", "-grelative-include", "-Wimplicit", "-f", "../timescale.f"]
    flags += ["-s", design.top, "-s", "goldgate_recorder", *extra_args]
    flags += [f"-P{design.top}.{name}={value}" for name, value in design.literals().items()]

    def compile_in(scratch: Path) -> Path:
        (scratch / "timescale.f").write_text("+timescale+1ns/1ps\n")
        command = [str(iverilog.path), "-o", "../simulator", *flags]
        printed = _compile(command, files, scratch, f"building {design.top} with Icarus")
        if "not found in" in printed:  # Icarus only warns of a parameter that the top lacks
            raise InputError(printed.strip())
        implicit = re.findall(r".*implicit definition.*", printed)  # it would be X
        if implicit and files.origin is None:  # a user's Verilog may mean to declare a net so
            raise ToolError("\n".join([f"Icarus misread a name in {design.top}:", *implicit]))
        return scratch / "simulator"

    key = [str(iverilog.path), iverilog.version, flags, files.arguments(), files.compiled()]
    image = _cached_build(design.top, key, compile_in, on_build)
    library = cocotb_config.lib_entry("vpi", "icarus")
    return (str(iverilog.path.with_name("vvp")), "-n", "-m", library, str(image), "-fst")


def _verilator(
    design: Design,
    files: FileSet,
    waves: bool,
    public: tuple[str, ...] | None,
    varying_delays: bool,
    extra_args: Sequence[str],
    on_build: Callable[[], object],
) -> tuple[str, ...]:
    verilator = require("verilator")
    flags = [str(verilator.path), *_VERILATE]
    if waves:
        files = _with_recorder(files, design.top, bind=True)
        flags += ["--trace-fst", "--trace-structs", "--trace-max-array", "64"]
        if prefix := verilator.prefix:
            flags += ["-CFLAGS", f"-I{prefix}/include"]
            flags += ["-LDFLAGS", f"-L{prefix}/lib -Wl,-rpath,{prefix}/lib"]
    arguments = _verilator_top(design) + (["--public-flat-rw"] if public is None else [])
    arguments += ["--no-sched-zero-delay"] * (varying_delays or waves)  # the recorder's varies
    arguments += [*(_LENIENT if files.origin else ()), *extra_args]
    if (points := coverage.folder()) and (files.origin or not waves):  # our replays do not count
        flags += coverage.FLAGS
        arguments += coverage.arguments(files)
        files = coverage.instrument(files, points)
    rules = "".join(f'public_flat_rw -module "{design.top}" -var "{p}"\n' for p in public or ())
    toolchain = [flags, _MAKE, _MAKEFILE.read_text()]
    toolchain += [verilator.version, require("g++").version, version("cocotb")]

    def compile_in(scratch: Path) -> Path:
        doing = f"building {design.top} with Verilator"
        (scratch / "public.vlt").write_text(f"`verilator_config\n{rules}")
        _verilate([*flags, *arguments, "../public.vlt"], files, scratch, doing)
        runtime = cached(entry_path("builds", "runtime", toolchain), partial(_make_runtime, flags))
        (scratch / "runtime").symlink_to(runtime)
        run([*_MAKE, "COCOTB_MAIN=../main", "RUNTIME=../runtime", "simulator"], scratch, doing)
        return scratch / "obj" / "simulator"

    key = [toolchain, arguments, rules, files.arguments(), files.compiled()]
    return (str(_cached_build(design.top, key, compile_in, on_build)),)


def _verilate(command: Sequence[str], files: FileSet, scratch: Path, doing: str) -> None:
    """Leave all that `_MAKE` needs in `scratch`."""
    require("make")
    shutil.copy(_MAKEFILE, scratch / "goldgate.mk")
    (scratch / "cocotb").symlink_to(cocotb_config.libs_dir)
    (scratch / "main").symlink_to(cocotb_config.share_dir / "lib" / "verilator")
    _compile(command, files, scratch, doing)


def _make_runtime(command: Sequence[str], entry: Path) -> None:
    """Verilator's library and precompiled headers, which serve every design with these flags."""
    doing = "building Verilator's runtime"
    probe = "module probe (input a /*verilator public_flat_rw*/);\ninitial #1;\nendmodule\n"
    with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
        scratch = Path(name)
        _verilate(command, FileSet.by_suffix({"probe.sv": probe}), scratch, doing)
        run([*_MAKE, "runtime"], scratch, doing)
        for product in ("libruntime.a", "runtime.h", "runtime.h.gch"):
            shutil.move(scratch / "obj" / product, entry)
