"""The rows' offsets, after a reset of one cycle at any point of the instruction before."""

import random

from cocotb.triggers import ClockCycles

from goldgate.engines.registers.array_isa import RESCALE
from goldgate.verify import until
from tb.ports import begin, bounded_test, cut_short, drive, tick

ROWS = 5
HALVES = RESCALE.pack(multiplier=1 << 30, shift=31)


async def give(dut, totals, **kind):
    await tick(dut, starts=1, **kind)
    for total in totals:
        await tick(dut, starts=0, total=total, total_valid=1)
    drive(dut, total_valid=0)


@bounded_test
async def a_reset_leaves_no_total_behind(dut):
    idle = {"starts": 0, "total_valid": 0}
    await begin(dut, watch=False, rescale=HALVES, last_row=ROWS - 1, gain_shift=0, **idle)
    drive(dut, takes_root=0, iterates=0, table_write=0)
    for cycles in range(1, 25):
        await cut_short(dut, give(dut, [1] * ROWS, makes_gains=cycles % 2), cycles, idle, "done", 0)
        offsets = [random.getrandbits(20) for _ in range(ROWS)]
        drive(dut, **idle)
        await give(dut, [2 * offset for offset in offsets], makes_gains=0)
        await until(dut, lambda: dut.done.value, 20)
        for row, offset in enumerate(offsets):
            drive(dut, offset_row=row)
            await ClockCycles(dut.clk, 1)
            assert dut.offset.value == offset


def test_row_statistics(bench):
    bench("gg_array_row_statistics")
