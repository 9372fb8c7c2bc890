"""Turns however a command ends into its exit status. Ships to boards.

Status 1 means that the RTL failed. Python and some libraries exit with 1 for their own reasons,
so every other ending is caught here and given another status.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator

from goldgate.errors import GoldgateError, ToolError

NOT_FAITHFUL = 4  # the RTL is exact, but the result is not that of the user's model
_INTERRUPTED = 130


def run_command(command: Callable[[], int]) -> int:
    """The command's status, or that of its failure, of which one message is printed."""
    try:
        with _guard_against_native_exit():
            return command()
    except GoldgateError as error:
        return report_failure(str(error), error.exit_status)
    except KeyboardInterrupt as interrupt:
        hints = getattr(interrupt, "__notes__", ())
        return report_failure(". ".join(["interrupted", *hints]), _INTERRUPTED)
    except OSError as error:
        return report_failure(str(error))
    except MemoryError:
        return report_failure("out of memory: give fewer samples with --limit, or lower --jobs")
    except BaseException as error:  # also SystemExit, which rich raises on a closed pipe
        place = traceback.extract_tb(error.__traceback__)[-1]
        return report_failure(
            f"unexpected {error!r:.300} at {place.filename}:{place.lineno}. This is a fault of "
            "goldgate or its installation, not of the RTL: please report it"
        )


def show_result(show: Callable[[], object]) -> None:
    """Print a result. A reader that has left, such as `head`, does not change the status."""
    try:
        show()
        print(end="", flush=True)
    except (OSError, SystemExit) as error:
        _discard(1)
        if not isinstance(error, BrokenPipeError | SystemExit):
            raise


def report_failure(message: str, status: int = ToolError.exit_status) -> int:
    """Print the message if that is possible, and give `status`."""
    try:
        print(f"goldgate: {printable(message)}", file=sys.stderr, flush=True)
    except OSError:
        _discard(2)
    return status


def printable(text: str) -> str:
    """Names come from users' files, and may not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


@contextlib.contextmanager
def _guard_against_native_exit() -> Iterator[None]:
    """OpenBLAS calls C's exit(1) when memory runs out, and no `except` sees that."""
    libc, running = ctypes.CDLL(None), True
    if not hasattr(libc, "gnu_get_libc_version"):  # only glibc can take a handler off again
        yield
        return

    def at_exit(_: object) -> None:
        if running:
            os._exit(report_failure("a native library ended the command: is memory short?"))

    handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(at_exit)
    libc["__cxa_atexit"](handler, None, handler)
    try:
        yield
    finally:
        running = False
        libc["__cxa_finalize"](handler)  # calls the handler once, and removes it


def _discard(descriptor: int) -> None:
    """Python flushes its streams again at exit, and would change the status if that failed."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
