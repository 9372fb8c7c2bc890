"""The camera port alone: what happens when the network falls behind, and a whole VGA frame."""

import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from goldgate.verify import HandshakeMonitor
from tb.bench import rng, settings, start, within
from tb.soc.camera import Camera

SAME_CODES = {"codes.mem": "".join(f"{code:02x}\n" for code in range(256))}


async def attach(dut, frames, **blanking):
    """Gives the camera, random frames, what each should become, and what came out."""
    given = settings()
    camera = Camera(dut, **blanking)
    Clock(dut.camera_pclk, 41.0, "ns").start()
    dut.load.value, dut.enable.value, dut.m_ready.value = 0, 1, 1
    await start(dut)
    await ClockCycles(dut.camera_pclk, 12)
    height, width, scale = given["HEIGHT"], given["WIDTH"], given["SCALE"]
    random = rng()
    pictures = random.integers(128, size=(frames, *given["sensor"]))
    pictures += np.linspace(0, 128, pictures[0].size, dtype=int).reshape(given["sensor"])
    crop = pictures[:, given["TOP"] :, given["LEFT"] :][:, : height * scale, : width * scale]
    means = np.floor(crop.reshape(frames, height, scale, width, scale).mean(axis=(2, 4)) + 0.5)
    return (
        camera,
        pictures,
        means.reshape(frames, -1).tolist(),
        HandshakeMonitor(dut, "m_", ["data", "last"]),
    )


def frames_of(seen):
    data, last = np.array(seen.transfers).T
    return [part.tolist() for part in np.split(data, np.flatnonzero(last) + 1)[:-1]]


@within(2000)
async def ends_a_frame_short_when_it_overflows(dut):
    camera, pictures, wanted, seen = await attach(dut, 3)
    dut.m_ready.value = 0
    await camera.send(pictures[0])
    await camera.send(pictures[1])
    dut.m_ready.value = 1
    await ClockCycles(dut.clk, 100)
    await camera.send(pictures[2])
    await ClockCycles(dut.clk, 100)
    cut, whole = frames_of(seen)
    assert 32 < len(cut) < len(wanted[0])
    assert cut == wanted[0][: len(cut)]
    assert whole == wanted[2]


@within(50_000)
async def scales_a_vga_frame(dut):
    line = 2 * 784
    blanking = {"sync": 4 * line, "before_frame": 18 * line, "after_line": 2 * 144}
    camera, pictures, wanted, seen = await attach(dut, 1, **blanking)
    await camera.send(pictures[0])
    assert frames_of(seen) == wanted


def test_camera_overflow(bench):
    crop = {"HEIGHT": 7, "WIDTH": 8, "SCALE": 1, "TOP": 0, "LEFT": 1, "IMAGE": "codes.mem"}
    sensor = {"sensor": (7, 9)}
    bench("gg_stream_camera", crop, tests="overflows", settings=sensor, generated=SAME_CODES)


@pytest.mark.nightly
def test_camera_at_full_size(bench):
    crop = {"HEIGHT": 28, "WIDTH": 28, "SCALE": 16, "TOP": 16, "LEFT": 96, "IMAGE": "codes.mem"}
    sensor = {"sensor": (480, 640)}
    bench("gg_stream_camera", crop, tests="vga", settings=sensor, generated=SAME_CODES)
