"""Away from the ECP5, the PLL's clocks are its oscillator. tb/board/test_pins.py has the ECP5's."""

from cocotb.triggers import Timer

from tb.bench import within


@within(10)
async def the_reset_lasts_from_power_up_until_16_cycles_after_the_lock(dut):
    resets = []
    for level in [0, 1] * 40:
        dut.oscillator.value = level
        await Timer(20, "ns")
        assert dut.clk.value == dut.lagging_clk.value == level
        resets += [int(dut.rst.value)] * (not level)
    assert resets == [1] * 18 + [0] * 22  # two cycles are the lock's synchronizer


def test_pll(bench):
    bench("gg_pll")
