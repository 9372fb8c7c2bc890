"""The cocotb test that answers a `Remote`, inside the simulator."""

from __future__ import annotations

import contextlib
import os
import warnings
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import Any

import cocotb

from goldgate.engines.bus import HardwareError

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")


@cocotb.test()
async def serve(dut: Any) -> None:
    """Run the calls that come through the pipe, until it closes."""
    connection: Connection[Any, Any] = Connection(int(os.environ["GOLDGATE_PIPE"]))
    host = resolve_name(os.environ["GOLDGATE_HOST"])(dut)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, arguments = connection.recv()
            try:
                connection.send((await getattr(host, method)(*arguments), None))
            except HardwareError as error:
                connection.send((None, error))
