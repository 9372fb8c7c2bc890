"""Each engine's small bundle on disk, and its board in a simulator, once for a whole run."""

from contextlib import ExitStack
from functools import cache

import pytest

from tb.bench import SIM
from tb.board import cases
from tb.board.rig import FAST_BAUD, BoardSession


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    """Gives an engine's bundle and its folder. Copy the folder to change it."""

    @cache
    def bundle(engine):
        made = cases.CASES[engine]()
        return made, cases.write(made, tmp_path_factory.mktemp(engine) / "my [board] $x {'a\"")

    return bundle


@pytest.fixture(scope="module")
def boards(bundles):
    """Gives an engine's board, just reset. The reader's UART has its real rate on Verilator."""
    with ExitStack() as stack:

        @cache
        def started(engine):
            baud = 115_200 if (engine, SIM) == ("stream", "verilator") else FAST_BAUD
            return stack.enter_context(BoardSession(bundles(engine)[0].design, baud))

        def board(engine):
            started(engine).reset()
            return started(engine)

        yield board
