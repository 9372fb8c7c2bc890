"""The bit-serial CRC against zlib, cleared at any moment."""

import random
import zlib

import cocotb

from tb.player import follow


def message():
    data = b""
    while True:
        known = {"remainder": zlib.crc32(data) ^ 0xFFFF_FFFF}
        yield from [({"valid": 0}, known)] * random.randrange(3)
        data += random.randbytes(1)
        yield {"valid": 1, "data": data[-1]}, known
        yield from [({"valid": 0}, {})] * 8


@cocotb.test()
async def covers_the_bytes_since_the_last_clear(dut):
    await follow(dut, message, "data", cycles=600, life=25, reset="clear")


def test_serial_crc(bench):
    bench("gg_serial_crc")
