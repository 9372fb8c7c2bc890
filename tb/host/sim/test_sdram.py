"""A job for an ECP5 board is simulated against that board's SDRAM.

They run on Icarus, which builds these small designs at once.
"""

import json
from dataclasses import replace

import pytest

from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.runs.job import Job
from goldgate.runs.measure import BatchPlan
from goldgate.sim.assertions import RtlAssertionError
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.sdram import on_sdram
from goldgate.sim.session import Session
from goldgate.targets.boards import COLORLIGHT_I9, ULX3S_85F
from goldgate.tools.sources import Design
from tb.array.cases import CRAMPED
from tb.networks import Network, random_codes

SMALL_ARRAY = CRAMPED | {"ROWS": 4, "COLS": 4}


def job_on(platform, engine="array", parameters=SMALL_ARRAY, shape=(3, 3, 3)):
    net, hardware = Network(1), registry.hardware(engine)
    graph = net.graph(net.conv(net.input(shape), 1, kernel=1))
    config = hardware.configure(None, parameters, platform=platform)
    return Job.compile(hardware, config, graph, "icarus")


def cycles_of(job, bus, runs=1):
    driver, codes, cycles = job.engine.driver(bus, job.program), random_codes(job.graph, 1), []
    for run in range(runs):
        for _ in range(7 * run):  # another moment in the refresh interval
            bus.read(0)
        batch = driver.run(codes)
        assert_matches(job.graph, codes, batch.outputs)
        cycles.append(batch.cycles)
    return cycles


@pytest.mark.parametrize("board", [ULX3S_85F, COLORLIGHT_I9], ids=lambda board: board.name)
def test_the_array_waits_for_the_sdram_and_its_cycles_repeat(board):
    job = job_on(board)
    as_replayed = Design.from_json(json.loads(json.dumps(job.design.as_json())))
    with Session(as_replayed, "icarus") as bus:
        cold, *warm = cycles_of(job, bus, runs=4)
        with pytest.raises(
            InputError, match=f"the memory's {board.sdram.capacity_bytes >> 20} MiB"
        ):
            bus.allocate(board.sdram.capacity_bytes)
    assert cold > len(job.program.code) / board.sdram.word_bytes and len(set(warm)) == 1


def test_a_controller_that_is_too_quick_for_the_chip_stops_the_run():
    job, sdram = job_on(ULX3S_85F.device), ULX3S_85F.sdram
    files = on_sdram(job.design, sdram, 100).generated
    hasty = {
        name: text.replace('"RCD_CYCLES": 2', '"RCD_CYCLES": 1') for name, text in files.items()
    }
    session = Session(replace(job.design, generated=hasty), "icarus")
    with session, pytest.raises(RtlAssertionError, match="SDRAM: tRCD is 10000 ps"):
        cycles_of(job, session)


def test_a_stream_is_fed_no_faster_than_the_sdram_gives_its_beats():
    cycles = {}
    for board in (ULX3S_85F, COLORLIGHT_I9):
        job = job_on(board, "stream", {"DSP": 16}, shape=(6, 6, 8))
        assert job.stream_bytes[0] == 8
        with job.session() as bus:
            (cycles[board.sdram.word_bytes],) = cycles_of(job, bus)
    assert cycles[2] - cycles[4] == (6 * 6 - 1) * (8 // 2 - 8 // 4)


def test_a_batch_fits_in_the_sdram():
    job = job_on(COLORLIGHT_I9, "stream", {"DSP": 12}, shape=(512, 512, 3))
    largest = max(map(len, BatchPlan.of(job, 100).chunks))
    assert largest * 512 * 512 * (4 + 1) < COLORLIGHT_I9.sdram.capacity_bytes
