"""What the benches of the DMA's two directions share."""

import random
from dataclasses import asdict, dataclass

import pytest
from cocotb.triggers import ClockCycles

from goldgate.verify import send, until
from tb.bench import settings, start, within
from tb.ports import reset, tick

MEMORY_BYTES = 0x10000
BAD_PAGE = 0xF000  # the memories answer SLVERR from here on
BURST_FIELDS = ("addr", "len", "size", "burst", "id")

bounded_test = within(150)
at_both_sizes = pytest.mark.parametrize(
    ("parameters", "tests"),
    [
        ({"MAX_BURST": 16, "MAX_OUTSTANDING": 8}, ""),
        ({"MAX_BURST": 4, "MAX_OUTSTANDING": 3, "LENGTH_W": 14, "ROWS_W": 6}, "random|limit"),
    ],
    ids=["default", "small"],
)


@dataclass(frozen=True)
class Command:
    address: int
    row_bytes: int
    rows: int = 1
    stride: int = 0

    @property
    def row_addresses(self):
        rows = self.rows if self.row_bytes else 0
        return [(self.address + row * self.stride) % 2**32 for row in range(rows)]

    @property
    def stream_beats(self):
        return self.rows * -(-self.row_bytes // 8)

    def bursts(self):
        """The address and AXI length of each burst, when each is as long as it may be."""
        for address in self.row_addresses:
            word, end = address // 8, (address + self.row_bytes + 7) // 8
            while word < end:
                beats = min(end - word, settings()["MAX_BURST"], 512 - word % 512)
                yield 8 * word, beats - 1
                word += beats


# Page crossings, a page's exact end, short unaligned rows, rows one beat over a burst, a backward
# stride, and empty commands.
CORNERS = [
    Command(0x0FF8, 64),
    Command(0x2000, 8192),
    Command(0x4F00, 256),
    Command(0x000F, 2),
    Command(0x1003, 10),
    Command(0x5000, 136, 3, 200),
    Command(0x6FFF, 2),
    Command(0x100, 0, 3),
    Command(0x100, 8, 0),
    Command(0x7400, 13, 5, 2**32 - 29),
]
EVERY_ALIGNMENT = [
    Command(0x100 * offset + 0x1000 * (size % 14) + 0x40 * (size // 14) + offset, size, 2, 24)
    for offset in range(8)
    for size in range(1, 18)
]


def random_command():
    row_bytes = random.randint(1, random.choice([8, 40, 300]))
    address = 0x1000 * random.randint(1, 13) + random.randint(-400, 100)
    address -= address % random.choice([1, 8])
    stride = row_bytes + random.choice([0, 8, random.randrange(70)])
    return Command(address, row_bytes, random.choice([1, 1, 2, 5]), stride)


async def begin(dut):
    dut.cmd_valid.value = dut.abort.value = 0
    await start(dut, waived={"s_axis": "withdrawal", "m_axis": "withdrawal"})  # by an abort


async def issue(dut, commands, share=0.0):
    await send(dut, "cmd_", map(asdict, commands), share)


async def finish(dut):
    return await until(dut, lambda: dut.idle.value, 5000)


async def abort(dut, held=False):
    """Abort with a pulse, or with a level that stays until the DMA is idle."""
    errors = [
        dut[name] for name in ("error_bus", "error_early", "error_late") if hasattr(dut, name)
    ]
    await tick(dut, abort=1)
    while True:
        await tick(dut, abort=held)
        assert not (dut.cmd_ready.value or any(error.value for error in errors))
        assert not (hasattr(dut, "m_axis_tvalid") and dut.m_axis_tvalid.value)
        if dut.idle.value:
            break
    await tick(dut, abort=0)


async def reset_after(dut, cycles, *outputs):
    """One cycle of reset leaves the DMA idle, ready for a command, and with these outputs low."""
    await ClockCycles(dut.clk, cycles)
    await reset(dut, abort=random.random() < 0.3)
    for _ in range(3):
        await tick(dut, abort=0)
        assert dut.idle.value and dut.cmd_ready.value
        assert not any(output.value for output in outputs)


def assert_bursts(watcher, commands):
    expected = [(*burst, 3, 1, 0) for command in commands for burst in command.bursts()]
    assert watcher.transfers == expected
