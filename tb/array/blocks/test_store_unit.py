"""A store's rows become beats, and it finishes only once the DMA has written them."""

import random

import cocotb
import numpy as np
import pytest
from cocotbext.axi import AxiStreamBus, AxiStreamSink

from tb.array.blocks.surroundings import LOCAL_BITS, SharedPort, random_rows
from tb.bench import count, rng, settings, stall
from tb.ports import begin, bounded_test, drive, tick, willing


@bounded_test
@cocotb.parametrize((("bus_share", "port_share"), [(0.0, 0.0), (0.8, 0.1), (0.3, 0.7)]))
async def streams_each_store(dut, bus_share, port_share):
    generator, grants, idles = rng(), willing(port_share), willing(0.6)
    memory = SharedPort(generator, settings()["LANES"])
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
    stall(sink, share=bus_share)
    await begin(dut, starts=0, granted=0, dma_idle=1, read_data=0)
    for _ in range(count(20, icarus=6)):
        rows, start = random_rows(generator), random.randrange(2**LOCAL_BITS - 1000)
        memory.elements[start : start + rows.size] = rows.ravel()
        await tick(dut, starts=1, row_bytes=rows[0].nbytes, rows=len(rows), local_address=start)
        assert not dut.busy.value
        drive(dut, starts=0, row_bytes=0, rows=0, local_address=0)
        beat_cycles, cycle, sent, finished = [], 0, False, False
        while not finished:
            await tick(dut, granted=next(grants), dma_idle=(idle := next(idles)))
            finished, cycle = sent and idle, cycle + 1
            assert (dut.busy.value, dut.finishes.value) == (1, finished)
            reads = dut.read.value and dut.granted.value
            dut.read_data.value = memory.cycle(int(dut.address.value) if reads else None)
            if dut.m_axis_tvalid.value and dut.m_axis_tready.value:
                beat_cycles.append(cycle)
                sent = bool(dut.m_axis_tlast.value)
        found = np.array(sink.recv_nowait().tdata).reshape(len(rows), -1)
        assert found.shape[1] == rows[0].nbytes + -rows[0].nbytes % 8
        assert found[:, : rows[0].nbytes].tobytes() == rows.tobytes()
        assert bus_share or beat_cycles[-1] - beat_cycles[0] + 1 == len(beat_cycles)


@pytest.mark.parametrize(
    ("lanes", "bits"), [(16, 16), pytest.param(8, 8, marks=pytest.mark.nightly)]
)
def test_store_unit(bench, lanes, bits):
    bench("gg_array_store_unit", {"LANES": lanes, "DATA_W": bits})
