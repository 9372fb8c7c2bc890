"""A driver's calls on its bus, written down so that they can be played again."""

from __future__ import annotations

import base64
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from goldgate.engines.bus import Bus, HardwareError
from goldgate.errors import InputError
from goldgate.sim.session import Session

Call = list[Any]  # the method's name, then its arguments as JSON values
_WORD_BYTES = 8


class Recorder:
    """Passes a driver's calls on to a session, and keeps them with their answers."""

    def __init__(self, session: Session) -> None:
        self.calls: list[Call] = []
        self.waited_until = 0  # a failure is here, and not after the driver has tidied up
        self._session = session
        self._answers: list[Any] = []
        self._cycles: dict[int, Any] = {}  # for answers that are data: when each byte was made
        self._places: dict[int, Any] = {}  # and its position in its beat

    @property
    def bus(self) -> Bus:
        return cast(Bus, _Proxy(self._call))

    def _call(self, method: str, arguments: Sequence[Any]) -> Any:
        self.calls.append([method, *map(_to_json, arguments)])
        try:
            answer = getattr(self._session, method)(*arguments)
        finally:
            if method in ("wait_for_interrupt", "stream"):
                self.waited_until = self._session.cycle - 1
        position = len(self._answers)
        if method == "load" and answer:
            self._cycles[position] = self._session.written_at(*arguments)
            self._places[position] = (arguments[0] + np.arange(len(answer))) % _WORD_BYTES
        elif method == "stream" and (widths := self._session.stream_bytes):
            self._cycles[position] = self._session.stream_cycles
            self._places[position] = np.arange(len(answer)) % widths[1]
        self._answers.append(answer)
        return answer

    def cycle_of(self, element: Callable[[Bus], int]) -> int | None:
        """The cycle in which the hardware made the value that `element` gets from a driver."""
        try:
            cycle = self._tag_of(element, self._cycles, 5)
        except (HardwareError, IndexError):  # this driver acts on what it loads
            return None
        made = any(cycle in cycles for cycles in self._cycles.values())
        return cycle if made and cycle else None

    def byte_of(self, element: Callable[[Bus], int]) -> int:
        """Where that value began in the beat that carried it. Only if `cycle_of` found it."""
        return self._tag_of(element, self._places, 2)

    def cycles_with(self, value: int, lane: tuple[int, int]) -> list[int]:
        """Those in which the hardware sent this value in this lane: a first byte, and a size."""
        first, size = lane
        wanted = (value % (1 << 8 * size)).to_bytes(size, "little")
        return [
            int(self._cycles[position][at])
            for position, places in self._places.items()
            for at in np.flatnonzero(places == first)
            if self._answers[position][at : at + size] == wanted
        ]

    def _tag_of(self, element: Callable[[Bus], int], tags: dict[int, Any], size: int) -> int:
        """A driver only moves bytes about. So when it runs again and is handed one byte of each
        datum's tag in place of the datum, that byte comes out where the value did.
        """
        tag = 0
        for shift in range(0, 8 * size, 8):
            answers = list(self._answers)
            for position, numbers in tags.items():
                answers[position] = (numbers >> shift).astype(np.uint8).tobytes()
            tag |= (element(_answering(answers)) & 0xFF) << shift
        return tag


def play(calls: Sequence[Call], session: Bus) -> None:
    """Make the calls that a `Recorder` kept, on another session."""
    for method, *arguments in calls:
        if method not in [*vars(Bus), "select"] or method.startswith("_"):
            raise InputError(f"{method!r} is no call of a bus: the replay is damaged")
        getattr(session, method)(
            *(base64.b64decode(a) if isinstance(a, str) else a for a in arguments)
        )


def without_other_boards_loads(calls: Sequence[Call], board: int) -> list[Call]:
    """Every board of a ring still runs, but only this one's memory is read."""
    kept, selected = [], 0
    for call in calls:
        selected = call[1] if call[0] == "select" else selected
        if call[0] != "load" or selected == board:
            kept.append(call)
    return kept


def _answering(answers: list[Any]) -> Bus:
    return cast(Bus, _Proxy(lambda method, arguments: answers.pop(0)))


def _to_json(value: Any) -> int | str:
    return int(value) if isinstance(value, int | np.integer) else base64.b64encode(value).decode()


class _Proxy:
    def __init__(self, call: Callable[[str, Sequence[Any]], Any]) -> None:
        self._call = call

    def select(self, board: int) -> _Proxy:
        """As `RingSession.select`, so that a ring's boards can stand on this bus."""
        self._call("select", [board])
        return self

    def __getattr__(self, method: str) -> Callable[..., Any]:
        names = getattr(Bus, method).__code__.co_varnames[1:]

        def forward(*arguments: Any, **named: Any) -> Any:
            return self._call(method, [*arguments, *(named[n] for n in names if n in named)])

        return forward
