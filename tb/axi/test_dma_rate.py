"""A read DMA feeding a write DMA, against the standard memory model."""

from pathlib import Path

from goldgate.sim.session import Session
from goldgate.tools.sources import RTL, Design
from tb.bench import SIM, count, rng
from tb.host.sim.copy_engine import copy


def test_a_long_copy_holds_the_bus():
    design = Design(
        "copy_soc", {"MAX_BURST": 16}, roots=(RTL, Path(__file__).parents[1] / "host/sim")
    )
    data = rng().bytes(count(65536, icarus=8192))
    with Session(design, SIM, stream_bytes=(3, 3)) as bus:
        for read_offset, write_offset in ((0, 0), (3, 5)):
            source, target = (bus.allocate(len(data) + 8) for _ in range(2))
            bus.store(source + read_offset, data)
            cycles = copy(bus, source + read_offset, target + write_offset, len(data))
            assert bus.load(target + write_offset, len(data)) == data
            print(f"{len(data):,} bytes in {cycles:,} cycles")
            assert 0.95 <= len(data) / 8 / cycles <= 1
