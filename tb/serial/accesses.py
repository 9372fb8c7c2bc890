"""Makes accesses to `gg_serial_decoder`, as the UART bridge does."""

from cocotb.triggers import ClockCycles

from tb.player import chance
from tb.ports import drive, tick


async def access(dut, address, value=None):
    """Gives the word or "failed", and which of the two strobes came."""
    drive(dut, address=address, write=value is not None, write_data=value or 0)
    await ClockCycles(dut.clk, 3)
    await tick(dut, request=1)
    strobes = []
    while True:
        await tick(dut, request=0, memory_done=strobes == ["memory_request"] and chance(0.4))
        strobes += [name for name in ("mover_write", "memory_request") if dut[name].value]
        if dut.done.value:
            word = "failed" if dut.failed.value else value is None and int(dut.read_word.value)
            await tick(dut, memory_done=0)
            return word, strobes
