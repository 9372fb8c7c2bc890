"""What cocotb has no public way to do: learn how a test ended, or fail it while it ends."""

from __future__ import annotations

from collections.abc import Callable

import cocotb
from cocotb import _test_manager
from cocotb.triggers import Event


def failure_so_far() -> BaseException | None:
    """Why the running test fails, if it does."""
    assert _test_manager._current_test
    return _test_manager._current_test.exception()


def fail_test(error: BaseException) -> None:
    """Fail the running test, even if it is already ending."""
    assert _test_manager._current_test
    _test_manager._current_test._abort(error)


def before_passing(action: Callable[[], object]) -> None:
    """Call `action` if the running test ends with no failure. An `AssertionError` then fails it."""

    async def outlast_the_test() -> None:
        await Event().wait()

    def conclude(_: object) -> None:
        try:
            if not failure_so_far():
                action()
        except AssertionError as error:
            fail_test(error)

    if _test_manager._current_test:
        cocotb.start_soon(outlast_the_test())._add_done_callback(conclude)
