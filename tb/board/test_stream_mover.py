"""The shell and the stream mover, in the board's top, around an engine that echoes its beats."""

import numpy as np
import pytest
from cocotb.triggers import ClockCycles

from goldgate.bundle.hardware import ports_of
from goldgate.engines import mover
from goldgate.engines.bus import HardwareError
from goldgate.engines.registers import board_registers as registers
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.tools.sources import Design
from tb.bench import NIGHTLY, count, rng, settings, start, within
from tb.board.rig import with_clk_and_rst

CYCLES = 100_000
ECHO = """module echo (
  input logic clk, input logic rst, output logic irq, {registers},
  input logic [{in_high}:0] s_axis_tdata, input logic s_axis_tlast,
  input logic s_axis_tvalid, output logic s_axis_tready,
  output logic [{out_high}:0] m_axis_tdata, output logic m_axis_tlast,
  output logic m_axis_tvalid, input logic m_axis_tready
);
  // A write sets `irq` and `stalls`. A read gives the longest run of beats, and the open frame's.
  logic write_enable, read_enable, stalls;
  logic [11:0] write_address, read_address;
  logic [31:0] write_data, read_data;
  logic [15:0] noise, beats, run, longest;
  logic [3:0] write_strobes;
  gg_axil_register_port port (.*);
  assign read_data = {{longest, beats}};
  assign s_axis_tready = (!m_axis_tvalid || m_axis_tready) && !(stalls && noise[0]);
  always_ff @(posedge clk) begin
    noise <= {{noise[14:0], noise[15] ^ noise[13] ^ noise[12] ^ noise[10]}};
    run <= s_axis_tvalid && s_axis_tready ? run + 16'd1 : 16'd0;
    if (run > longest) longest <= run;
    if (m_axis_tready) m_axis_tvalid <= 1'b0;
    if (s_axis_tvalid && s_axis_tready) begin
      m_axis_tdata <= {{32{{s_axis_tdata}}}};
      {{m_axis_tlast, m_axis_tvalid}} <= {{s_axis_tlast, 1'b1}};
      beats <= s_axis_tlast ? 16'd0 : beats + 16'd1;
    end
    if (write_enable) {{irq, stalls, longest}} <= {{write_data[1:0], 16'd0}};
    if (rst) {{irq, m_axis_tvalid, beats, longest, run, stalls, noise}} <= {{50'd0, 17'h1ace1}};
  end
endmodule
"""


async def attach(dut, stall_share=0.3):
    bus = ProtocolBus(dut, stall_share)
    dut.uart_rx.value = 1
    await start(dut)
    return bus


def echoes(bus, frames, beats):
    in_bytes, out_bytes = settings()["bytes"]
    data = np.random.default_rng(frames).integers(256, size=(frames * beats, in_bytes), dtype="u1")
    found = mover.move(bus, data.tobytes(), beats * in_bytes, beats * out_bytes, CYCLES)
    assert found == np.tile(data, 32)[:, :out_bytes].tobytes()


def begin(bus, frames, beats, input_slots=None, result_slots=None):
    """Start the mover on buffers with room for so many beats. Gives their addresses."""
    sizes = [mover.slot_bytes(size) for size in settings()["bytes"]]
    rooms = [frames * beats if slots is None else slots for slots in (input_slots, result_slots)]
    addresses = [bus.allocate(size * room) for size, room in zip(sizes, rooms, strict=True)]
    values = frames, beats, addresses[0], sizes[0] * rooms[0], addresses[1], sizes[1] * rooms[1]
    for number, value in enumerate(values):
        bus.write(mover.SHELL + registers.FRAMES.address + 4 * number, value)
    bus.write(mover.SHELL + registers.CONTROL.address, registers.CONTROL.pack(start=1))
    return addresses


def errors(bus):
    control = mover.control_port(bus)
    assert control.becomes_idle(CYCLES // mover.CYCLES_A_POLL + 1000)
    status = control.status()
    return {name for name, value in status.items() if value}


def recovers(bus):
    assert bus.read(0) & 0xFFFF == 0, "a frame was left open"
    echoes(bus, 2, 3)


@within(60)
async def moves_any_frames_under_stalls(dut):
    bus = await attach(dut)
    await bus.drive(lambda: bus.write(0, 1))
    for frames, beats in [(1, 1), *rng().integers(1, 12, (count(4, icarus=2), 2)).tolist()]:
        await bus.drive(lambda: echoes(bus, frames, beats))  # noqa: B023


@within(20)
async def moves_a_beat_a_cycle(dut):
    bus = await attach(dut, stall_share=0)

    def work():
        bus.write(0, 0)
        echoes(bus, 2, 40)
        assert bus.read(0) >> 16 == 80 or max(settings()["bytes"]) > 4

    await bus.drive(work)


@within(60)
async def reports_each_fault_and_then_works(dut):
    bus = await attach(dut)

    def work():
        bus.write(mover.SHELL + registers.CONTROL.address, registers.CONTROL.pack(start=1))
        assert errors(bus) == {"length_error"}, "a start with the settings as reset left them"
        for rooms in ((8, None), (None, 8), (None, 40), (0, None), (None, 0)):
            begin(bus, 2, 11, *rooms)
            assert errors(bus) == {"length_error"}, rooms
            recovers(bus)
        begin(bus, 0, 11, 8, 8)
        assert errors(bus) == {"length_error"}
        for side in (0, 1):
            first = bus.allocate(1)
            bus.release(first)
            bus.failing = range(first + 4096 * side, first + 4096 * side + 8)
            assert begin(bus, 2, 11)[side] == bus.failing.start
            assert errors(bus) == {"bus_error"}
            recovers(bus)

    await bus.drive(work)


@within(20)
async def a_cancel_ends_the_open_frame(dut):
    bus = await attach(dut)

    def work():
        begin(bus, 1, 5000)
        while bus.read(0) & 0xFFFF == 0:
            pass
        bus.write(mover.SHELL + registers.FRAME_BEATS.address, 1)  # ignored
        mover.cancel(bus)
        assert errors(bus) == set()
        recovers(bus)

    await bus.drive(work)


@within(20)
async def works_after_a_reset_in_mid_transfer(dut):
    bus = await attach(dut)
    await bus.drive(lambda: begin(bus, 1, 5000))
    await ClockCycles(dut.clk, 60)
    assert await bus.drive(lambda: bus.read(0)) & 0xFFFF > 0
    dut.rst.value = 1
    await ClockCycles(dut.clk, 4)
    dut.rst.value = 0
    await ClockCycles(dut.clk, 2)
    await bus.drive(lambda: recovers(bus))


@within(20)
async def the_shell_shows_the_interrupt_and_refuses_other_addresses(dut):
    bus = await attach(dut)

    def work():
        assert bus.read(mover.SHELL) == registers.IDENTITY.reset
        for level in (1, 0):
            bus.write(0, 2 * level)
            assert bus.read(mover.SHELL + registers.ENGINE_IRQ.address) == level
        for address in (0x1010, 0x2040, 0xFFFC):
            with pytest.raises(HardwareError, match="DECERR"):
                bus.read(address)
        with pytest.raises(HardwareError, match="no streams that suit"):
            mover.move(bus, bytes(7), 7, 7, CYCLES)

    await bus.drive(work)


RARE = [pytest.param(sizes, marks=pytest.mark.nightly) for sizes in ((8, 8), (2, 4), (20, 1))]


@pytest.mark.parametrize("sizes", [(3, 2), (12, 3), (1, 20), *RARE], ids=str)
def test_stream_mover(bench, sizes):
    """By day one width meets the faults, and the others run on Icarus, which needs no build."""
    ports = ports_of(Design("gg_array_soc"), "s_axil_")
    text = ECHO.format(
        registers=", ".join(f"{p.direction} logic {p.range} {p.name}" for p in ports),
        in_high=8 * sizes[0] - 1,
        out_high=8 * sizes[1] - 1,
    )
    design = with_clk_and_rst(Design("echo", generated={"echo.sv": text}))
    short = {} if NIGHTLY or sizes == (3, 2) else {"tests": "moves_any", "simulator": "icarus"}
    bench(design, settings={"bytes": sizes}, **short)
