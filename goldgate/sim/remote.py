"""A simulator process that stays alive and answers calls. `server.py` is its other end."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from goldgate.errors import ToolError
from goldgate.tools import coverage
from goldgate.tools.launch import launch
from goldgate.tools.programs import last_lines
from goldgate.tools.simulators import Build

from .assertions import KEEP_GOING

_LOG = "simulator.log"


class Remote:
    """Calls the coroutine methods of a host object, `module:Class`, made there as `Class(dut)`.

    Simulated time stands still between calls. The process ends when this object is closed or
    collected, or when the caller dies. Its files go to `directory`, or to a temporary one.
    `on_output` gets what the simulator printed during a call, and may raise in place of its answer.
    """

    def __init__(
        self,
        build: Build,
        host: str,
        *,
        directory: Path | None = None,
        seed: int = 1,
        plusargs: Sequence[str] = (),
        on_output: Callable[[str], object] = lambda printed: None,
    ) -> None:
        self._on_output, self._bytes_read = on_output, 0
        self.directory = directory or Path(tempfile.mkdtemp(prefix="goldgate-"))
        self.directory.mkdir(parents=True, exist_ok=True)
        self._log = self.directory / _LOG
        self._connection, far_end = Pipe()
        variables = {"GOLDGATE_HOST": host, "GOLDGATE_PIPE": str(far_end.fileno())}
        variables["PYTHONUNBUFFERED"] = "1"  # which also holds for what the HDL prints
        with far_end, self._log.open("wb") as log:
            self.process = launch(
                build,
                "goldgate.sim.server",
                self.directory,
                log=log,
                seed=seed,
                plusargs=[*plusargs, KEEP_GOING],
                variables=variables | {"COCOTB_LOG_LEVEL": "WARNING", "COCOTB_TEST_FILTER": ""},
                descriptors=[far_end.fileno()],
            )
        scratch = None if directory else self.directory
        self.close = weakref.finalize(self, _stop, self.process, self._connection, scratch)

    def call(self, method: str, *arguments: object) -> Any:
        """Run a method of the host inside the simulator, and give its result or raise its error."""
        try:
            self._connection.send((method, arguments))
            result, error = self._connection.recv()
        except (EOFError, OSError):
            log = self._log.read_text(errors="replace")
            self.close()
            raise ToolError(f"the simulator stopped:\n{last_lines(log, 30)}") from None
        except KeyboardInterrupt:  # its answer would be taken for the next call's
            self.process.kill()
            self.close()
            raise
        self._pass_on_output()
        if error:
            raise error
        return result

    def _pass_on_output(self) -> None:
        if self._log.stat().st_size > self._bytes_read:
            with self._log.open("rb") as log:
                log.seek(self._bytes_read)
                printed = log.read()
            self._bytes_read += len(printed)
            self._on_output(printed.decode(errors="replace"))


def _stop(process: subprocess.Popen[bytes], connection: Connection, scratch: Path | None) -> None:
    connection.close()
    if scratch is None or coverage.folder():  # let it finish writing its waves or counts
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(60)
    process.kill()
    process.wait()
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
