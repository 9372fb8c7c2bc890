"""Cropped and scaled frames from a camera that cannot wait, for a reader that may stall."""

import random
from collections import deque

import cocotb
import numpy as np

from tb.player import chance, follow

CROP = {"HEIGHT": 3, "WIDTH": 3, "SCALE": 2, "TOP": 1, "LEFT": 1, "LUMA_BYTE": 0}
SENSOR = 9  # pixels each way


def lines():
    """Each cycle's pins, and the output pixel that they complete with whether it ends the frame."""
    picture = np.reshape(list(random.randbytes(SENSOR**2)), (SENSOR, SENSOR))
    for y in range(SENSOR):
        for x in range(SENSOR):
            pixel = None
            if x in (2, 4, 6) and y in (2, 4, 6):
                pixel = (int(picture[y - 1 : y + 1, x - 1 : x + 1].sum()) + 2) // 4, x == y == 6
            yield {"vsync": 0, "href": 1, "data": picture[y, x]}, pixel
            yield {"vsync": 0, "href": 1}, None
        yield from [({"vsync": 0, "href": 0}, None)] * 2


def camera():
    """Some frames are cut short, at any byte."""
    while True:
        yield from [({"vsync": 1, "href": 0}, None)] * random.randint(2, 4)
        yield from [({"vsync": 0, "href": 0}, None)] * 2
        cycles = list(lines())
        yield from cycles[: random.randrange(len(cycles))] if chance(0.35) else cycles


def frames():
    """A pixel waits for the next one, so that there is always one left to end a frame with."""
    share, capturing, held, was_vsync = random.choice([1, 0.7, 0.02]), False, None, False
    coming = deque([None, None])
    for pins, pixel in camera():
        coming.append(pixel)
        pixel, ready = coming.popleft(), chance(share)
        arrives, holds = capturing and pixel is not None, held is not None
        valid = holds and (arrives or not capturing)
        beat = {"m_data": held, "m_last": not capturing} if valid else {}
        yield pins | {"m_ready": ready}, beat | {"m_valid": valid}
        overflows = arrives and holds and not ready
        held = pixel[0] if arrives and not overflows else None if valid and ready else held
        if was_vsync:
            capturing = not (holds or arrives)
        capturing, was_vsync = (
            capturing and not (overflows or (arrives and pixel[1])),
            pins["vsync"],
        )


def after_vsync(script):
    """The pins' registers have no reset, so two cycles pass before the script may begin."""
    yield from [({"vsync": 1, "href": 0, "m_ready": 1}, {"m_valid": 0})] * 3
    yield from script


@cocotb.test()
async def ends_a_frame_only_at_its_end_or_an_overflow(dut):
    await follow(dut, lambda: after_vsync(frames()), "data", cycles=6000, life=400)


def test_camera_capture(bench):
    bench("gg_camera_capture", CROP)
