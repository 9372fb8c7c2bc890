"""Requests and replies over a serial port, with retries: docs/reference/serial-protocol.md."""

from __future__ import annotations

import contextlib
import errno
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass

import serial

from goldgate.errors import InputError, ToolError

from .frames import FrameDecoder, encode

REPLY_SECONDS = 0.25  # beyond the bytes' own time on the line, before a request is sent again
SILENT_TRIES = 4  # each waits twice as long as the one before
SILENT_TRIES_TO_CONNECT = 2  # at each baud rate
MOST_TRIES = 50  # of one request, including those that met damage

_BITS_IN_A_BYTE = 10  # with the start and the stop bit
_POLL_SECONDS = 0.02
_REMEDIES = {
    errno.EACCES: "add yourself to the group that owns it (often dialout), and log in again",
    errno.EAGAIN: "another program is using it, so close that",
    errno.EBUSY: "another program is using it, so close that",
}


class PortError(InputError):
    """The port cannot be opened, or what is on it is not the hardware that was asked for."""


class LinkLostError(ToolError):
    """A board that had answered has stopped, or its port has gone."""


@dataclass
class LinkCounters:
    """What has crossed the link. `seconds` is the time spent in exchanges."""

    requests: int = 0
    retries: int = 0
    bytes_sent: int = 0
    bytes_received: int = 0
    seconds: float = 0.0


class SerialLink:
    """Opening one finds which of `baud_rates` the board answers at, or raises `PortError`."""

    def __init__(self, port: str | os.PathLike[str], baud_rates: Sequence[int]) -> None:
        self.name = os.fspath(port)
        self.counters = LinkCounters()
        self._decoder = FrameDecoder()
        self._sequence = 0
        self._lost: str | None = None
        self._serial = _open(self.name)
        try:
            self.baud_rate = self._connect(baud_rates)
        except BaseException:
            self.close()
            raise
        self.counters = LinkCounters()

    def close(self) -> None:
        """Release the port."""
        self._serial.close()

    def exchange(self, commands: bytes, reply_bytes: int) -> bytes:
        """Have the board carry out the commands exactly once, and give its reply.

        `reply_bytes` only sets how long to wait. Raises `LinkLostError`, and then does so again for
        every later call, since the board's state is no longer known.
        """
        if self._lost:
            raise LinkLostError(self._lost)
        self._sequence = (self._sequence + 1) % 256
        began, heard = time.monotonic(), self.counters.bytes_received
        try:
            if (reply := self._try(commands, reply_bytes, SILENT_TRIES)) is not None:
                return reply
            damaged = self.counters.bytes_received != heard
            cause = "gave no valid reply" if damaged else "stopped answering"
        except OSError as error:  # pyserial's own errors are among these
            cause = f"is gone ({error})"
        finally:
            self.counters.requests += 1
            self.counters.seconds += time.monotonic() - began
        self._lost = (
            f"the board on {self.name} {cause}: check its cable and its power, load the bitstream "
            "again if it lost power, and run again"
        )
        raise LinkLostError(self._lost)

    def _connect(self, baud_rates: Sequence[int]) -> int:
        """An empty request also sets the board's sequence number, whatever it was left at."""
        for rate in baud_rates:
            with contextlib.suppress(OSError, ValueError):  # not every adapter has every rate
                self._serial.baudrate = rate
                self._serial.reset_input_buffer()
                if self._try(b"", 1, SILENT_TRIES_TO_CONNECT) is not None:
                    return rate
        found = "something else answers" if self.counters.bytes_received else "nothing answers"
        raise PortError(
            f"{found} on {self.name} at {' or '.join(f'{rate:,}' for rate in baud_rates)} baud: "
            "check that this is the board's port, and load a bitstream from goldgate build"
        )

    def _try(self, commands: bytes, reply_bytes: int, silent_tries: int) -> bytes | None:
        request = encode(bytes([self._sequence]) + commands)
        # A reply may double in length when its bytes are escaped.
        line_seconds = (len(request) + 2 * reply_bytes) * _BITS_IN_A_BYTE / self._serial.baudrate
        silences = 0
        for attempt in range(MOST_TRIES):
            self.counters.retries += attempt > 0
            self.counters.bytes_sent += len(request)
            self._serial.write(request)
            reply, damaged = self._listen(line_seconds + REPLY_SECONDS * 2**silences)
            silences += not damaged
            if reply is not None or silences == silent_tries:
                return reply
        return None

    def _listen(self, seconds: float) -> tuple[bytes | None, bool]:
        """The reply to the current request, and whether a frame was damaged in either direction."""
        deadline, expected = time.monotonic() + seconds, bytes([self._sequence ^ 0xFF])
        while time.monotonic() < deadline:
            data = self._serial.read(max(self._serial.in_waiting, 1))
            self.counters.bytes_received += len(data)
            frames = self._decoder.feed(data)
            for frame in frames:
                if frame and frame.startswith(expected):
                    return frame[1:], False
            if not all(frames):  # an empty frame is the board's rejection
                return None, True
        return None, False


def _open(name: str) -> serial.Serial:
    write_seconds = REPLY_SECONDS * 2**SILENT_TRIES
    try:
        port = serial.Serial(
            name, timeout=_POLL_SECONDS, write_timeout=write_seconds, exclusive=True
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "it is not a serial port"
        remedy = _REMEDIES.get(error.errno or 0) or _other_ports()
        raise PortError(f"cannot open {name} ({cause}): {remedy}") from None
    # An FTDI adapter otherwise holds each short reply back for 16 ms. Only Linux has the setting.
    with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


def _other_ports() -> str:
    from serial.tools.list_ports import comports

    if names := sorted(port.device for port in comports() if port.vid is not None):
        return f"the USB serial ports here are {', '.join(names)}"
    return "no USB serial port is connected, so plug the board in"
