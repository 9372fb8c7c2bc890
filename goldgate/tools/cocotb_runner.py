"""Simulators other than Verilator and Icarus, through cocotb's own runner.

The runner blocks and reads its options from the environment, so it gets a process of its own,
which runs this module.
"""

from __future__ import annotations

import json
import logging
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from cocotb_tools.runner import SUPPORTED_RUNNERS, as_sv_literal, get_runner

from goldgate.defaults import SIMULATORS
from goldgate.errors import InputError, ToolError

from .file_set import stage
from .launch import RESULTS_FILE
from .simulators import WAVES_FILE
from .sources import Design
from .vhdl import VhdlDesign

OTHER_SIMULATORS = tuple(name for name in SUPPORTED_RUNNERS if name not in SIMULATORS)
VHDL_ONLY = ("ghdl", "nvc")

_REQUEST_FILE = "runner.json"
_STAGED = ".sources"  # hidden, so that a folder of sources above it does not take these copies
_TIMESCALE = ("1ns", "1ps")


def start_runner(
    design: Design | VhdlDesign,
    simulator: str,
    directory: Path,
    environment: Mapping[str, str],
    *,
    log: IO[bytes],
    waves: bool = False,
    build_args: Sequence[str] = (),
    plusargs: Sequence[str] = (),
) -> subprocess.Popen[bytes]:
    """Build and run in `directory`, in a new process group. Only GHDL's waves are an FST."""
    try:
        get_runner(simulator)
    except SystemExit as missing:
        reason = str(missing).removeprefix("ERROR: ").rstrip("!")
        raise ToolError(f"{reason}: install {simulator} and put it on PATH") from None
    build, language = _build_options(design, simulator, directory)
    build |= {"hdl_toplevel": design.top, "build_args": [*build_args], "timescale": _TIMESCALE}
    test: dict[str, Any] = {"hdl_toplevel": design.top, "hdl_toplevel_lang": language}
    test |= {"test_module": environment["COCOTB_TEST_MODULES"], "plusargs": [*plusargs]}
    test["results_xml"] = str(directory.absolute() / RESULTS_FILE)
    if simulator == "ghdl":  # a later --std overrides this one
        build["build_args"] = test["test_args"] = [
            "--std=08",
            "-frelaxed",
            "-fsynopsys",
            *build_args,
        ]
        test["plusargs"] += ["--assert-level=error", "--ieee-asserts=disable-at-0"]
        test["plusargs"] += [f"--fst={WAVES_FILE}"] * waves
    else:
        test["waves"] = waves
    if simulator == "xcelium":  # the runner would turn each macro's value into a string
        for name, value in build.pop("defines").items():
            build["build_args"] += ["-define", f"{name}={value}"]
    else:
        test["timescale"] = _TIMESCALE
    request = {"simulator": simulator, "build": build, "test": test}
    (directory / _REQUEST_FILE).write_text(json.dumps(request, default=str))
    overriding = ("WAVES", "GUI", "PYTEST_CURRENT_TEST")
    return subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=directory,
        env={name: value for name, value in environment.items() if name not in overriding},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def _build_options(
    design: Design | VhdlDesign, simulator: str, directory: Path
) -> tuple[dict[str, Any], str]:
    """What the runner is to build, and the language of the top."""
    if isinstance(design, Design):
        if simulator in VHDL_ONLY:
            raise InputError(f"{simulator} reads only VHDL, and {design.top} is Verilog")
        files, folder = design.file_set(), directory.absolute() / _STAGED
        files.stage(folder)
        stage(files.images, directory)
        return {
            "sources": [folder / label for label in files.units],
            "includes": [folder / label for label in files.include_folders],
            "defines": dict(files.defines),
            "parameters": design.literals(),
        }, "verilog"
    sources = design.sources
    for image in sources.images:
        shutil.copy(image, directory)
    if simulator in VHDL_ONLY:
        if verilog := sorted({*sources.paths} - {*design.vhdl_files} - sources.optional):
            raise InputError(f"{simulator} reads only VHDL, and {verilog[0].name} is Verilog")
        options: dict[str, Any] = {"sources": design.vhdl_files}
    else:
        options = {"sources": sources.paths, "includes": sources.includes}
        options["defines"] = sources.defines
    is_vhdl = design.entity() is not None
    options["parameters"] = {
        name: value if is_vhdl else as_sv_literal(value)  # type: ignore[arg-type]
        for name, value in design.parameters.items()
    }
    return options, "vhdl" if is_vhdl else "verilog"


def _main() -> None:
    logging.basicConfig(format="%(message)s")
    request = json.loads(Path(_REQUEST_FILE).read_text())
    runner = get_runner(request["simulator"])
    try:
        runner.build(build_dir=".", **request["build"])
        runner.test(**request["test"])
    except RuntimeError as error:  # the tool has printed the cause
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
