"""Works `all_reduce_bench`, for its tests and for the link's benchmark."""

import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from goldgate.verify import until
from tb.link.cables import Cables
from tb.ports import willing


class Reducers:
    def __init__(self, dut):
        self.dut, self.cables, self.boards = dut, Cables(dut), len(dut.s_valid)
        self.mismatches = 0
        dut.rst.value = 1
        Clock(dut.clk, 10, "ns", impl="gpi").start(start_high=False)

    async def start(self, first=0):
        """Reset the ring. The cable on the left of board `first` is left unused."""
        dut, everyone = self.dut, (1 << self.boards) - 1
        dut.rst.value, dut.broadcast.value, dut.root.value, dut.s_valid.value = 1, 0, 0, 0
        dut.has_left.value = left = everyone ^ 1 << first
        dut.has_right.value = right = everyone ^ 1 << (first - 1) % self.boards
        await ClockCycles(dut.clk, 10)
        dut.rst.value = 0
        ports = sum((left >> b & 1 | (right >> b & 1) << 1) << 2 * b for b in range(self.boards))
        await until(dut, lambda: int(dut.connected.value) & ports == ports, 2000)
        await ClockCycles(dut.clk, 100)

    async def exchange(self, values, stalls=0.0, early_end=None):
        """Give each board's result for its row of values, and the cycles from first in to last out.

        Board `early_end` marks its first beat as the last.
        """
        dut, boards = self.dut, range(self.boards)
        beats = np.asarray(values, "<i4").reshape(self.boards, -1, 4)
        total = beats.shape[1]
        sent, results = [0] * self.boards, [[] for _ in boards]
        senders, takers = ([willing(stalls) for _ in boards] for _ in range(2))
        valid = 0
        for cycle in range(1, 3000 + 100 * total):
            now = [min(done, total - 1) for done in sent]
            valid |= sum((sent[b] < total and next(senders[b])) << b for b in boards)
            ready = sum(next(takers[b]) << b for b in boards)
            dut.s_data.value = int.from_bytes(beats[list(boards), now].tobytes(), "little")
            dut.s_last.value = sum((now[b] == total - 1 or b == early_end) << b for b in boards)
            dut.s_valid.value, dut.m_ready.value = valid, ready
            await RisingEdge(dut.clk)
            self.mismatches |= int(dut.mismatch.value)
            taken, given = valid & int(dut.s_ready.value), ready & int(dut.m_valid.value)
            valid ^= taken
            for b in boards:
                sent[b] += taken >> b & 1
                if given >> b & 1:
                    results[b].append((int(dut.m_data.value) >> 128 * b) % (1 << 128))
                    assert dut.m_last.value[b] == (len(results[b]) == total or b == early_end)
            if all(len(result) == total for result in results):
                dut.s_valid.value = 0
                data = b"".join(beat.to_bytes(16, "little") for row in results for beat in row)
                return np.frombuffer(data, "<i4").reshape(self.boards, -1), cycle
        raise AssertionError(f"stuck with {[len(result) for result in results]} of {total} beats")

    async def slowest_exchange(self, parameters, trials):
        """The most cycles that summing so many parameters took, at any phase of the clocks."""
        await self.start()
        rng, slowest = np.random.default_rng(0), 0
        for _ in range(trials):
            values = np.zeros((self.boards, -(-parameters // 4) * 4), int)
            values[:, :parameters] = rng.integers(-(2**24), 2**24, (self.boards, parameters))
            results, cycles = await self.exchange(values)
            assert (results == values.sum(axis=0)).all()
            slowest = max(slowest, cycles)
            await ClockCycles(self.dut.clk, int(rng.integers(1, 30)))
        return slowest
