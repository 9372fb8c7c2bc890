"""The memory model keeps the figures against which all cycles are counted."""

from collections import Counter

import cocotb
from cocotb.triggers import RisingEdge

from tb.bench import start

BASE = 0x1000_0000
BOTH = 0b11


def on_both(value, bits):
    return value << bits | value


async def set_up(dut, address=BASE, beats=16, burst=1):
    for name in ("arvalid", "awvalid", "wvalid", "rready", "bready", "wlast", "wdata", "wstrb"):
        getattr(dut, name).value = 0
    for side in ("ar", "aw"):
        getattr(dut, f"{side}id").value = 0b10
        getattr(dut, f"{side}addr").value = on_both(address, 32)
        getattr(dut, f"{side}len").value = on_both(beats - 1, 8)
        getattr(dut, f"{side}size").value = on_both(3, 3)
        getattr(dut, f"{side}burst").value = on_both(burst, 2)
    dut.cycle.value = 0
    dut.command.value = 1
    dut.command_word.value = 0
    dut.command_words.value = 1024
    await start(dut, watch=False)  # these tests break the rules, for the model to flag
    dut.command.value = 0


async def handshakes(dut, cycles):
    """For each channel and port, the cycles in which it moved a beat."""
    moved = {(name, port): [] for name in ("ar", "r", "aw", "w", "b") for port in (0, 1)}
    for cycle in range(cycles):
        dut.cycle.value = cycle
        await RisingEdge(dut.clk)
        for name, port in moved:
            valid, ready = getattr(dut, f"{name}valid").value, getattr(dut, f"{name}ready").value
            if (int(valid) & int(ready)) >> port & 1:
                moved[name, port].append(cycle)
    return moved


@cocotb.test()
async def reads_take_32_cycles_with_8_in_flight(dut):
    await set_up(dut)
    dut.arvalid.value = dut.rready.value = BOTH
    moved = await handshakes(dut, 200)
    for port in (0, 1):
        assert moved["ar", port][:9] == [*range(8), 48]
        assert moved["r", port] == list(range(32, 200))
    assert (dut.rid.value, dut.rresp.value, dut.violation.value) == (0b10, 0, 0)


@cocotb.test()
async def writes_stop_at_8_in_flight(dut):
    await set_up(dut, beats=1)
    dut.awvalid.value = dut.wvalid.value = dut.wlast.value = BOTH
    moved = await handshakes(dut, 40)
    assert moved["aw", 0] == moved["aw", 1] == list(range(8))
    assert moved["w", 0] == moved["w", 1] == list(range(1, 9))


@cocotb.test()
async def reads_and_writes_share_16_bytes_a_cycle(dut):
    await set_up(dut)
    for name in ("arvalid", "rready", "awvalid", "wvalid", "bready"):
        getattr(dut, name).value = BOTH
    moved = await handshakes(dut, 440)
    beats = Counter(key for key, cycles in moved.items() for c in cycles if c >= 40)
    assert [beats[name, port] for name in "rw" for port in (0, 1)] == [200] * 4


@cocotb.test()
@cocotb.parametrize(
    (
        ("address", "beats", "burst", "rule"),
        [
            (BASE + 4096 - 128, 16, 1, 0),
            (BASE, 17, 1, 1),
            (BASE + 4096 - 120, 16, 1, 2),
            (BASE, 4, 2, 3),
        ],
    )
)
async def flags_a_bad_burst(dut, address, beats, burst, rule):
    await set_up(dut, address, beats, burst)
    dut.arvalid.value = 0b01
    await handshakes(dut, 3)
    assert dut.violation.value == rule


@cocotb.test()
async def flags_a_misplaced_wlast(dut):
    await set_up(dut, beats=2)
    dut.awvalid.value = dut.wvalid.value = dut.wlast.value = 0b10
    await handshakes(dut, 4)
    assert dut.violation.value == 3 << 3 | 4


def test_memory_model(bench):
    bench("memory_model")
