"""The trainer alone: its exact result beats, and what it tells the supervisor about its waits."""

from collections import deque

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles

from goldgate.engines.mlp.engine import ENGINE
from goldgate.engines.mlp.program import PHASES, NodeJob
from goldgate.golden import mlp
from goldgate.verify import HandshakeMonitor, send, until
from tb.bench import count, rng
from tb.mlp import cases
from tb.mlp.beats import as_beats, as_bytes
from tb.ports import begin, bounded_test, cut_short, drive

SIZES = {"TILES": 16, "ACTIVATIONS": 256, "DELTAS": 128}
SETTLED = 150  # cycles after which all that can be done without a neighbour has been done
LONGEST_PAUSE = 30  # of `active`, while the trainer waits for nothing
# For one job: a step's cycles in each phase, then all of the job's, and those with `active`.
CYCLES = [
    (mlp.TANH_AND_SIGMOID, [123, 65, 157, 1, 713, 463]),
    (mlp.Functions(relu=True, head=mlp.Head.SOFTMAX), [147, 65, 157, 1, 759, 466]),
]


class Surroundings:
    """A ring of one board, which returns each beat unless `holds_sums`, and the results' sink."""

    def __init__(self, dut, sizes, functions=mlp.TANH_AND_SIGMOID):
        self.dut, self.holds_sums, self.exchanged = dut, False, []
        self.program = ENGINE.compile(sizes, ENGINE.configure(None, SIZES), functions)
        self.weights = cases.random_weights(rng(), self.program)
        self.job = NodeJob(self.program)
        self.job.load(self.weights)
        self.idle_cycles = self.longest_pause = self.active_cycles = 0

    async def start(self):
        dut = self.dut
        await begin(dut, s_axis_tvalid=0, m_axis_tready=1, own_ready=1, sum_valid=0, sum_data=0)
        self.results = HandshakeMonitor(dut, "m_axis_t", ("data", "last"))
        cocotb.start_soon(self._return_sums())

    async def _return_sums(self):
        dut, sums, took_a_beat = self.dut, deque(), False
        while True:
            await dut.clk.rising_edge
            assert dut.active.value or not took_a_beat
            took_a_beat = dut.s_axis_tvalid.value and dut.s_axis_tready.value
            self.idle_cycles = 0 if dut.active.value else self.idle_cycles + 1
            self.active_cycles += int(dut.active.value)
            self.longest_pause = max(self.longest_pause, self.idle_cycles)
            if dut.own_valid.value:
                sums.append(int(dut.own_data.value))
                self.exchanged.append(int(dut.broadcast.value))
            if dut.sum_valid.value and dut.sum_ready.value:
                sums.popleft()
            if dut.rst.value:
                sums.clear()
            drive(
                dut, sum_valid=bool(sums) and not self.holds_sums, sum_data=sums[0] if sums else 0
            )

    @property
    def beats(self):
        return as_beats(self.job.commands)

    async def finish(self):
        transfers = self.results.transfers
        await until(self.dut, lambda: transfers and transfers[-1][1], 3000)
        data = as_bytes(beat for beat, _ in transfers)
        assert len(data) == self.job.result_bytes
        return data

    async def assert_waits(self, for_other_boards):
        await ClockCycles(self.dut.clk, SETTLED)
        assert (self.dut.active.value, self.dut.exchanging.value) == (0, for_other_boards)


@bounded_test
@cocotb.parametrize(outputs=[3, 8, 9, 16, 21])
async def pads_outputs_with_zeros_and_loses_none_under_backpressure(dut, outputs):
    functions = mlp.Functions(head=mlp.Head.SOFTMAX if outputs % 2 else mlp.Head.SIGMOID)
    board, vectors = Surroundings(dut, (2, outputs), functions), -(-outputs // 8)
    samples = 540 // vectors if outputs == 21 else 40  # which overfills the queue of results
    inputs = cases.random_batch(rng(), board.program, samples).inputs
    board.job.infer(inputs)
    await board.start()
    dut.m_axis_tready.value = 0
    sending = cocotb.start_soon(send(dut, "s_axis_t", board.beats, share=0))
    await ClockCycles(dut.clk, 2 * samples * vectors)
    await board.assert_waits(for_other_boards=False)
    dut.m_axis_tready.value = 1
    await sending
    padded = np.pad(mlp.forward(board.weights, inputs, functions)[-1], ((0, 0), (0, -outputs % 8)))
    in_turn = padded.reshape(-1, 2, vectors, 8).transpose(0, 2, 1, 3)
    assert await board.finish() == in_turn.astype("<i2").tobytes() + bytes(16)
    assert not board.exchanged


@bounded_test
async def waits_for_other_boards_only_in_an_exchange(dut):
    board = Surroundings(dut, (9, 3, 2))
    batch = cases.random_batch(rng(), board.program, 3)
    board.job.broadcast()
    broadcast = len(board.beats) - 1
    board.job.step(batch.inputs, batch.targets, batch.multiplier, batch.shift)
    step = len(board.beats) - 1
    board.job.store()
    await board.start()

    sent = 0
    for end, exchanges in [(5, False), (broadcast, True), (step - 2, False), (step, True)]:
        board.holds_sums = True
        await send(dut, "s_axis_t", board.beats[sent:end])
        await board.assert_waits(for_other_boards=exchanges)
        assert dut.sum_ready.value == exchanges or end == step - 2
        board.holds_sums, sent = False, end
        await board.assert_waits(for_other_boards=False)
    dut.m_axis_tready.value = 0
    await send(dut, "s_axis_t", board.beats[sent:-1])
    await board.assert_waits(for_other_boards=False)
    dut.m_axis_tready.value = 1
    await send(dut, "s_axis_t", board.beats[-1:])

    results, beats = board.job.results(await board.finish()), len(board.program.order) // 4
    [expected] = cases.golden_steps(board.weights, [batch])
    cases.assert_equal(results.weights[0], expected.weights, "weights")
    assert board.exchanged == [1] * beats + [0] * beats
    waited = dict(zip(PHASES, results.timings[0], strict=True))["all_reduce"]
    assert beats < waited < SETTLED - beats // 2


@bounded_test
@cocotb.parametrize(functions=cases.EVERY_FUNCTION)
async def trains_with_every_function_and_momentum(dut, functions):
    board, generator = Surroundings(dut, (5, 9, 10), functions), rng()
    batches = [cases.random_batch(generator, board.program, n, 0.5, 4, 0.9) for n in (5, 2)]
    for batch in batches:
        board.job.step(batch.inputs, batch.targets, batch.multiplier, batch.shift, batch.momentum)
    board.job.store()
    board.job.store(velocities=True)
    await board.start()
    await send(dut, "s_axis_t", board.beats)
    results = board.job.results(await board.finish())
    steps = cases.golden_steps(board.weights, batches, board.program)
    cases.assert_equal(results.outputs, [step.outputs for step in steps], "outputs")
    cases.assert_equal(results.weights[0], steps[-1].weights, "weights")
    cases.assert_equal(results.velocities, steps[-1].velocities, "velocities")


@bounded_test
async def is_active_all_through_a_job_that_waits_for_nothing(dut):
    board = Surroundings(dut, (24, 16, 8))
    batch = cases.random_batch(rng(), board.program, board.program.samples + 1)  # in two parts
    board.job.step(batch.inputs, batch.targets, batch.multiplier, batch.shift)
    board.job.store()
    await board.start()
    await send(dut, "s_axis_t", board.beats, share=0)
    await board.finish()
    assert board.longest_pause < LONGEST_PAUSE


@bounded_test
@cocotb.parametrize(case=range(len(CYCLES)))
async def takes_its_usual_cycles(dut, case):
    """A needless wait gives right results, so only a count shows it."""
    functions, expected = CYCLES[case]
    board = Surroundings(dut, (9, 17, 3, 10), functions)
    batch = cases.random_batch(rng(), board.program, 7)
    board.job.step(batch.inputs, batch.targets, batch.multiplier, batch.shift)
    board.job.infer(batch.inputs[:2])
    board.job.broadcast()
    board.job.store()
    await board.start()
    await send(dut, "s_axis_t", board.beats, share=0)
    results = board.job.results(await board.finish())
    counts = [*results.timings[0].tolist(), board.results.cycles[-1], board.active_cycles]
    assert counts == expected, f"the counts are now {counts}"


@bounded_test
async def one_cycle_of_reset_ends_a_job_at_any_point(dut):
    board = Surroundings(dut, (2, 3, 2))
    batch = cases.random_batch(rng(), board.program, 2)
    board.job.step(batch.inputs, batch.targets, batch.multiplier, batch.shift)
    await board.start()
    for cycles in range(1, count(100, icarus=20, nightly=100)):
        work = send(dut, "s_axis_t", board.beats, share=0)
        quiet = "m_axis_tvalid own_valid sum_ready illegal"
        await cut_short(dut, work, cycles, {"s_axis_tvalid": 0}, quiet, 16)
        assert not (dut.active.value or dut.exchanging.value)
    board.results.transfers.clear()
    await send(dut, "s_axis_t", board.beats)
    results = board.job.results(await board.finish())
    [expected] = cases.golden_steps(board.weights, [batch])
    cases.assert_equal(results.outputs, [expected.outputs], "outputs")


def test_trainer(bench):
    bench("gg_mlp_trainer", SIZES)
