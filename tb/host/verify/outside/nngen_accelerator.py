"""An accelerator from NNgen, with AXI-Lite registers and an AXI4 master, under random stalls."""

from pathlib import Path

import cocotb
from cocotbext.axi import AxiLiteMaster, AxiRam

from goldgate.verify import Reference, Scoreboard, axi_bus, reference, stall, start, until

HERE = Path(__file__).parent


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def gives_the_sums(dut):
    layer = Reference.load(HERE / "reference")[0]
    memory = AxiRam(axi_bus(dut, "maxi"), dut.CLK, dut.RESETN, False, size=2**16)
    host = AxiLiteMaster(axi_bus(dut, "saxi"), dut.CLK, dut.RESETN, False)
    stall(memory, host)
    await start(dut)
    y, x, weights = await host.read_dwords(136, 3)
    memory.write(x, layer.inputs[0].codes.tobytes())
    memory.write(weights, layer.weights.tobytes() + layer.folded_bias.tobytes())
    for register in (40, 16):  # enable the interrupt, and start
        await host.write_dword(register, 1)
    await until(dut, lambda: dut.irq.value, 20_000)
    Scoreboard(layer.sums, "sums").add(memoryview(memory.read(y, layer.sums.nbytes)).cast("i"))


def test_accelerator(bench):
    import nngen as ng
    import torch

    if not (HERE / "core.v").exists():
        reference(torch.nn.Linear(16, 8), torch.randn(6, 16)).save(HERE / "reference")
        x, weights = ng.placeholder(ng.int8, (6, 16)), ng.variable(ng.int8, (8, 16))
        wide = {"dtype": ng.int32, "sum_dtype": ng.int32}  # NNgen's own choice of 16 bits overflows
        y = ng.matmul(x, weights, ng.variable(ng.int32, (8,)), transposed_b=True, **wide)
        ng.to_verilog([y], "core", HERE / "core.v", config={"interrupt_enable": True})
    bench("core", sources="core.v")
