"""The cocotb test that answers a `Remote`, inside the simulator."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
import warnings
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import Any

import cocotb

from goldgate.engines.bus import HardwareError

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")

_PR_SET_SPECULATION_CTRL, _PR_SPEC_STORE_BYPASS, _PR_SPEC_DISABLE = 53, 0, 4  # linux/prctl.h


def _keep_loads_behind_stores() -> None:
    """Ask Linux that this thread's loads never pass a store whose address is still unknown.

    A Verilated model has thousands of loads in straight-line code, too many for the processor to
    learn which may pass, and each wrong guess restarts its pipeline. A refusal only costs speed.
    """
    if sys.platform == "linux":
        arguments = map(ctypes.c_ulong, (_PR_SPEC_STORE_BYPASS, _PR_SPEC_DISABLE, 0, 0))
        ctypes.CDLL(None).prctl(_PR_SET_SPECULATION_CTRL, *arguments)


@cocotb.test()
async def serve(dut: Any) -> None:
    """Run the calls that come through the pipe, until it closes."""
    connection: Connection[Any, Any] = Connection(int(os.environ["GOLDGATE_PIPE"]))
    host = resolve_name(os.environ["GOLDGATE_HOST"])(dut)
    if cocotb.SIM_NAME == "Verilator":
        _keep_loads_behind_stores()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, arguments = connection.recv()
            try:
                connection.send((await getattr(host, method)(*arguments), None))
            except HardwareError as error:
                connection.send((None, error))
