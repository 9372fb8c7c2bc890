"""Works `link_pair_bench`, for its tests and for the link's benchmark."""

import random

from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, Timer

from tb.link.cables import Cables

LINE_BITS_A_CYCLE = 100  # 10 Gb/s against the user clock


class Pair:
    def __init__(self, dut, ppm=0):
        self.dut, self.cables = dut, Cables(dut, ppm)
        dut.rst.value, dut.sending.value = 0b11, 0
        Clock(dut.clk, 10, "ns", impl="gpi").start(start_high=False)

    def __getitem__(self, counter):
        return list(divmod(int(getattr(self.dut, counter).value), 1 << 32))[::-1]

    async def run(self, cycles):
        await Timer(10 * cycles - 1, "ns")
        await FallingEdge(self.dut.clk)

    async def start(self, gaps=0, stalls=0, ends=0):
        dut = self.dut
        self.cables.set_faults()
        dut.rst.value, dut.sending.value = 0b11, 1
        dut.gaps.value, dut.stalls.value, dut.ends.value = gaps, stalls, ends
        await self.run(20)
        dut.rst.value = 0
        await self.until(lambda: dut.connected.value == 0b11)

    async def until(self, condition):
        for _ in range(500):
            await self.run(20)
            if condition():
                return
        raise AssertionError(f"stuck: sent {self['sent']}, received {self['received']}")

    async def drain(self):
        """Stop sending, and require that all that was sent arrives, and nothing else."""
        self.dut.sending.value = self.dut.stalls.value = 0
        await self.until(lambda: self["received"] == self["sent"][::-1])
        await self.run(300)
        assert self["received"] == self["sent"][::-1] and self["wrong"] == [0, 0]

    async def payload_share(self, cycles, error_rate=0):
        """Of the line rate, in the slower direction, with both sending an endless message."""
        await self.start()
        self.cables.set_faults(error_rate)
        await self.run(1000)
        before = self["received"]
        await self.run(cycles)
        beats = min(now - then for now, then in zip(self["received"], before, strict=True))
        self.cables.set_faults()
        await self.drain()
        return 128 * beats / (LINE_BITS_A_CYCLE * cycles)

    async def soak(self, frames, seed):
        """Random faults and loads until that many messages, each a frame or more, have arrived."""
        rng, slip = random.Random(seed), 0
        await self.start(ends=128)
        while sum(self["messages"]) < frames:
            self.dut.gaps.value = rng.choice([0, 0, 100, 240])
            self.dut.stalls.value = rng.choice([0, 0, 100, 255])
            fault = rng.choice(["noise", "pulled", "slip", None])
            slip = rng.randrange(64) if fault == "slip" else slip
            lasting = {"error_rate": rng.choice([0, 1e-5, 1e-4, 1e-3]), "slip": slip, "seed": seed}
            if fault in ("noise", "pulled"):
                self.cables.set_faults(**lasting, **{fault: 1})
                await self.run(rng.choice([1, 2, 10, 100, 1500]))
            self.cables.set_faults(**lasting)
            await self.run(rng.randrange(50, 3000))
            assert self["wrong"] == self["restarts"] == [0, 0]
        self.cables.set_faults(slip=slip)
        await self.drain()
        counters = ("messages", "received", "frame_errors", "retransmits", "wrong")
        return {name: sum(self[name]) for name in counters}
