"""The scrambler against published vectors and a bit-serial model, and the CRC against zlib."""

import random
import zlib

import cocotb
from cocotb.triggers import FallingEdge

from tb.bench import count, start
from tb.link.line import Scrambler

# The scrambler's sample from the IEEE 802.3ae task force (Walker, July 2000), from all ones.
# Ethernet sends bit 0 first and this link bit 63, so each word is mirrored.
PLAIN = [0x000000000000001E, 0xD555555555555578]
SCRAMBLED = [0x7BFFF0800000001E, 0x623016AAAAAD1578]


def mirrored(words):
    return [int(f"{word:064b}"[::-1], 2) for word in words]


async def feed(dut, words, output):
    """Give the output after each word, with idle cycles between some."""
    results = []
    await FallingEdge(dut.clk)
    for index, word in enumerate(words):
        dut.word.value, dut.first.value, dut.enable.value = word, index == 0, 1
        await FallingEdge(dut.clk)
        dut.word.value, dut.enable.value = random.getrandbits(64), 0
        if random.random() < 0.3:
            await FallingEdge(dut.clk)
        results.append(int(output.value))
    return results


async def begin(dut):
    dut.enable.value = 0
    await start(dut, watch=False)


@cocotb.test()
@cocotb.parametrize(inverse=[False, True])
async def scrambler_gives_the_published_words_and_follows_the_model(dut, inverse):
    await begin(dut)
    given, expected = (SCRAMBLED, PLAIN) if inverse else (PLAIN, SCRAMBLED)
    words = mirrored(given) + [random.getrandbits(64) for _ in range(count(300))]
    results = await feed(dut, words, dut.descrambled if inverse else dut.scrambled)
    assert results[:2] == mirrored(expected)
    assert results == list(map(Scrambler(inverse), words))


@cocotb.test()
async def crc_is_zlibs(dut):
    await begin(dut)
    for _ in range(count(40)):
        words = [random.getrandbits(64) for _ in range(random.randint(1, 9))]
        octets = b"".join(word.to_bytes(8) for word in words)
        expected = [zlib.crc32(octets[:end]) for end in range(8, len(octets) + 1, 8)]
        assert await feed(dut, words, dut.crc) == expected


def test_codes(bench):
    bench("codes_bench")
