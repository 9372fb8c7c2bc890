"""The BRAM controller and its RAM: every kind of burst, beat by beat, against a byte array."""

import random

import cocotb
from cocotb.triggers import ClockCycles, FallingEdge, gather
from cocotbext.axi import AxiBurstType, AxiBus, AxiMaster

from goldgate.verify import HandshakeMonitor, send, until
from tb.bench import count, stall, start, within
from tb.ports import begin, drive, reset, tick

SIZE = 8192


def addresses(addr, len, size, burst, **_):
    """Of each beat, by the formulas of the AXI specification."""
    step, beats = 1 << size, len + 1
    aligned, span = addr // step * step, step * beats
    if burst == AxiBurstType.FIXED:
        return [addr] * beats
    if burst == AxiBurstType.WRAP:
        return [addr // span * span + (addr + n * step) % span for n in range(beats)]
    return [addr, *(aligned + n * step for n in range(1, beats))]


def random_burst(base):
    burst, size = random.choice(list(AxiBurstType)), random.randrange(3)
    addr, beats = base + random.randrange(128), random.randint(1, 16)
    if burst == AxiBurstType.WRAP:
        addr, beats = addr >> size << size, random.choice([2, 4, 8, 16])
    return {
        "id": random.randrange(16),
        "addr": addr,
        "len": beats - 1,
        "size": size,
        "burst": burst,
    }


async def other_port(dut, word, strobes=0, data=0):
    await FallingEdge(dut.clk)
    dut.b_enable.value, dut.b_address.value = 1, word
    dut.b_strobes.value, dut.b_write_data.value = strobes, data
    await FallingEdge(dut.clk)
    dut.b_enable.value = 0
    return dut.b_read_data.value


async def toggle(dut, ready, valid, waits):
    """A master that `waits` raises ready only for what is already presented, as AXI allows."""
    while True:
        await FallingEdge(dut.clk)
        ready.value = random.random() < 0.6 and (bool(valid.value) or not waits)


@within(80)
@cocotb.parametrize(waits=[False, True])
async def takes_fixed_wrapping_and_narrow_bursts_with_any_strobes(dut, waits):
    for idle in ("awvalid", "wvalid", "arvalid", "bready", "rready"):
        getattr(dut, f"s_axi_{idle}").value = 0
    dut.b_enable.value = 0
    await start(dut)
    cocotb.start_soon(toggle(dut, dut.s_axi_bready, dut.s_axi_bvalid, waits))
    cocotb.start_soon(toggle(dut, dut.s_axi_rready, dut.s_axi_rvalid, waits))
    answers, reads = (
        HandshakeMonitor(dut, "s_axi_b", ["id"]),
        HandshakeMonitor(dut, "s_axi_r", ["id", "data", "last"]),
    )
    memory, halves = bytearray(SIZE), [0, SIZE - 256]
    for at in (at for base in halves for at in range(base, base + 256, 4)):
        memory[at : at + 4] = random.randbytes(4)
        await other_port(dut, at // 4, 0xF, int.from_bytes(memory[at : at + 4], "little"))
    ids, expected = [], []
    for _ in range(count(20)):
        halves.reverse()  # one is read while the other is written
        writes, fetches = ([random_burst(base) for _ in range(4)] for base in halves)
        beats = []
        for burst in writes:
            ids.append((burst["id"],))
            for number, at in enumerate(addresses(**burst)):
                data, end = random.randbytes(4), (at % 4 | (1 << burst["size"]) - 1) + 1
                lanes = [lane for lane in range(at % 4, end) if random.random() < 0.7]
                for lane in lanes:
                    memory[at // 4 * 4 + lane] = data[lane]
                word, strobes = int.from_bytes(data, "little"), sum(1 << lane for lane in lanes)
                beats.append({"data": word, "strb": strobes, "last": number == burst["len"]})
        for burst in fetches:
            for number, at in enumerate(addresses(**burst)):
                word = int.from_bytes(memory[at // 4 * 4 :][:4], "little")
                expected.append((burst["id"], word, number == burst["len"]))
        channels = {"s_axi_aw": writes, "s_axi_w": beats, "s_axi_ar": fetches}
        await gather(*(send(dut, prefix, items) for prefix, items in channels.items()))
        await until(dut, lambda: (answers.transfers, reads.transfers) == (ids, expected), 300)
    for at in range(0, 256, 4):
        assert await other_port(dut, at // 4) == int.from_bytes(memory[at : at + 4], "little")


@within(150)
@cocotb.parametrize(stalls=[0, 0.3])
async def holds_8_kib_and_moves_a_beat_in_every_cycle(dut, stalls):
    master = AxiMaster(AxiBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst)
    stall(master, share=stalls)
    dut.b_enable.value = 0
    await start(dut)
    writes, reads = HandshakeMonitor(dut, "s_axi_w", []), HandshakeMonitor(dut, "s_axi_r", [])
    data = random.randbytes(count(SIZE, icarus=2048, nightly=SIZE))
    await master.write(0, data)
    assert (await master.read(0, len(data))).data == data
    if not stalls:
        for beats in (writes, reads):
            assert beats.cycles[-1] - beats.cycles[0] < len(data) // 4 + len(data) // 1024


async def request(dut, channel, *lengths):
    bursts = [{"id": 0, "addr": 0, "len": n - 1, "size": 2, "burst": 1} for n in lengths]
    beats = [{"data": 0, "strb": 15, "last": at == n - 1} for n in lengths for at in range(n)]
    data = [send(dut, "s_axi_w", beats, 0)] if channel == "aw" else []
    await gather(send(dut, f"s_axi_{channel}", bursts, 0), *data)


@within(20)
async def a_read_and_a_write_take_turns(dut):
    await begin(dut, b_enable=0, s_axi_bready=1, s_axi_rready=1)
    await request(dut, "aw", 8)  # so that nothing unknown is read
    await ClockCycles(dut.clk, 2)
    writes, reads = HandshakeMonitor(dut, "s_axi_w", []), HandshakeMonitor(dut, "s_axi_r", [])
    await gather(request(dut, "aw", 8), request(dut, "ar", 8))
    await ClockCycles(dut.clk, 4)
    assert writes.cycles == list(range(writes.cycles[0], writes.cycles[0] + 16, 2))
    assert reads.cycles == [cycle + 2 for cycle in writes.cycles]


@within(20)
async def a_waiting_response_holds_up_only_the_next_last_beat_until_a_reset(dut):
    await begin(dut, b_enable=0, s_axi_bready=0, s_axi_rready=0)
    writes = HandshakeMonitor(dut, "s_axi_w", [])
    job = cocotb.start_soon(request(dut, "aw", 2, 4))
    await ClockCycles(dut.clk, 20)
    await request(dut, "ar", 1)
    await ClockCycles(dut.clk, 3)
    assert len(writes.cycles) == 2 + 3 and dut.s_axi_bvalid.value and dut.s_axi_rvalid.value
    job.cancel()
    await reset(dut)
    drive(dut, s_axi_wvalid=0)
    await tick(dut)
    assert not (dut.s_axi_bvalid.value or dut.s_axi_rvalid.value or dut.s_axi_wready.value)


def test_bram_controller(bench):
    bench("bram_controller_bench")
