"""The UART's receiver on a bit clock that ticks only in some cycles."""

import random

from tb.ports import begin, bounded_test, tick

BIT_TICKS, TICK_CYCLES = 8, 3


@bounded_test
async def gives_one_pulse_for_each_character(dut):
    await begin(dut, watch=False, rx=1, enable=0)
    sent, found = [(byte, random.random() < 0.7) for byte in random.randbytes(12)], []
    for byte, stop_bit in sent:
        for level in (1, 0, *(byte >> bit & 1 for bit in range(8)), stop_bit):
            for cycle in range(BIT_TICKS * TICK_CYCLES):
                await tick(dut, rx=level, enable=cycle % TICK_CYCLES == 0)
                if dut.received.value or dut.frame_error.value:
                    found.append((int(dut.data.value), not dut.frame_error.value))
    assert found == sent


def test_uart_receiver(bench):
    bench("gg_uart_receiver", {"BIT_CYCLES": BIT_TICKS})
