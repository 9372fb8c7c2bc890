"""The pictures come once after reset and once for each play, at the pace of their reader."""

import cocotb

from tb.player import chance, follow

BEATS, PICTURES = 3, 2
CODES = [17, 4, 250, 99, 0, 128]


def plays():
    rows, presented = list(range(len(CODES))), {}
    while True:
        inputs = {"play": chance(0.2), "enable": chance(0.7), "m_ready": chance(0.6), "load": 0}
        yield inputs, presented | {"m_valid": bool(presented)}
        presented = {} if inputs["m_ready"] else presented
        if not rows:
            rows = list(range(len(CODES))) * inputs["play"]
        elif inputs["enable"] and not presented:
            row = rows.pop(0)
            presented = {"m_data": CODES[row], "m_last": row % BEATS == BEATS - 1}


@cocotb.test()
async def plays_its_pictures(dut):
    await follow(dut, plays, "", cycles=500, life=25)


def test_rom(bench):
    image = {"rom.mem": "".join(f"{code:02x}\n" for code in CODES)}
    bench(
        "gg_stream_rom", {"BEATS": BEATS, "PICTURES": PICTURES, "IMAGE": "rom.mem"}, generated=image
    )
