"""One synchronous driver on both buses: the throughput session and the protocol bench."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import cocotb
import pytest

from goldgate.engines.bus import HardwareError
from goldgate.errors import InputError, ToolError
from goldgate.sim.assertions import without_assertions
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.session import HangError, Session
from goldgate.tools.sources import RTL, Design
from tb.bench import SIM, count, rng, start
from tb.host.sim.copy_engine import copy

BUS_ERROR = 1 << 31


def open_session(max_burst=16, assertions=True, **options):
    design = Design("copy_soc", {"MAX_BURST": max_burst}, roots=(RTL, Path(__file__).parent))
    design = design if assertions else without_assertions(design)
    return Session(design, SIM, stream_bytes=(3, 3), **options)


def copies_and_echoes(bus):
    random = rng()
    for size in (1, 13, count(9000)):
        source, target = bus.allocate(size + 8), bus.allocate(size + 16)
        data, guard = random.bytes(size), random.bytes(size + 16)
        bus.store(target, guard)
        bus.store(source + 3, data)
        assert copy(bus, source + 3, target + 5, size) < BUS_ERROR
        assert bus.load(target + 1, size + 15) == guard[1:5] + data + guard[5 + size :]
        bus.release(source)
    for frames in (1, 4):
        data = random.bytes(15 * frames)
        echoed = bytes(byte ^ 0xFF * (at % 3 == 0) for at, byte in enumerate(data))
        assert bus.stream(data, 15, 15, 100) == echoed
    with pytest.raises(HardwareError, match="a result has 15 bytes, not 12"):
        bus.stream(data, 15, 12, 100)
    assert copy(bus, 0x100, target, 8) >= BUS_ERROR


@cocotb.test()
async def with_random_stalls(dut):
    bus = ProtocolBus(dut)
    await start(dut)
    await bus.drive(lambda: copies_and_echoes(bus))


def test_protocol_bench(bench):
    bench("copy_soc")


@pytest.mark.parametrize("lost", ["memory.bin", "stream_out.txt"])
def test_results_that_a_full_disk_loses_are_no_fault_of_the_rtl(tmp_path, lost):
    with open_session(directory=tmp_path) as session:
        (tmp_path / lost).symlink_to(os.devnull)
        with pytest.raises(ToolError, match="could not write its results"):
            session.load(session.allocate(8), 8)
            session.stream(bytes(15), 15, 15, 100)


def test_session():
    heard = []
    with open_session(on_cycles=heard.append) as bus:
        copies_and_echoes(bus)
        assert 0 < sum(heard) < bus.cycle
        assert copy(bus, bus.allocate(8), 0x100, 8) >= BUS_ERROR
    assert not bus.alive


def test_a_clock_that_runs_ahead_of_the_time_counts_the_same_cycles():
    """Waits of every length end at each place in a burst, on an interrupt and on their limit."""

    def cycles_seen(assertions):
        with open_session(assertions=assertions) as bus:
            runs_ahead = bus.build.design.parameters["RUNS_AHEAD"]
            assert runs_ahead == (SIM == "verilator" and not assertions)
            copies_and_echoes(bus)
            seen, memory = [bus.cycle, *bus.stream_cycles], bus.allocate(4096)
            for words in range(1, count(70)):
                seen += [copy(bus, memory, memory + 2048, 8 * words), bus.cycle]
                seen.append(bus.written_at(memory + 2048, 1)[0])
            bus.reset()
            for limit in range(1, count(70)):
                with pytest.raises(HangError):
                    bus.wait_for_interrupt(limit)
                seen.append(bus.cycle)
            return seen

    assert cycles_seen(assertions=False) == cycles_seen(assertions=True)


def test_memory_grows_and_keeps_its_contents():
    with open_session() as bus:
        first = bus.allocate(8)
        bus.store(first, b"goldgate")
        size = count(32 << 20, icarus=1 << 16, nightly=256 << 20)
        far = bus.allocate(size) + size - 8
        before = bus.cycle
        copy(bus, first, far, 8)
        assert bus.load(far, 8) == b"goldgate"
        assert before < bus.written_at(far, 1)[0] < bus.cycle
        bus.release(first)
        assert bus.load(bus.allocate(8), 8) not in (b"goldgate", bytes(8))
        with pytest.raises(InputError, match="512 MiB"):
            bus.allocate(1 << 30)


def test_a_hang_ends_with_what_was_in_flight():
    with open_session() as bus:
        memory = bus.allocate(1 << 16)
        for register, value in ((0, memory), (4, memory), (8, 1 << 16)):
            bus.write(register, value)
        with pytest.raises(HangError, match=r"(?s)within 20 cycles.*m0_axi reads: 8 in flight"):
            bus.wait_for_interrupt(20)


def test_a_burst_too_long_stops_the_run():
    with open_session(max_burst=32) as bus:
        memory = bus.allocate(4096)
        with pytest.raises(HardwareError, match="m0_axi reads: a burst is longer than 16 beats"):
            copy(bus, memory, memory + 2048, 512)


def test_a_simulator_that_dies_is_a_tool_error():
    with open_session() as bus:
        bus._remote.process.kill()
        with pytest.raises(ToolError, match="the simulator stopped"):
            bus.read(0)


def test_the_simulator_ends_when_its_user_is_killed(tmp_path):
    script = (
        "from tb.host.sim.test_buses import *; bus = open_session(directory=Path(sys.argv[1]));"
        "print(bus._remote.process.pid, flush=True); bus.wait_for_interrupt(10**12)"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as user:
        simulator = int(user.stdout.readline())
        os.kill(user.pid, signal.SIGKILL)
    for _ in range(600):
        state = subprocess.run(["ps", "-o", "stat=", str(simulator)], capture_output=True).stdout
        if state.strip()[:1] in (b"", b"Z"):
            return
        time.sleep(0.1)
    pytest.fail("the simulator outlived its user")
