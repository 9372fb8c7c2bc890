"""A load's rows land end to end, in as few writes as its beats allow."""

import random

import cocotb
import numpy as np
import pytest
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSource

from goldgate.verify import HandshakeMonitor, unpack
from tb.array.blocks.surroundings import LOCAL_BITS, random_rows
from tb.bench import count, rng, settings, stall
from tb.ports import begin, bounded_test, tick, willing


def frame(rows):
    """Each row starts a fresh beat, as the DMA gives them."""
    data = rows.view(np.uint8)
    padding = [(0, 0), (0, -data.shape[1] % 8)]
    keep = np.pad(np.ones_like(data), padding)
    return AxiStreamFrame(np.pad(data, padding).tobytes(), keep.ravel().tolist())


def expected_writes(start, rows):
    """A row that ends inside a beat ends its write too."""
    lanes = settings()["LANES"]
    for run in rows if rows[0].nbytes % 8 else [rows.ravel()]:
        for first in range(0, len(run), lanes):
            yield start + first, run[first : first + lanes].tolist()
        start += len(run)


@bounded_test
@cocotb.parametrize(share=[0.0, 0.4])
async def writes_each_load_from_its_start(dut, share):
    generator, grants = rng(), willing(share)
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
    stall(source, share=share)
    loads = [
        (random.randrange(2**LOCAL_BITS - 1000), random_rows(generator))
        for _ in range(count(50, icarus=15))
    ]
    starts = (start for start, _ in loads)
    await begin(dut, granted=0, start=next(starts))
    beats = HandshakeMonitor(dut, "s_axis_t", [])
    for _, rows in loads:
        source.send_nowait(frame(rows))
    for load in loads:
        writes, finished = [], False
        while not finished:
            await tick(dut, granted=next(grants))
            if dut.s_axis_tvalid.value and dut.s_axis_tready.value and dut.s_axis_tlast.value:
                dut.start.value = next(starts, 0)
            if dut.write.value and dut.granted.value:
                data = unpack(dut.data, settings()["DATA_W"], int(dut.lanes.value))
                writes.append((int(dut.address.value), data))
            finished = dut.finishes.value
        assert writes == list(expected_writes(*load))
    assert share or beats.gapless


@pytest.mark.parametrize(
    ("lanes", "bits"), [(16, 16), pytest.param(8, 8, marks=pytest.mark.nightly)]
)
def test_load_packer(bench, lanes, bits):
    bench("gg_array_load_packer", {"LANES": lanes, "DATA_W": bits})
