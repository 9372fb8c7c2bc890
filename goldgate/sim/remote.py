"""A simulator process that stays alive and answers calls. `server.py` is its other end."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from goldgate.errors import ToolError
from goldgate.tools import coverage
from goldgate.tools.launch import launch
from goldgate.tools.programs import last_lines
from goldgate.tools.simulators import Build

_LOG = "simulator.log"


class Remote:
    """Calls the coroutine methods of a host object, `module:Class`, made there as `Class(dut)`.

    Simulated time stands still between calls. The process ends when this object is closed or
    collected, or when the caller dies. Its files go to `directory`, or to a temporary one.
    """

    def __init__(
        self,
        build: Build,
        host: str,
        *,
        directory: Path | None = None,
        seed: int = 1,
        plusargs: Sequence[str] = (),
    ) -> None:
        self.directory = directory or Path(tempfile.mkdtemp(prefix="goldgate-"))
        self.directory.mkdir(parents=True, exist_ok=True)
        self._connection, far_end = Pipe()
        variables = {"GOLDGATE_HOST": host, "GOLDGATE_PIPE": str(far_end.fileno())}
        with far_end, (self.directory / _LOG).open("wb") as log:
            self.process = launch(
                build,
                "goldgate.sim.server",
                self.directory,
                log=log,
                seed=seed,
                plusargs=plusargs,
                variables=variables | {"COCOTB_LOG_LEVEL": "WARNING", "COCOTB_TEST_FILTER": ""},
                descriptors=[far_end.fileno()],
            )
        scratch = None if directory else self.directory
        self.close = weakref.finalize(self, _stop, self.process, self._connection, scratch)

    def call(self, method: str, *arguments: object) -> Any:
        try:
            self._connection.send((method, arguments))
            result, error = self._connection.recv()
        except (EOFError, OSError):
            log = (self.directory / _LOG).read_text(errors="replace")
            self.close()
            raise ToolError(f"the simulator stopped:\n{last_lines(log, 30)}") from None
        except KeyboardInterrupt:  # its answer would be taken for the next call's
            self.process.kill()
            self.close()
            raise
        if error:
            raise error
        return result


def _stop(process: subprocess.Popen[bytes], connection: Connection, scratch: Path | None) -> None:
    connection.close()
    if scratch is None or coverage.folder():  # let it finish writing its waves or counts
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(60)
    process.kill()
    process.wait()
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
