"""Training on the processors, through the mailboxes of a simulated ring, against the fabric."""

import numpy as np
import pytest

from goldgate.bundle.training import write_training
from goldgate.engines.mlp import mailbox
from goldgate.engines.mlp.driver import Ring
from goldgate.engines.mlp.engine import ENGINE
from goldgate.engines.mlp.node import Node, NodeError
from goldgate.engines.mlp.program import flatten
from goldgate.errors import InputError
from goldgate.golden import mlp
from goldgate.sim.ring import RingSession
from tb.bench import SEED, SIM, count, rng
from tb.board.processor import serve
from tb.firmware.building import for_host
from tb.firmware.buses import Alone, Console
from tb.mlp import cases


def train(folder, buses, weights, batches, functions=mlp.TANH_AND_SIGMOID):
    """Gives the weights that each board printed."""
    write_training(folder, weights, batches, len(buses), functions)
    consoles = [Console(bus) for bus in buses]
    programs = [for_host(folder, f"board{rank}", f"-DRANK={rank}") for rank in range(len(buses))]
    assert serve(*zip(programs, consoles, strict=True)) == [(0, "")] * len(buses)
    assert all(console.text.endswith("ok\r\n") for console in consoles)
    rows = [console.text.splitlines()[:-1] for console in consoles]
    return [[int(word) for row in own for word in row.split()[1:]] for own in rows]


@pytest.mark.parametrize(
    ("boards", "sizes", "steps"),
    [
        (2, (2, 3, 1), count(12, icarus=2)),
        pytest.param(3, (5, 4, 3, 2), count(1), marks=pytest.mark.nightly),
        pytest.param(2, (32, 30, 3), 1, marks=pytest.mark.nightly),
    ],
    ids=["xor", "three_boards", "several_mails"],
)
def test_the_mailbox_gives_the_weights_of_the_fabric(tmp_path, boards, sizes, steps):
    program, generator = ENGINE.compile(sizes, cases.CONFIG), rng()
    weights = cases.random_weights(generator, program)
    batches = [cases.random_batch(generator, program, 7) for _ in range(steps)]
    if sizes == (2, 3, 1):
        batches = [cases.batch_of(cases.XOR_INPUTS, cases.XOR_TARGETS, 4.0)] * steps
    assert (len(flatten(weights)) > mailbox.WORDS) == (sizes[0] == 32)
    with RingSession(cases.NODE, boards, SIM, ppm=200, seed=SEED) as session:
        printed = train(tmp_path, session.buses, weights, batches)
        trained = Ring(session.buses, program).train(batches, weights=weights)
    in_fabric = flatten(cases.assert_trained(trained, weights, batches))
    assert printed == [in_fabric.tolist()] * boards
    assert (in_fabric != flatten(weights)).mean() > 0.9


@pytest.mark.nightly
def test_a_peer_that_never_starts_is_reported(tmp_path):
    weights = cases.random_weights(rng(), ENGINE.compile((2, 3, 1), cases.CONFIG))
    write_training(tmp_path, weights, [cases.batch_of(cases.XOR_INPUTS, cases.XOR_TARGETS, 4)], 2)
    with RingSession(cases.NODE, 2, SIM, seed=SEED) as session:
        console = Console(session.buses[0])
        [(status, _)] = serve((for_host(tmp_path, "host", "-DPEER_CYCLES=1500"), console))
        with pytest.raises(NodeError, match="sent nothing"):
            Node(session.buses[0]).check()
    assert status > 0 and "a peer is missing" in console.text


@pytest.mark.parametrize(("scale", "rate"), [(0.5, 0.001), (16, mlp.HIGHEST_RATE)])
@pytest.mark.parametrize("head", mlp.Head)
def test_the_arithmetic_is_golden_up_to_saturation(tmp_path, scale, rate, head):
    functions = mlp.Functions(relu=head >= mlp.Head.SOFTMAX, head=head)
    program, generator = ENGINE.compile((9, 12, 7, 3), cases.CONFIG, functions), rng()
    weights = cases.random_weights(generator, program, scale)
    weights[0] //= int(max(scale, 1)) ** 2
    batches = [cases.random_batch(generator, program, n, rate, 4, 0.9) for n in (1, 300, 17) * 5]
    expected = cases.golden_steps(weights, batches, program)[-1].weights
    assert train(tmp_path, [Alone()], weights, batches, functions) == [flatten(expected).tolist()]


def test_data_that_the_firmware_cannot_hold_is_refused(tmp_path):
    weights = [np.zeros((3, 3), int), np.zeros((1, 4), int)]
    xor = cases.batch_of(cases.XOR_INPUTS, cases.XOR_TARGETS, 4.0)
    for arguments, cause in [
        ((weights, [xor], 9), "1 to 8 boards"),
        ((weights[::-1], [xor], 2), "a column for each unit"),
        ((weights, [], 2), "give batches"),
        ((weights[:1], [xor], 2), "2 inputs and 3 targets"),
        ((weights, [cases.batch_of(4 * xor.inputs, xor.targets, 4.0)], 2), "no q2.13"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_training(tmp_path, *arguments)
