"""The cycle in which each beat passes each stage, if no FIFO is ever full.

A schedule takes the cycles in which its input beats become valid, as frames x beats. It gives the
cycles in which it takes them, and those in which its own become valid.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from goldgate.golden.graph import Wide

from .layout import Scan

Schedule = Callable[[Wide], tuple[Wide, Wide]]


def _in_turn(earliest: Wide, gaps: Wide | int) -> Wide:
    """The earliest cycles that are each at least its gap after the one before."""
    elapsed = np.broadcast_to(gaps, earliest.shape).cumsum()
    cycles: Wide = np.maximum.accumulate(earliest.ravel() - elapsed) + elapsed
    return cycles.reshape(earliest.shape)


def delay(cycles: int) -> Schedule:
    """Every beat leaves `cycles` after it came."""
    return lambda arrivals: (arrivals, arrivals + cycles)


def reduce(chosen: Callable[[int], Wide]) -> Schedule:
    """A beat leaves one cycle after each of those `chosen` from a frame of that many."""
    return lambda arrivals: (arrivals, arrivals[:, chosen(arrivals.shape[1])] + 1)


def expand(pieces: int, record: int, latency: int) -> Schedule:
    """Each beat gives `pieces` beats, one a cycle, or fewer where a `record` of those ends."""

    def schedule(arrivals: Wide) -> tuple[Wide, Wide]:
        counts = np.resize(np.diff(np.r_[:record:pieces, record]), arrivals.shape[1])
        sent = _in_turn(arrivals.repeat(counts, axis=1), 1)
        return sent[:, counts.cumsum() - 1], sent + latency

    return schedule


def window(scan: Scan, hold: int) -> Schedule:
    """The reader holds each window for `hold` cycles, and the scan waits with the next one."""

    def schedule(arrivals: Wide) -> tuple[Wide, Wide]:
        starts = np.arange(len(arrivals))[:, None] * scan.steps
        inputs, windows = starts + scan.input_steps(), (starts + scan.window_steps()).ravel()
        earliest = np.zeros(max(len(arrivals) * scan.steps, windows[-1] + 1), np.int64)
        earliest[inputs] = arrivals
        gaps = np.maximum(np.diff(windows, prepend=0), hold)
        moved = _in_turn(_in_turn(earliest, 1)[windows] + 1, gaps)
        earliest = np.append(earliest, 0)
        earliest[windows + 1] = np.maximum(earliest[windows + 1], moved)
        return _in_turn(earliest, 1)[inputs], moved.reshape(len(arrivals), -1) + 1

    return schedule


def most_waiting(arrivals: Wide, taken: Wide) -> int:
    """The most beats that are ever in a FIFO, before the last frame, which drains early."""
    cycles = arrivals[:-1].ravel()
    return int((np.arange(len(cycles)) + 1 - np.searchsorted(taken.ravel(), cycles)).max())


def most_within(arrivals: Wide, cycles: int) -> int:
    """The most beats that arrive in so many cycles, if these frames come again and again."""
    times = arrivals.ravel()
    frame = int(arrivals[1, 0] - arrivals[0, 0])
    whole_frames, rest = divmod(cycles, frame)
    most = (np.searchsorted(times, times + rest) - np.arange(len(times))).max()
    return int(whole_frames * arrivals.shape[1] + most)
