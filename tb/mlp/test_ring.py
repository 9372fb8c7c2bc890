"""Whole boards in a ring, driven as `goldgate train` drives them."""

from contextlib import ExitStack
from itertools import cycle, islice

import numpy as np
import pytest

from goldgate.engines.bus import HardwareError
from goldgate.engines.mlp import mailbox
from goldgate.engines.mlp.driver import Ring
from goldgate.engines.mlp.engine import ENGINE
from goldgate.engines.mlp.node import BASE, NodeError
from goldgate.engines.mlp.processor import Processors
from goldgate.engines.mlp.program import flatten
from goldgate.engines.registers.mlp_registers import STATUS, Fault
from goldgate.golden import mlp
from goldgate.sim.ring import RingSession
from tb.bench import SEED, SIM, count, rng
from tb.mlp import cases
from tb.mlp.cases import CONFIG, LONG_ON_ICARUS, XOR_INPUTS, XOR_TARGETS

XOR = ENGINE.compile((2, 3, 1), CONFIG)
SOFTMAX = mlp.Functions(relu=True, head=mlp.Head.SOFTMAX)
DIGITS = ENGINE.compile((64, 32, 10), CONFIG, SOFTMAX)
SMALL = ENGINE.compile((20, 12, 5), CONFIG, SOFTMAX)
MOST_CYCLES = {1: 13_500, 2: 6_800, 3: 4_600, 4: 3_500, 8: 2_300}
LEAST_SPEED_UP = {2: 1.98, 3: 2.91, 4: 3.85, 8: 5.85}
MANY = [pytest.param(boards, marks=pytest.mark.nightly) for boards in (4, 8)]


@pytest.fixture(scope="module")
def sessions():
    """Gives a freshly reset ring of so many boards, whose word clocks drift apart."""
    with ExitStack() as stack:
        started = {}

        def session(boards):
            if boards not in started:
                ring = RingSession(cases.NODE, boards, SIM, ppm=200, seed=SEED)
                started[boards] = stack.enter_context(ring)
            started[boards].set_faults()
            started[boards].hold_in_reset([])
            started[boards].reset()
            return started[boards]

        yield session


def xor_weights():
    return cases.random_weights(np.random.default_rng(0), XOR)


def is_busy(bus):
    return STATUS.unpack(bus.read(BASE + STATUS.address))["busy"]


def reset(session, boards, cycles=2):
    session.hold_in_reset(boards)
    session.idle(cycles)
    session.hold_in_reset([])


def connected(session, **options):
    """Each board's mailbox."""
    boards = len(session.buses)
    boxes = [mailbox.Mailbox(bus, at, boards, **options) for at, bus in enumerate(session.buses)]
    for box in boxes:
        box.connect()
    return boxes


def has_learnt_xor(weights):
    return (np.abs(mlp.forward(weights, XOR_INPUTS)[-1] - XOR_TARGETS) < mlp.ONE / 5).all()


@pytest.mark.parametrize("path", ["fabric", "mailbox"])
@pytest.mark.parametrize("gently", [False, True], ids=["learning", "at_rate_0.001"])
def test_xor_on_two_boards_is_exact_after_every_step(sessions, path, gently):
    buses, weights = sessions(2).buses, xor_weights()
    if gently:
        pairs = [slice(0, 2), slice(2, 4)] * count(4, icarus=1)
        batches = [cases.batch_of(XOR_INPUTS[own], XOR_TARGETS[own], 0.001) for own in pairs]
    else:
        batches = [cases.batch_of(XOR_INPUTS, XOR_TARGETS, 4.0)] * count(80, icarus=3, nightly=200)
    steps = cases.golden_steps(weights, batches)
    if path == "fabric":
        cases.train_and_check(Ring(buses, XOR), weights, batches)
    else:
        processors = Processors(buses, XOR, weights)
        for batch, step in zip(batches, steps, strict=True):
            processors.step(batch.inputs, batch.targets, mlp.Rate(batch.multiplier, batch.shift))
            for found in processors.weights:
                cases.assert_equal(found, step.weights, "mailbox")
    assert (flatten(steps[0].weights) != flatten(weights)).all()
    assert gently or SIM == "icarus" or has_learnt_xor(steps[-1].weights)


def test_processors_can_average_q13_parameters(sessions):
    weights = xor_weights()
    processors = Processors(sessions(2).buses, XOR, weights)
    processors.step_and_average(XOR_INPUTS, XOR_TARGETS, 4.0)
    together = mlp.step(weights, XOR_INPUTS, XOR_TARGETS, mlp.Rate.of(4.0, 4)).weights
    first, second = map(flatten, processors.weights)
    assert (first == second).all() and np.abs(first - flatten(together)).max() <= 2**10 + 1


@pytest.mark.parametrize("boards", [2, 3][: count(2, icarus=1)])
def test_the_mailboxes_gather_in_chunks(sessions, boards):
    boxes = [mailbox.Mailbox(bus, at, boards) for at, bus in enumerate(sessions(boards).buses)]
    size = mailbox.WORDS + 6 if (boards, SIM) == (2, "verilator") else 5
    words = rng().integers(-(2**31), 2**31, (boards, size))
    for board, rows in enumerate(mailbox.gather(boxes, list(words))):
        assert (rows == words[(board - np.arange(boards)) % boards]).all()


@pytest.mark.parametrize(
    ("lengths", "fault"), [((5, 0), Fault.TIMEOUT), ((4, 5), Fault.MISMATCH)], ids=str
)
def test_a_failed_mail_says_why_and_the_next_is_right(sessions, lengths, fault):
    boxes = connected(sessions(2), timeout=700)
    for box, length in zip(boxes, lengths, strict=True):
        if length:
            box.post(np.arange(length))
    with pytest.raises(NodeError) as error:
        boxes[0].collect()
    assert error.value.fault == fault
    for box in boxes:
        box.connect()
    assert mailbox.gather(boxes, [np.array([7]), np.array([8])])[1].tolist() == [[8], [7]]


@LONG_ON_ICARUS
@pytest.mark.parametrize("boards", [2, 3, *MANY])
def test_a_step_of_256_digits_meets_its_cycle_count(sessions, boards):
    generator, buses, cycles = rng(), sessions(boards).buses, []
    weights = cases.random_weights(generator, DIGITS, 0.2)
    batches = [cases.random_batch(generator, DIGITS, 256, 0.1, momentum=0.9) for _ in range(2)]
    for used in (buses[:1], buses):
        ring = Ring(used, DIGITS)
        ring.load(weights)
        trained = ring.train(batches)
        cases.assert_trained(trained, weights, batches, DIGITS)
        cycles.append(trained.timings[:, 1].sum(axis=1).max())
        assert cycles[-1] <= MOST_CYCLES[len(used)]
    assert cycles[0] / cycles[1] >= LEAST_SPEED_UP[boards]


@LONG_ON_ICARUS
@pytest.mark.parametrize("boards", [3, *MANY])
def test_batches_that_do_not_divide_give_the_weights_of_one_board(sessions, boards):
    generator = rng()
    batches = [cases.random_batch(generator, SMALL, samples) for samples in (1, 2, 10, 11)]
    ring = Ring(sessions(boards).buses, SMALL)
    cases.train_and_check(ring, cases.random_weights(generator, SMALL), batches)


def test_random_networks_are_exact(sessions):
    generator, buses = rng(), sessions(2).buses
    for functions in islice(cycle(cases.EVERY_FUNCTION[::-1]), count(32, icarus=3)):
        sizes = generator.choice([1, 3, 4, 5, 7, 8, 9, 16, 21], generator.integers(2, 6))
        program = ENGINE.compile(sizes.tolist(), CONFIG, functions)
        weight_scale, input_scale = generator.choice([0.5, 3, 16]), generator.choice([1, 4])
        rates, momenta = 10 ** generator.uniform(-6, 2, 2), generator.random(2) * 0.999
        batches = []
        for rate, momentum in zip(rates, momenta, strict=True):
            size = generator.integers(1, 12)
            batches.append(
                cases.random_batch(generator, program, size, rate, input_scale, momentum)
            )
        weights = cases.random_weights(generator, program, weight_scale)
        cases.train_and_check(Ring(buses, program), weights, batches)


def test_loaded_velocities_go_on_as_if_training_had_never_stopped(sessions):
    generator, ring = rng(), Ring(sessions(2).buses, SMALL)
    weights = cases.random_weights(generator, SMALL)
    batches = [cases.random_batch(generator, SMALL, 3, 0.1, momentum=0.9) for _ in range(2)]
    first, second = cases.golden_steps(weights, batches, SMALL)
    trained = ring.train(batches[1:], weights=first.weights, velocities=first.velocities)
    for [found] in trained.weights:
        cases.assert_equal(found, second.weights, "weights")


@LONG_ON_ICARUS
def test_the_widest_softmax_is_exact(sessions):
    program, generator = ENGINE.compile((3, mlp.SOFTMAX_OUTPUTS), CONFIG, SOFTMAX), rng()
    weights = cases.random_weights(generator, program, 0.1)
    batches = [cases.random_batch(generator, program, 33)]
    cases.train_and_check(Ring(sessions(2).buses, program), weights, batches)


@LONG_ON_ICARUS
def test_every_narrowing_saturates(sessions):
    """The largest batch, inputs and deltas, so that the sums reach the end of their 32 bits."""
    program = ENGINE.compile((2, 2, 16), CONFIG)
    weights = [np.zeros(shape, np.int64) for shape in program.shapes]
    weights[1][:, :2] = mlp.WEIGHT.lowest, mlp.WEIGHT.highest
    inputs = np.tile([mlp.ACTIVATION.lowest, mlp.ACTIVATION.highest], (mlp.LARGEST_BATCH, 1))
    targets = np.zeros((mlp.LARGEST_BATCH, 16), np.int64)
    assert np.abs(mlp.gradients(weights, inputs, targets)[0][0]).max() == 2**31 - 2**20
    batches = [cases.batch_of(inputs, targets, mlp.HIGHEST_RATE)] * 2
    first = cases.golden_steps(weights, batches)[0].weights[0]
    assert (first.min(), first.max()) == (mlp.WEIGHT.lowest, mlp.WEIGHT.highest)
    cases.train_and_check(Ring(sessions(2).buses, program), weights, batches)


class Training:
    """A few steps that are under way while the test does harm."""

    def __init__(self, buses, timeout=100_000):
        generator = rng()
        self.weights = cases.random_weights(generator, SMALL)
        self.batches = [
            cases.random_batch(generator, SMALL, 5, 0.1, momentum=0.9)
            for _ in range(count(12, icarus=3))
        ]
        self.ring = Ring(buses, SMALL, timeout)
        self.start()

    def start(self):
        self.ring.start(self.batches, weights=self.weights)

    def check(self):
        cases.assert_trained(self.ring.finish(), self.weights, self.batches, SMALL)
        return sum(node.counters()["retransmits"] for node in self.ring.nodes)


@LONG_ON_ICARUS
@pytest.mark.parametrize(
    ("harm", "cycles"),
    [({"error_rate": 1e-4}, None), ({"noise": 1}, 640), ({"slip": 1}, None), ({"pulled": 2}, 1500)],
    ids=["errors", "burst", "slip", "pull"],
)
def test_faults_on_the_line_leave_the_weights_unchanged(sessions, harm, cycles):
    session = sessions(3)
    training = Training(session.buses)
    session.idle(600)
    session.set_faults(**harm)
    if cycles:
        session.idle(cycles)
        session.set_faults()
    assert training.check() > 0


@LONG_ON_ICARUS
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)][: count(3, icarus=1)], ids=str)
def test_boards_leave_reset_in_any_order(sessions, order):
    session = sessions(3)
    for released in range(4):
        session.hold_in_reset(order[released:])
        session.idle(400)
    Training(session.buses).check()


@LONG_ON_ICARUS
def test_a_dead_cable_times_out_and_the_ring_then_runs_without_it(sessions):
    session = sessions(3)
    training = Training(session.buses, timeout=1000)
    session.set_faults(pulled=1)
    with pytest.raises(NodeError, match="a peer sent nothing"):
        training.check()
    with pytest.raises(HardwareError, match="board 0 has no peer on its right cable"):
        training.ring.load(training.weights)
    Training([*session.buses[1:], session.buses[0]]).check()


@LONG_ON_ICARUS
def test_the_reset_of_one_board_fails_the_step_on_all_and_the_next_run_is_right(sessions):
    session = sessions(3)
    training = Training(session.buses)
    reset(session, [2], cycles=5)
    for node in training.ring.nodes[:2]:
        with pytest.raises(NodeError, match="a peer was reset"):
            node.finish(0)
    Training(session.buses).check()


@pytest.mark.parametrize("boards", [[0], [1], [0, 1]][: count(3, icarus=1)], ids=str)
def test_a_reset_in_the_middle_of_a_job_is_followed_by_a_right_run(sessions, boards):
    """From the first read of the program to the last steps. The same driver goes on."""
    session = sessions(2)
    training = Training(session.buses)
    latest = count(1500, icarus=400, nightly=1500)
    for cycles in np.geomspace(10, latest, count(6, icarus=1)) + rng().integers(30):
        session.idle(int(cycles))
        assert all(is_busy(bus) for bus in session.buses)
        reset(session, boards)
        training.start()
        training.check()
        training.start()


@pytest.mark.parametrize("boards", [[0], [0, 1]][: count(2, icarus=1)], ids=str)
def test_a_reset_in_the_middle_of_a_mail_is_followed_by_a_right_one(sessions, boards):
    session, generator = sessions(2), rng()

    boxes = connected(session)
    for box in reversed(boxes):  # so that the second board has only a part of the first's words
        box.post(generator.integers(-99, 99, 60))
    assert all(is_busy(bus) for bus in session.buses)
    reset(session, boards)
    assert not any(is_busy(session.buses[board]) for board in boards)
    if 1 not in boards:
        with pytest.raises(NodeError, match="a peer was reset"):
            boxes[1].collect()
    words = generator.integers(-(2**31), 2**31, (2, 9))
    assert (mailbox.gather(connected(session), list(words))[0] == words).all()


@LONG_ON_ICARUS
def test_a_new_driver_ends_the_job_that_an_interrupted_one_left(sessions):
    buses = sessions(2).buses
    Training(buses)
    batch = cases.batch_of(XOR_INPUTS, XOR_TARGETS, 4.0)
    cases.train_and_check(Ring(buses, XOR), xor_weights(), [batch])


@LONG_ON_ICARUS
def test_boards_with_different_networks_report_it(sessions):
    buses = sessions(2).buses
    ring = Ring(buses, XOR)
    jobs = [ring._jobs()[0], Ring(buses, SMALL)._jobs()[1]]
    for job, program in zip(jobs, (XOR, SMALL), strict=True):
        job.load(cases.random_weights(rng(), program))
        job.broadcast()
    with pytest.raises(NodeError, match="another length"):
        ring._run(jobs)
