"""A camera with the OV7725's parallel port, as a cocotb-bus driver."""

import random

from cocotb.triggers import ClockCycles, FallingEdge
from cocotb_bus.drivers import BusDriver


class Camera(BusDriver):
    """Sends each array of brightness as a frame of two bytes a pixel; the other byte is noise.

    Its outputs change on the falling edge of the pixel clock. The blanking is in clock cycles.
    """

    _signals = ("vsync", "href", "data")

    def __init__(self, dut, luma_byte=0, sync=12, before_frame=9, after_line=5, prefix="camera"):
        super().__init__(dut, prefix, dut[f"{prefix}_pclk"])
        self.luma_byte, self.sync = luma_byte, sync
        self.before_frame, self.after_line = before_frame, after_line
        self.bus.vsync.value = self.bus.href.value = self.bus.data.value = 0

    def cycles(self, frame):
        return self.sync + self.before_frame + len(frame) * (2 * frame.shape[1] + self.after_line)

    async def _driver_send(self, frame, sync=True):
        edge = FallingEdge(self.clock)
        await edge
        self.bus.vsync.value = 1
        await ClockCycles(self.clock, self.sync, FallingEdge)
        self.bus.vsync.value = 0
        await ClockCycles(self.clock, self.before_frame, FallingEdge)
        for line in frame.tolist():
            self.bus.href.value = 1
            for brightness in line:
                for byte in range(2):
                    noise = random.getrandbits(8)
                    self.bus.data.value = brightness if byte == self.luma_byte else noise
                    await edge
            self.bus.href.value = 0
            await ClockCycles(self.clock, self.after_line, FallingEdge)
