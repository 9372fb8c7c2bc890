"""A reader sees the scores of one whole frame, however its reads fall among the writes."""

import random
from itertools import count

import cocotb
import pytest

from tb.player import chance, follow

CLASSES = 3


def frames():
    newest = held = (0, [0] * CLASSES)
    answer, published = {"score": 0}, count(1)
    while True:
        scores = [random.choice([-128, -1, 0, 1, 127]) for _ in range(CLASSES)]
        for index, score in enumerate(scores):
            for valid in [0] * random.choice([0, 0, 2]) + [1]:
                publish = valid and index == CLASSES - 1 and chance(0.8)
                inputs = {"s_valid": valid, "publish": publish, "frames": newest[0]}
                inputs |= {"s_class": index, "s_score": score % 256} if valid else {}
                read, wanted = chance(0.5), random.randrange(CLASSES)
                outputs = {"held_frame": held[0], "held_class": held[1].index(max(held[1]))}
                outputs["newest_class"] = newest[1].index(max(newest[1]))
                yield inputs | {"read": read, "read_class": wanted}, outputs | answer
                held = newest if read and wanted == 0 else held
                answer = {"score": held[1][wanted]} if read else answer
                newest = (next(published), scores) if publish else newest


@cocotb.test()
async def never_mixes_two_frames(dut):
    await follow(dut, frames, "s_class s_score", cycles=1500, life=30)


@pytest.mark.parametrize("lut_ram", [0, 1])
def test_scores(bench, lut_ram):
    bench("gg_stream_scores", {"CLASSES": CLASSES, "LUT_RAM": lut_ram})
