"""The frames of the serial protocol: bytes and their CRC-32, escaped, between two flags."""

from __future__ import annotations

import re
import zlib

from goldgate.engines.registers.serial_registers import ESCAPE, ESCAPE_MASK, FLAG, LONGEST_FRAME

CHECKSUM_BYTES = 4

_FLAG = bytes([FLAG])
_SPECIAL = re.compile(b"[%s]" % re.escape(bytes([FLAG, ESCAPE])))
_ESCAPED = re.compile(re.escape(bytes([ESCAPE])) + b"(.)", re.DOTALL)
_LONGEST_ON_THE_LINE = 2 * (LONGEST_FRAME + CHECKSUM_BYTES)


def encode(contents: bytes) -> bytes:
    """What goes on the line for one frame."""
    checked = contents + zlib.crc32(contents).to_bytes(CHECKSUM_BYTES, "little")
    escaped = _SPECIAL.sub(lambda byte: bytes([ESCAPE, byte[0][0] ^ ESCAPE_MASK]), checked)
    return _FLAG + escaped + _FLAG


class FrameDecoder:
    """Finds frames in bytes that arrive in any pieces."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes | None]:
        """The contents of each frame that these bytes complete, or None for a damaged one."""
        *finished, rest = (self._unfinished + data).split(_FLAG)
        self._unfinished = rest[: _LONGEST_ON_THE_LINE + 1]  # anything longer is damaged anyway
        return [_decode(frame) for frame in finished if frame]


def _decode(frame: bytes) -> bytes | None:
    checked = _ESCAPED.sub(lambda pair: bytes([pair[1][0] ^ ESCAPE_MASK]), frame)
    contents, checksum = checked[:-CHECKSUM_BYTES], checked[-CHECKSUM_BYTES:]
    return contents if checksum == zlib.crc32(contents).to_bytes(CHECKSUM_BYTES, "little") else None
