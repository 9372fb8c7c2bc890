"""The window generator against the golden model's taps, at any pace of producer and consumer."""

import cocotb
import numpy as np
import pytest
from cocotb.triggers import ClockCycles, RisingEdge

from goldgate.engines.stream import stages
from goldgate.engines.stream.fabric import FABRICS
from goldgate.engines.stream.layout import BeatLayout
from goldgate.golden.windows import Window, taps
from goldgate.targets.families import ECP5, SERIES_7
from goldgate.verify import HandshakeMonitor, pack, send, until
from tb.bench import count, rng, settings, start, within

FILL = 0x5A
# Height, width, channels, pixels a beat, lanes; windows a beat; the window.
CASES = {
    "same": ((5, 6, 1, 1, 1), 1, Window((3, 3), padding=(1, 1, 1, 1))),
    "whole image": ((4, 4, 2, 1, 2), 1, Window((4, 4))),
    "groups": ((5, 7, 5, 2, 2), 1, Window((2, 3), (1, 2), (2, 1), (1, 2, 0, 2))),
    "more windows than pixels": ((3, 5, 1, 2, 1), 4, Window((4, 2), (1, 1), (1, 3), (3, 3, 3, 3))),
    "many groups": ((3, 4, 5, 1, 1), 1, Window((2, 3), padding=(0, 1, 1, 1))),
}
ON_AN_ECP5 = ("many groups",)


def parts(name):
    shape, windows, window = CASES[name]
    source = BeatLayout(*shape, bits=8)
    size = window.positions(*source.size)
    return source, window, BeatLayout(*size, source.channels, windows, source.lanes, 8)


def stage(name):
    return stages.window(FABRICS[ECP5 if name in ON_AN_ECP5 else SERIES_7], *parts(name), FILL)


async def check(dut, frames, feed, stall_share):
    source, window, out = parts(settings()["case"])
    images = rng().integers(256, size=(frames, source.height, source.width, source.channels))
    windows = taps(images, window, FILL, np.int64).transpose(0, 1, 2, 5, 3, 4)
    windows = windows.reshape(frames, -1, np.prod(window.kernel))[:, out.slots()]
    shape = (-1, out.pixels, out.lanes, windows.shape[-1])
    real = np.broadcast_to((out.slots() >= 0)[None, :, :, None], windows.shape)
    windows, real = (array.reshape(shape).swapaxes(2, 3) for array in (windows, real))

    async def consume():
        random = rng()
        while True:
            dut.m_ready.value = int(random.random() >= stall_share)
            await RisingEdge(dut.clk)

    dut.s_valid.value, dut.fill.value = 0, FILL
    await start(dut)
    cocotb.start_soon(consume())
    seen = HandshakeMonitor(dut, "m_", ["data"])
    beats = images.reshape(frames, -1)[:, source.slots()].reshape(-1, source.values)
    await feed([pack(beat, 8) for beat in beats])
    await until(dut, lambda: len(seen.transfers) == len(windows), 2000)
    await ClockCycles(dut.clk, 60)
    assert len(seen.transfers) == len(windows)
    for index, ((data,), wanted, mask) in enumerate(
        zip(seen.transfers, windows, real, strict=True)
    ):
        assert data & pack(255 * mask, 8) == pack(wanted * mask, 8), f"window beat {index}"
    return seen.cycles


@within(2000)
async def gives_the_golden_taps_under_stalls(dut):
    await check(dut, count(20, icarus=4), lambda beats: send(dut, "s_", beats), 0.3)


@within(2000)
@cocotb.parametrize(spacing=[2, 12, 16, 17])
async def finishes_behind_a_slow_producer(dut, spacing):
    async def feed(beats):
        for beat in beats:
            await send(dut, "s_", [beat], share=0)
            await ClockCycles(dut.clk, spacing - 1)

    await check(dut, 2, feed, 0)


@within(2000)
async def leaves_no_gap_between_frames(dut):
    source, _, out = parts(settings()["case"])
    cycles = await check(dut, 4, lambda beats: send(dut, "s_", beats, share=0), 0)
    period = cycles[2 * out.beats] - cycles[out.beats]
    assert period == stage(settings()["case"]).period
    assert period == source.beats or out.height > source.height


@pytest.mark.parametrize("case", CASES)
def test_stream_window(bench, case):
    bench("gg_stream_window", stage(case).parameters, settings={"case": case})
