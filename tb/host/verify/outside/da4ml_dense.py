"""A dense layer from da4ml: a pipeline of adders with no handshake, behind an input register."""

import json
from pathlib import Path

import cocotb
from cocotb.triggers import RisingEdge

from goldgate.verify import Reference, Scoreboard, pack, reference, start, unpack

HERE = Path(__file__).parent


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def gives_the_sums(dut):
    layer = Reference.load(HERE / "reference")[0]
    latency = json.loads((HERE / "core/metadata.json").read_text())["latency"] + 1
    sums = Scoreboard(layer.sums, "sums")
    await start(dut, watch=False)
    for step, codes in enumerate([*layer.inputs[0].codes, *[0] * latency]):
        dut.model_inp.value = pack(codes, 8)
        await RisingEdge(dut.clk)
        if step >= latency:
            sums.add(unpack(dut.model_out, len(dut.model_out) // 8, 8))
    sums.finish()


def test_dense(bench):
    import torch
    from da4ml import codegen, trace

    if not (HERE / "core").exists():
        (made := reference(torch.nn.Linear(16, 8), torch.randn(50, 16))).save(HERE / "reference")
        x = trace.FixedVariableArrayInput(16)
        y = x.quantize(1, 7, 0) @ made[0].weights[:, 0, 0].T + made[0].folded_bias
        codegen.RTLModel(trace.comb_trace(x, y), "dense", HERE / "core", latency_cutoff=3).write()
    bench("dense_wrapper", sources="core/src")
