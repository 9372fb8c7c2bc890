"""The cables of a link's testbench, with their word clocks."""

from cocotb.clock import Clock

from goldgate.sim.cables import WORD_PERIOD_PS, Faults, drift_ps


class Cables(Faults):
    """Each test starts its own clocks. A ring's harness has them in HDL."""

    def __init__(self, dut, ppm=0):
        super().__init__(dut)
        for signal, extra in ((dut.even_clk, 0), (dut.odd_clk, drift_ps(ppm))):
            high = WORD_PERIOD_PS // 2
            Clock(signal, WORD_PERIOD_PS + extra, "ps", "gpi", period_high=high).start(False)
