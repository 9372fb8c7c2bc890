"""A bundle's Verilog top in the throughput harness, with cocotbext-uart and a camera."""

from dataclasses import replace

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import Timer
from cocotbext.uart import UartSink, UartSource

from goldgate.bundle.hardware import TOP, board_top, ports_of
from goldgate.sim.harness import PERIOD_NS, PUBLIC, in_harness
from goldgate.sim.host import HarnessHost
from goldgate.sim.session import Session
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from tb.bench import SEED, SIM
from tb.soc.camera import Camera

FAST_BAUD = 6_250_000
PINS = ("uart_", "camera_")


def with_clk_and_rst(engine, baud=FAST_BAUD):
    """The board's top, under the names of the clock and the reset that the benches expect."""
    top = board_top(engine)
    ports = [port for port in ports_of(top) if port.name not in ("aclk", "aresetn")]
    header = "".join(f",\n{port.direction} logic {port.range} {port.name}" for port in ports)
    text = (
        f"module board_bench (input logic clk, input logic rst{header}\n);\n"
        f"{TOP} #(.BAUD({baud})) top (.aclk(clk), .aresetn(!rst), .*);\nendmodule\n"
    )
    return Design("board_bench", {}, {**top.generated, "board_bench.sv": text}, top.roots)


class BoardSession(Session):
    _HOST = "tb.board.rig:BoardHost"

    def __init__(self, engine, baud=FAST_BAUD, simulator=SIM):
        design = with_clk_and_rst(engine, baud)
        super().__init__(design, simulator, seed=SEED, plusargs=[f"+baud={baud}"])

    def __getattr__(self, method):
        """`idle`, `heard`, `press` and `show` are `BoardHost`'s."""
        return lambda *arguments: self._remote.call(method, *arguments)

    def _build(self, design, simulator, waves, on_build):
        harness = in_harness(design)
        pins = [port for port in ports_of(design) if port.name.startswith(PINS)]
        nets = "".join(
            f"{'logic' if pin.direction == 'input' else 'wire'} {pin.range} {pin.name};\n"
            for pin in pins
        )
        joined = "".join(f".{pin.name}({pin.name}), " for pin in pins)
        instance = harness.generated["harness_dut.svh"].replace("dut (", f"dut ({joined}")
        generated = {**harness.generated, "harness_dut.svh": nets + instance}
        public = (*PUBLIC, *(f"{prefix}*" for prefix in PINS))
        return build(replace(harness, generated=generated), simulator, waves=waves, public=public)


class BoardHost(HarnessHost):
    def __init__(self, dut):
        super().__init__(dut)
        self._baud = int(cocotb.plusargs["baud"])
        self._keyboard, self._screen = UartSource(dut.uart_rx, self._baud), None
        if hasattr(dut, "camera_pclk"):
            dut.camera_pclk.value = 0
            self._camera, self._camera_clock = Camera(dut), Clock(dut.camera_pclk, 42, "ns")

    async def reset(self):
        await super().reset()
        self._screen = self._screen or UartSink(self.dut.uart_tx, self._baud)
        self._screen.clear()

    async def idle(self, cycles):
        await Timer(cycles * PERIOD_NS, "ns")

    async def heard(self):
        """What the UART's pin has carried since the last call, once the line is quiet."""
        text = bytearray()
        while True:
            await self.idle(25 * 100_000_000 // self._baud)
            if self._screen.empty():
                return bytes(text)
            text += self._screen.read_nowait()

    async def press(self, keys):
        self._keyboard.write_nowait(keys)

    async def show(self, frame):
        """Run the camera's clock for one frame."""
        self._camera_clock.start()
        await Timer(1, "us")  # for its reset
        await self._camera.send(frame)
        await Timer(1, "us")
        self._camera_clock.stop()
        await self.dut.clk.falling_edge
