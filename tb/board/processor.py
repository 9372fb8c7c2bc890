"""Joins a process that plays a board's processor to a simulation, by a pair of pipes.

A request is three 32-bit words: a method of `Bus` by its place in `METHODS`, and its arguments.
`store` is followed by its data. The answer is a word, or for `load`, the data.
"""

import os
import struct
import subprocess
import tempfile
from contextlib import ExitStack

from goldgate.targets.boards import PYNQ_Z2

METHODS = ("read", "write", "allocate", "release", "store", "load")


class Processor:
    """A board's view of a `BoardSession`: the engine is at its base address, and polling is slow.

    A read that finds what it found before lets the clock run, as a real processor's loop would.
    """

    def __init__(self, session):
        self.session, self._seen, self._pause = session, {}, 100

    def __getattr__(self, name):
        return getattr(self.session, name)

    def read(self, address):
        assert 0 <= address - PYNQ_Z2.engine_base < 1 << 16, f"a read of {address:#x}"
        value = self.session.read(address - PYNQ_Z2.engine_base)
        if self._seen.get(address) == value:
            self.session.idle(self._pause)
            self._pause = min(2 * self._pause, 3200)
        self._seen[address] = value
        return value

    def write(self, address, value):
        assert 0 <= address - PYNQ_Z2.engine_base < 1 << 16, f"a write to {address:#x}"
        self._seen, self._pause = {}, 100
        self.session.write(address - PYNQ_Z2.engine_base, value)


def serve(*jobs, **options):
    """Run each (command, bus), a request from each in turn. Gives each one's status and output."""
    with ExitStack() as stack:
        started = [_start(stack, command, options) for command, _ in jobs]
        live = [(*pipes, bus) for (_, _, *pipes), (_, bus) in zip(started, jobs, strict=True)]
        while live:
            live = [link for link in live if _answer(*link)]
        results = []
        for process, log, *_ in started:
            status = process.wait()
            log.seek(0)
            results.append((status, log.read()))
        return results


def _start(stack, command, options):
    (requests, far_requests), (far_answers, answers) = os.pipe(), os.pipe()
    log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
    pipes = {"REQUESTS": str(far_requests), "ANSWERS": str(far_answers)}
    process = subprocess.Popen(
        command,
        stdout=log,
        stderr=log,
        pass_fds=(far_requests, far_answers),
        **options | {"env": os.environ | options.get("env", {}) | pipes},
    )
    stack.callback(process.kill)
    os.close(far_requests)
    os.close(far_answers)
    files = os.fdopen(requests, "rb"), os.fdopen(answers, "wb")
    return process, log, *map(stack.enter_context, files)


def _answer(requests, answers, bus):
    if not (request := requests.read(12)):
        return False
    number, first, second = struct.unpack("<3I", request)
    method = METHODS[number]
    if method == "store":
        second = requests.read(second)
    arguments = [first] if method in ("read", "allocate", "release") else [first, second]
    result = getattr(bus, method)(*arguments)
    answers.write(result if method == "load" else struct.pack("<I", result or 0))
    answers.flush()
    return True
