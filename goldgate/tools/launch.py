"""Starting a built simulator under cocotb."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import find_libpython
from cocotb_tools import config as cocotb_config

from goldgate.errors import ToolError

from . import coverage
from .file_set import stage
from .simulators import Build

RESULTS_FILE = "results.xml"


def launch(
    build: Build,
    test_module: str,
    directory: Path,
    *,
    log: IO[bytes] | None,
    seed: int = 1,
    waves: bool = False,
    plusargs: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    descriptors: Sequence[int] = (),
    module_path: Sequence[str] = (),
) -> subprocess.Popen[bytes]:
    """Run the cocotb tests of `test_module` in `directory`, where results and waves are left.

    Under Verilator, registers with no initial value start at random ones drawn from `seed`.
    """
    stage(build.images, directory)
    (directory / RESULTS_FILE).unlink(missing_ok=True)
    verilator = build.simulator == "verilator"
    command = [*build.command, *plusargs]
    if verilator:
        command += ["+verilator+rand+reset+2", f"+verilator+seed+{seed % (2**31 - 1) or 1}"]
        command += coverage.plusargs()
    if waves:
        command.append("+waves_from=0")
    libraries = [str(cocotb_config.libs_dir), os.environ.get("LD_LIBRARY_PATH")]
    environment = cocotb_environment(build.top, test_module, seed, module_path) | {
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries)),
        "COCOTB_TRUST_INERTIAL_WRITES": str(int(verilator)),
        **(variables or {}),
    }
    return subprocess.Popen(
        command,
        cwd=directory,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=subprocess.STDOUT,
        pass_fds=descriptors,
    )


def cocotb_environment(
    top: str, test_module: str, seed: int, module_path: Sequence[str]
) -> dict[str, str]:
    """The environment in which any simulator runs the cocotb tests of `test_module`."""
    libpython = find_libpython.find_libpython()
    if libpython is None:
        raise ToolError("cocotb needs a shared libpython: use a Python built with --enable-shared")
    return {
        **os.environ,
        "GPI_USERS": f"{libpython};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(at).absolute()) for at in [*module_path, *sys.path]),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "COCOTB_TOPLEVEL": top,
        "COCOTB_TEST_MODULES": test_module,
        "COCOTB_RANDOM_SEED": str(seed),
        "COCOTB_RESULTS_FILE": RESULTS_FILE,
        "COCOTB_REWRITE_ASSERTION_FILES": "",
    }
