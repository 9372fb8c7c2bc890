"""The firmware of each engine's bundle, compiled for the host, on the bundle's Verilog top.

Every access is a bus transaction, and all that it prints is read from the UART's pin.
"""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from goldgate import golden
from goldgate.engines import registry
from goldgate.engines.registers import array_registers, lstm_registers
from goldgate.golden.execute import carry_states
from goldgate.golden.graph import INT8, INT16, Carried, Format
from tb.array.cases import BUILDS
from tb.bench import SEED, count, rng
from tb.board import cases
from tb.board.processor import Processor, serve
from tb.board.rig import BoardSession
from tb.firmware.building import for_host
from tb.firmware.buses import Altered, Console, Watching
from tb.lstm.networks import Network as Recurrent
from tb.lstm.networks import random_network
from tb.networks import Network, random_codes
from tb.random_graphs import random_graph


def run(folder, session, bus=None):
    """Gives the program's status and the lines that it printed."""
    [(status, log)] = serve((for_host(folder), bus or Processor(session)))
    assert status >= 0 and not log, log
    return status, session.heard().decode().splitlines()


def run_quietly(bundle, folder, bus):
    """The same with a stand-in for the UART, for what is not about printing."""
    console = Console(bus if isinstance(bus, Processor) else Processor(bus))
    [(status, log)] = serve((for_host(cases.write(bundle, folder)), console))
    assert status >= 0 and not log, log
    return status, console.text.splitlines()


def scores_of(bundle, codes=None):
    """From the golden model, and not from the bundle's own answers."""
    graph = bundle.contents.graph
    tensor = bundle.results[0]
    scores = golden.run(graph, codes or bundle.contents.samples, [tensor])[tensor.name]
    return scores.reshape(len(scores), -1)


def with_program(bundle, program):
    deployment = bundle.engine.deploy(bundle.config, program, bundle.results, ())
    return replace(bundle, deployment=deployment)


def without_camera(program):
    """So that its firmware does not wait for a key."""
    config = replace(program.plan.config, values={**program.plan.config.values, "CAMERA": 0})
    return replace(program, plan=replace(program.plan, config=config))


def test_the_digit_reader_prints_the_class_of_samples_rom_and_camera(bundles, boards):
    (bundle, folder), board = bundles("stream"), boards("stream")
    pictures = rng().choice([0, 255], (2, *cases.PICTURE[:2]))
    frames = np.pad(pictures.repeat(2, 1).repeat(2, 2), ((0, 0), (1, 2), (2, 3)))
    status, lines = run(folder, board, Watching(board, frames))
    samples = scores_of(bundle).argmax(axis=1)
    seen = scores_of(bundle, [(pictures[..., None] - 128).astype(np.int8)]).argmax(axis=1)
    assert len({*samples, *seen}) > 1
    assert lines == [
        cases.NAME,
        *(f"sample: {read}" for read in samples),
        f"rom: {samples[1]}",
        "ok",
        *(f"camera: {read}" for read in seen),
    ]
    assert status == 0


def test_the_array_prints_the_class_of_each_sample(bundles, boards):
    bundle, folder = bundles("array")
    status, (name, *samples, verdict) = run(folder, boards("array"))
    assert (status, name, verdict) == (0, cases.NAME, "ok")
    assert [int(line.split()[1]) for line in samples] == scores_of(bundle).argmax(axis=1).tolist()


def test_the_forecaster_prints_each_forecast(bundles, boards):
    bundle, folder = bundles("lstm")
    status, (name, *forecasts, cycles, verdict) = run(folder, boards("lstm"))
    assert (status, name, verdict) == (0, cases.NAME, "ok")
    expected = scores_of(bundle)[:, 0] * bundle.contents.graph.outputs[0].tensor.scale
    assert [float(line.split()[1]) for line in forecasts] == pytest.approx(expected, rel=1e-6)
    assert 100 < int(cycles.split()[0]) < 2000


def test_the_forecaster_undoes_the_scale_of_each_channel(bundles, boards, tmp_path):
    plain = bundles("lstm")[0]
    graph, codes = plain.contents.graph, plain.contents.samples
    scaling = np.float32([100]), np.float32([0.25])
    output = replace(graph.outputs[0], dtype="float32", channel_scaling=scaling)
    bundle = cases.bundle_of("lstm", cases.LSTM, replace(graph, outputs=(output,)), codes)
    _, (_, *forecasts, _, _) = run_quietly(bundle, tmp_path / "bundle", boards("lstm"))
    expected = scores_of(plain)[:, 0] * output.tensor.scale / 0.25 + 100
    assert [float(line.split()[1]) for line in forecasts] == pytest.approx(expected, rel=1e-6)


def test_random_graphs_on_the_array(boards, tmp_path):
    for seed in range(100 * SEED, 100 * SEED + count(2, icarus=1)):
        graph = random_graph(seed, INT8, steps=1 + seed % 4)
        bundle = cases.bundle_of("array", BUILDS["4x4"], graph, random_codes(graph, 2))
        assert run_quietly(bundle, tmp_path, boards("array"))[0] == 0, seed


def test_the_array_keeps_a_streams_state_between_calls(boards, tmp_path):
    net = Network(SEED)
    state, frame = net.input((1, 1, 5)), net.input((1, 1, 5))
    after = net.add(net.conv(state, 5, 1), frame)
    graph = replace(net.graph(net.dense(after, 3)), states=(Carried(state, after),))
    codes = carry_states(graph, random_codes(graph, 4)[1:])
    bundle = cases.bundle_of("array", BUILDS["4x4"], graph, codes)
    assert run_quietly(bundle, tmp_path, boards("array"))[0] == 0


def test_random_networks_on_the_lstm(boards, tmp_path):
    """The first has passes in both directions, given cells and final cells."""
    net = Recurrent(SEED)
    x = net.lstm(net.lstm(net.input(3, 2), 3, (False, True), "input"), 2, initial="constant")
    networks = [(net, net.graph(x, net.cells(x)))]
    networks += [random_network([SEED, seed]) for seed in range(count(1, icarus=0, nightly=20))]
    for net, graph in networks:
        bundle = cases.bundle_of("lstm", cases.LSTM, graph, net.samples(3))
        assert run_quietly(bundle, tmp_path, boards("lstm"))[0] == 0


@pytest.mark.parametrize(
    ("engine", "format"),
    [("stream", Format(32, 8)), pytest.param("array", INT16, marks=pytest.mark.nightly)],
)
def test_wide_codes_in_several_lanes(tmp_path, engine, format):
    net = Network(SEED, format)
    graph = net.graph(net.conv(net.input((2, 3, 3)), 3, kernel=1))
    options = {"INPUT_RANGE": "-4:4"} if engine == "stream" else BUILDS["4x4"].values
    config = registry.hardware(engine).configure(None, options, format)
    bundle = cases.bundle_of(engine, config, graph, random_codes(graph, 2))
    with BoardSession(bundle.design, simulator="icarus") as board:
        assert run_quietly(bundle, tmp_path, board)[1][-1] == "ok"


def test_the_reader_takes_new_weights_for_built_hardware(bundles, boards, tmp_path):
    first, folder = bundles("stream")
    other, board = cases.stream(2, BUILT=str(folder)), boards("stream")
    assert other.program.checksum != first.program.checksum
    other = with_program(other, without_camera(other.program))
    for bundle in (other, with_program(first, without_camera(first.program))):
        status, lines = run_quietly(bundle, tmp_path, board)
        assert (status, lines[-2]) == (0, f"rom: {scores_of(bundle)[1].argmax()}")


def test_a_wrong_answer_is_named(bundles, boards, tmp_path):
    bundle = bundles("array")[0]
    name = bundle.results[1].name
    answers = {**bundle.contents.answers, name: bundle.contents.answers[name].copy()}
    right = answers[name][2].ravel()[3]
    answers[name][2].ravel()[3] ^= 1
    wrong = replace(bundle, contents=replace(bundle.contents, answers=answers))
    status, lines = run_quietly(wrong, tmp_path, boards("array"))
    assert lines[-2] == f"sample 2, {name[:-1]}?[3]: expected {right ^ 1}, got {right}"
    assert status != 0 and "differ from the known answers" in lines[-1]


def test_the_array_prints_all_of_its_cycle_counter(bundles, boards):
    console = Console(Altered(boards("array"), array_registers.CYCLES_HIGH, 0xFEDC))
    assert serve((for_host(bundles("array")[1]), console))[0][0] == 0
    high, low = divmod(int(console.text.splitlines()[1].split()[-2]), 2**32)
    assert high == 0xFEDC and 0 < low < 100_000


def test_other_hardware_and_faults_are_reported(bundles, boards, tmp_path):
    programs = {name: for_host(bundles(name)[1]) for name in cases.CASES}
    status, flags = lstm_registers.STATUS, lstm_registers.STATUS.pack
    trials = [
        ("array", lambda: Processor(boards("lstm")), "another engine"),
        ("lstm", lambda: Processor(boards("array")), "another engine"),
        ("stream", lambda: Processor(boards("array")), "other parameters"),
        ("array", lambda: Altered(boards("array"), lstm_registers.GEOMETRY, 12), "other param"),
        ("lstm", lambda: Altered(boards("lstm"), lstm_registers.GEOMETRY, 2), "other parameters"),
        ("lstm", lambda: Altered(boards("lstm"), status, flags(bus_error=1)), "a fault"),
        ("lstm", lambda: Altered(boards("lstm"), status, flags(busy=1)), "did not finish"),
    ]
    for engine, bus, cause in trials:
        console = Console(bus())
        [(code, _)] = serve((programs[engine], console))
        assert code > 0 and cause in console.text.splitlines()[-1], (engine, console.text)


def test_an_illegal_instruction_is_a_fault(bundles, boards, tmp_path):
    bundle = bundles("array")[0]
    program = replace(bundle.program, code=b"\xff" * len(bundle.program.code))
    status, lines = run_quietly(with_program(bundle, program), tmp_path, boards("array"))
    assert status > 0 and "reported a fault" in lines[-1]


def test_firmware_that_does_not_take_its_results_back_fails(bundles, boards, tmp_path):
    folder = shutil.copytree(bundles("lstm")[1], tmp_path / "copy")
    driver = folder / "firmware/drivers/model.c"
    driver.write_text(driver.read_text().replace("  memory_take(", "  if (0) memory_take("))
    console = Console(Processor(boards("lstm")))
    assert serve((for_host(folder), console))[0][0] > 0 and "known answers" in console.text
