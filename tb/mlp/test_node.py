"""One node under stalls on every bus. A bit-level peer on its transceiver is the other board."""

import itertools

import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.task import resume
from cocotb.triggers import ClockCycles

from goldgate.engines.bus import HardwareError
from goldgate.engines.mlp import mailbox
from goldgate.engines.mlp.driver import Ring
from goldgate.engines.mlp.engine import ENGINE
from goldgate.engines.mlp.node import BASE, RIGHT, Node, NodeError
from goldgate.engines.mlp.program import NodeJob
from goldgate.engines.registers import mlp_registers as registers
from goldgate.engines.registers.mlp_commands import COMMAND, Operation
from goldgate.engines.registers.mlp_registers import Fault
from goldgate.golden import mlp
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.synthesis import gate_level, synthesize
from goldgate.verify import until
from tb.bench import count, rng, settings, start, within
from tb.link.line import Peer
from tb.mlp import cases
from tb.mlp.beats import as_beats, as_bytes

SMALL = {"TILES": 32, "ACTIVATIONS": 32, "DELTAS": 16}
TIMEOUT = 500


def compiled(sizes):
    return ENGINE.compile(sizes, ENGINE.configure(None, {name: settings()[name] for name in SMALL}))


async def begin(dut, with_peer=False, **stalls):
    bus = ProtocolBus(dut, **stalls)
    for port in ("left_tx_clk", "left_rx_clk", "left_rx_data", "right_rx_data"):
        getattr(dut, port).value = 0
    if with_peer:
        Clock(dut.right_tx_clk, 6400, "ps").start(start_high=False)
        Clock(dut.right_rx_clk, 6398, "ps").start(start_high=False)
    await start(dut)
    await ClockCycles(dut.clk, 4)
    return bus, Peer(dut, "right_") if with_peer else None


def launch(bus, job, **place):
    """Start a job on a node whose peer is on its right."""
    node = Node(bus)
    node.place(has_right=1, **place)
    node.await_link(RIGHT)
    node.prepare(job)
    node.start()
    return node


@within(5000)
async def trains_alone_in_parts_that_fit_its_memories(dut):
    bus, _ = await begin(dut)
    generator = rng()

    def work():
        for sizes in [(9, 12, 3), (16, 8), (3, 2, 9, 4, 10), (24, 1, 17)][: count(4, icarus=1)]:
            program = compiled(sizes)
            ring, weights = Ring([bus], program), cases.random_weights(generator, program)
            batches = [cases.random_batch(generator, program, n) for n in (11, 1)]
            weights = cases.train_and_check(ring, weights, batches)
            inputs = batches[0].inputs
            assert (ring.infer(inputs) == mlp.forward(weights, inputs)[-1]).all()

    await bus.drive(work)


@within(5000)
async def every_kind_of_progress_holds_off_a_time_limit_shorter_than_its_phase(dut):
    bus, _ = await begin(dut, stall_share=0)
    generator, program = rng(), compiled((24, 16, 8))
    weights = cases.random_weights(generator, program)
    batches = [cases.random_batch(generator, program, 5)]
    await bus.drive(lambda: cases.train_and_check(Ring([bus], program, 100), weights, batches))


@within(5000)
async def its_gradients_cross_the_line_and_the_peers_are_added(dut):
    bus, peer = await begin(dut, with_peer=True)
    generator, program = rng(), compiled((9, 5, 2))
    weights = cases.random_weights(generator, program)
    batches = [cases.random_batch(generator, program, 7) for _ in range(count(3, icarus=2))]
    steps = cases.golden_steps(weights, batches)
    job = NodeJob(program)
    job.load(weights)
    for batch in batches:
        job.step(batch.inputs[:4], batch.targets[:4], batch.multiplier, batch.shift)
        job.store()

    node = await bus.drive(lambda: launch(bus, job))
    for batch, before in zip(batches, [weights, *(step.weights for step in steps)], strict=False):
        ours, theirs = (
            program.pack_weights(mlp.gradients(before, batch.inputs[own], batch.targets[own])[0])
            for own in mlp.shares(7, 2)
        )
        await until(dut, lambda: peer.messages, 5000)
        assert peer.messages.pop() == ours
        await peer.driver.send(peer.frame(theirs))
    results = await bus.drive(lambda: node.finish(5000))
    for found, step in zip(results.weights, steps, strict=True):
        cases.assert_equal(found, step.weights, "weights")


@within(5000)
async def a_job_lasts_until_its_own_words_have_left(dut):
    bus, peer = await begin(dut, with_peer=True)
    peer.limit = 0
    program = compiled((47, 23))  # 276 beats: a few more than the link holds
    weights = cases.random_weights(rng(), program)
    job = NodeJob(program)
    job.load(weights)
    job.broadcast()

    node = await bus.drive(lambda: launch(bus, job, root=1))
    await ClockCycles(dut.clk, 1500)
    for beats in range(276, 0, -23):
        await peer.driver.send(peer.frame(bytes(16 * 23), ends_message=beats == 23))
        await ClockCycles(dut.clk, 10)
    await ClockCycles(dut.clk, 100)
    peer.limit = 2
    await ClockCycles(dut.clk, 200)
    assert not dut.irq.value
    peer.limit = None
    await bus.drive(lambda: node.finish(1000))
    await until(dut, lambda: peer.messages == [program.pack_weights(weights)], 1000)


@within(5000)
async def a_fast_peer_does_not_overwrite_the_inbox(dut):
    bus, peer = await begin(dut, with_peer=True)
    own, early = rng().integers(-(2**31), 2**31, (2, 3, 13))

    def beats(words):
        return np.append(words, [0] * 3).astype("<i4").tobytes()

    @resume
    async def idle(cycles):
        await ClockCycles(dut.clk, cycles)

    def connect():
        box = mailbox.Mailbox(bus, 0, 2)
        assert not box.channel_up
        box.connect()
        assert box.channel_up and bus.read(mailbox.LANDED_GPIO) == 0
        return box

    def work():
        for words, expected in zip(own, early, strict=True):
            box.post(words)
            idle(60)  # a slow reader, while the peer's next words are there
            assert (box.collect() == expected).all()

    box = await bus.drive(connect)
    for words in early:
        await peer.driver.send(peer.frame(beats(words)))
    await bus.drive(work)
    assert peer.messages == [beats(words) for words in own]


class Tampered(NodeJob):
    """A legal job, but for what `change` does to its commands and `extra` to its result's size."""

    def __init__(self, program, weights, change=bytes, extra=0):
        super().__init__(program)
        self.load(weights)
        self.store()
        self._change, self._extra = change, extra

    commands = property(lambda self: self._change(super().commands))
    result_bytes = property(lambda self: super().result_bytes + self._extra)


def inserted(at, **fields):
    beat = as_bytes([COMMAND.pack(**fields)])
    return lambda commands: commands[: 16 * at] + beat + commands[16 * at :]


@within(5000)
async def the_fields_of_other_commands_are_ignored(dut):
    bus, _ = await begin(dut)
    program = compiled((2, 3, 1))
    weights = cases.random_weights(rng(), program)
    of_a_step = COMMAND.pack(carry=1, keep=1, samples=3, multiplier=9, shift=1)

    def littered(commands):
        beats = as_beats(commands)
        for at in (0, 1, 2, -2, -1):  # the layers, the load, the store and the finish
            beats[at] |= of_a_step
        return as_bytes(beats)

    def work():
        node = Node(bus, timeout=TIMEOUT)
        node.prepare(Tampered(program, weights, littered))
        node.start()
        cases.assert_equal(node.finish(1000).weights[0], weights, "weights")

    await bus.drive(work)


@within(5000)
async def every_fault_gives_its_status_and_the_next_job_is_right(dut):
    bus, _ = await begin(dut)
    program = compiled((2, 3, 1))
    weights = cases.random_weights(rng(), program)
    illegal = [
        inserted(2, operation=0),
        inserted(2, operation=9),
        inserted(0, operation=Operation.STORE),
        inserted(1, operation=Operation.STEP, shift=1),
        inserted(2, operation=Operation.STEP, shift=0),
        inserted(2, operation=Operation.STEP, shift=47),
        inserted(0, operation=Operation.LAYER, inputs=1),
        inserted(0, operation=Operation.LAYER, outputs=1),
        inserted(0, operation=Operation.LAYER, inputs=1, outputs=1, index=1),
    ]

    def work():
        node = Node(bus, timeout=TIMEOUT)

        def fails(fault, before_start=lambda: None, after_start=lambda: None, **tampering):
            node.prepare(Tampered(program, weights, **tampering))
            before_start()
            node.start()
            after_start()
            bus.wait_for_interrupt(3 * TIMEOUT)
            assert not registers.STATUS.unpack(bus.read(BASE + registers.STATUS.address))["busy"]
            with pytest.raises(NodeError) as error:
                node.finish(1000)
            assert error.value.fault == fault
            bus.failing = range(0)
            node.place(has_right=0)
            node.prepare(Tampered(program, weights))
            node.start()
            cases.assert_equal(node.finish(1000).weights[0], weights, f"after {fault.name}")

        def spoil(register):
            address = bus.read(BASE + register.address)
            bus.failing = range(address + 32, address + 40)

        def truncated(commands):
            return commands[:-40]

        for change in illegal[: count(9, icarus=2)]:
            fails(Fault.BAD_PROGRAM, change=change)
        for extra in (16, -16):
            fails(Fault.BAD_PROGRAM, extra=extra)
        for register in (registers.PROGRAM_ADDRESS, registers.RESULT_ADDRESS):
            fails(Fault.BUS_ERROR, before_start=lambda register=register: spoil(register))
        fails(Fault.STALLED, change=truncated)
        fails(Fault.CANCELLED, change=truncated, after_start=node.cancel)
        node.place(has_right=1)
        fails(Fault.TIMEOUT, change=inserted(7, operation=Operation.BROADCAST))
        assert node.link(RIGHT) == {"lane_up": 0, "channel_up": 0, "connected": 0, "timeout": 1}

    await bus.drive(work)


@within(5000)
async def a_memory_that_never_answers_still_gives_an_interrupt(dut):
    bus, _ = await begin(dut)
    bus.models["m0_axi_ar"].r_channel.set_pause_generator(itertools.repeat(True))
    ring = await bus.drive(lambda: Ring([bus], compiled((2, 1)), TIMEOUT))
    with pytest.raises(NodeError, match="the memory stopped"):
        await bus.drive(lambda: ring.infer(np.zeros((1, 2), int)))


@within(5000)
async def registers_keep_their_values_and_gaps_in_the_map_give_decerr(dut):
    bus, _ = await begin(dut)
    master = bus.registers.master
    for address in (0, 0x8000_0200, 0x8001_0200, 0x8002_2000, 0x8003_0080, 0x8004_0000):
        assert (await master.read(address, 4)).resp.name == "DECERR"
        assert (await master.write(address, bytes(4))).resp.name == "DECERR"
    names = "RING TIMEOUT MAIL_WORDS PROGRAM_ADDRESS PROGRAM_BYTES RESULT_ADDRESS RESULT_BYTES"
    for register in (getattr(registers, name) for name in names.split()):
        address, mask = BASE + register.address, sum(f.mask for f in register.fields.values())
        assert await master.read_dword(address) == register.reset
        await master.write_dword(address, 0xFFFF_FFFF)
        await master.write(address + 1, b"\x5a")
        assert await master.read_dword(address) == 0xFFFF_5AFF & mask
    await master.write_dword(mailbox.CHANNEL_GPIO + 8, 1)  # an exchange that cannot end
    await master.write_dword(BASE + registers.RING.address, 0)
    assert await master.read_dword(BASE + registers.RING.address) != 0
    await master.write_dword(BASE + registers.CONTROL.address, registers.CONTROL.pack(cancel=1))
    assert await master.read_dword(mailbox.LANDED_GPIO) == mailbox.FAILED
    with pytest.raises(HardwareError, match="program is for"):
        other = ENGINE.compile((2, 1), ENGINE.configure(None, {"TILES": 2}))
        await bus.drive(lambda: Ring([bus], other))


def test_node(bench):
    bench("gg_mlp_soc", SMALL)


@pytest.mark.nightly
def test_node_as_a_netlist(bench):
    found = synthesize(cases.NODE)
    assert found.fits and found.meets_timing
    gates = gate_level(cases.NODE, compacted=True)  # which Icarus builds in seconds
    tests = "cross_the_line|fast_peer"
    bench(gates, tests=tests, settings=cases.CONFIG.values, simulator="icarus")
