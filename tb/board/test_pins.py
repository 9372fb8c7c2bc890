"""Models run through the pins of each board's top, by the real `--port` code on a terminal."""

import random
from dataclasses import replace

import numpy as np
import onnx
import pytest

import goldgate
from goldgate import cli
from goldgate.board import link
from goldgate.board.link import LinkLostError, PortError
from goldgate.board.serial_bus import SerialBus
from goldgate.engines import registry
from goldgate.engines.bus import HardwareError
from goldgate.engines.registers import array_registers
from goldgate.targets.boards import COLORLIGHT_I9, ULX3S_85F
from tb.array.cases import CRAMPED
from tb.bench import SEED
from tb.board import cases
from tb.board.simulated_board import SimulatedBoard
from tb.networks import Network, random_codes

FAST_I9 = replace(COLORLIGHT_I9, baud_rate=3_000_000)  # its own rate takes 26 times the cycles
SMALL_ARRAY = CRAMPED | {"ROWS": 4, "COLS": 4}


def array_bundle(seed=1, board=ULX3S_85F, **parameters):
    """Its output is 5 bytes, so the array writes part of an SDRAM word."""
    net = Network(seed)
    graph = net.graph(net.dense(net.conv(net.input((3, 3, 2)), 2 + seed, kernel=2, relu=True), 5))
    config = registry.hardware("array").configure(None, SMALL_ARRAY | parameters, platform=board)
    return cases.bundle_of("array", config, graph, random_codes(graph, 2, seed), "tiny")


def stream_bundle(board=ULX3S_85F):
    net = Network(1)
    x = net.conv(net.input((4, 4, 1), zero_point=-128), 2, kernel=2, relu=True)
    graph = net.graph(net.dense(x, 3))
    config = registry.hardware("stream").configure(None, {"DSP": 12}, platform=board)
    return cases.bundle_of("stream", config, graph, random_codes(graph, 2, 1), "tiny")


def assert_runs(bundle, board, folder, samples=2):
    inputs, expected = cases.random_samples(bundle.contents.graph, samples)
    result = goldgate.run(cases.write(bundle, folder), inputs[0], port=board.port)
    assert result.bit_exact, result.report
    assert np.array_equal(result.outputs, expected[0])
    return result


@pytest.fixture(autouse=True)
def patient_host(monkeypatch):
    """A simulated byte takes hundreds of times as long as a real one."""
    monkeypatch.setattr(link, "REPLY_SECONDS", 20)


@pytest.fixture(scope="module")
def powered_board():
    with SimulatedBoard("array", array_bundle().design, ULX3S_85F) as board:
        yield board


@pytest.fixture
def board(powered_board):
    yield powered_board
    powered_board.to_board = powered_board.to_host = lambda data: data
    powered_board.break_pins()
    assert not powered_board.failure


def test_the_command_runs_a_bundle_and_says_that_a_board_did(board, tmp_path, capsys):
    folder = cases.write(array_bundle(), tmp_path / "bundle")
    status = cli.main(["run", str(folder), "--port", board.port, "--out", str(tmp_path / "out")])
    printed = " ".join(capsys.readouterr().out.split())
    assert status == 0, printed
    assert "Bit-exact: the board equals the golden model" in printed
    assert "the array engine on a ULX3S 85F at 25 MHz" in printed
    assert "16 data pins and every address bit of 32 MiB" in printed
    assert "which the latency leaves out" in printed and "Simulated" not in printed
    assert board.port in (tmp_path / "out" / "report.html").read_text()


def test_a_new_model_runs_on_the_same_bitstream_though_bytes_are_lost_and_damaged(
    board, tmp_path, monkeypatch
):
    monkeypatch.setattr(link, "REPLY_SECONDS", 2)  # for when the lost byte is a frame's last
    monkeypatch.setattr(link, "SILENT_TRIES", 8)
    monkeypatch.setattr(link, "SILENT_TRIES_TO_CONNECT", 8)
    noise, faults = random.Random(SEED), []

    def disturb(data):
        if not data or noise.random() > min(len(data) / 150, 0.3):
            return data
        at, kind = noise.randrange(len(data)), ("lost", "damaged", "added")[len(faults) % 3]
        faults.append(kind)
        damaged = bytes([data[at] ^ 1 << noise.randrange(8)])
        middle = {"lost": b"", "damaged": damaged, "added": damaged + data[at : at + 1]}[kind]
        return data[:at] + middle + data[at + 1 :]

    board.to_board = board.to_host = disturb
    result = assert_runs(array_bundle(seed=2), board, tmp_path, 2)
    assert len(faults) >= 6 and result.link["retries"] >= 3
    assert result.sim is None


def test_a_model_file_is_compiled_for_the_board_that_answers(board, tmp_path):
    graph = "dense (float[N, 2] x) => (float[N, 2] y) <float[2, 2] w = {1, -2, 0.5, 3}>"
    text = f'<ir_version: 8, opset_import: ["" : 17]> {graph} {{ y = MatMul(x, w) }}'
    onnx.save(onnx.parser.parse_model(text), model := tmp_path / "dense.onnx")
    inputs = np.array([[1, 0], [-0.5, 1]], np.float32)
    result = goldgate.run(model, inputs, port=board.port, params=SMALL_ARRAY)
    assert result.exit_status == 0 and result.samples == 2
    assert np.allclose(result.outputs, [[1, -2], [0, 4]], atol=0.1)


def test_any_bytes_of_the_memory_can_be_stored_and_loaded(board):
    with SerialBus(board.port) as bus:
        start = bus.allocate(8192) + 4096 - 700  # the transfers cross a page, and need two requests
        expected = bytearray(random.Random(SEED).randbytes(1100))
        bus.store(start, expected)
        for offset, data in ((1, b"\x7e"), (6, b"\x7d\x5e\x7e\x7e\x7d"), (699, b"ab"), (9, b"")):
            bus.store(start + offset, data)
            expected[offset : offset + len(data)] = data
        assert bus.load(start + 1, 1098) == expected[1:-1]
        with pytest.raises(HardwareError, match="has nothing at an address"):
            bus.read(0x1000)
        with pytest.raises(HardwareError, match="the interrupt did not come within 5,000 cycles"):
            bus.wait_for_interrupt(5000)


def test_a_new_host_stops_the_run_that_a_killed_one_left(board):
    bundle = array_bundle()
    with SerialBus(board.port) as bus:
        driver = bundle.engine.driver(bus, bundle.stored.program)
        driver.start(100_000, bus.allocate(4 << 20), bus.allocate(4 << 20))
        assert array_registers.STATUS.unpack(bus.read(array_registers.STATUS.address))["busy"]
    with SerialBus(board.port) as bus:
        assert not array_registers.STATUS.unpack(bus.read(array_registers.STATUS.address))["busy"]


@pytest.mark.parametrize(
    ("bundle", "message"),
    [
        (lambda: array_bundle(COLS=8), "is another: the program is for .*cols=8.*Load the goldg"),
        (lambda: array_bundle(board=COLORLIGHT_I9), "is a ULX3S 85F, .* for the Colorlight i9"),
        (cases.array, "is a ULX3S 85F, and this program is for no serial board"),
        (stream_bundle, "has the array engine, and this program is for the stream engine"),
    ],
)
def test_another_bitstream_is_refused(board, tmp_path, bundle, message):
    with pytest.raises(PortError, match=message):
        goldgate.run(cases.write(bundle(), tmp_path), port=board.port)


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        ({"masks": 2}, "data pins 8, 9, 10, 11, 12, 13, 14, 15 do not return"),
        ({"masks": 3}, "on most of its data pins"),
        ({"address": 1 << 12}, "word at 0x0 is also the one at 0x1000000"),
    ],
)
def test_the_self_test_names_a_broken_pin_of_the_sdram(board, tmp_path, pins, message):
    board.break_pins(**pins)
    result = goldgate.run(cases.write(array_bundle(), tmp_path), port=board.port)
    assert result.exit_status == 1 and message in result.fault["message"]
    assert list(result.self_test) == ["link", "identity"]
    result.show()


def test_a_wrong_output_from_the_board_is_a_mismatch(board, tmp_path, monkeypatch):
    load = SerialBus.load

    def damaged_outputs(bus, address, size):
        data = load(bus, address, size)
        return bytes([data[0] ^ 1]) + data[1:] if 4 < size < 64 else data

    monkeypatch.setattr(SerialBus, "load", damaged_outputs)
    folder = cases.write(array_bundle(), tmp_path / "bundle")
    result = goldgate.run(folder, port=board.port, out=tmp_path / "out")
    assert result.exit_status == 1 and "sample 0, channel 0" in result.mismatch["message"]
    assert f"--port {board.port}" in result.reproduce


ON_ECP5_CELLS = [
    ("stream", FAST_I9, 100),
    pytest.param("stream", ULX3S_85F, 100, marks=pytest.mark.nightly),
    pytest.param("array", ULX3S_85F, 100, marks=pytest.mark.nightly),
    pytest.param("array", FAST_I9, 50, marks=pytest.mark.nightly),
]


@pytest.mark.parametrize(("engine", "record", "mhz"), ON_ECP5_CELLS)
def test_a_model_runs_behind_the_pll_until_the_cable_is_pulled(tmp_path, engine, record, mhz):
    made_for = COLORLIGHT_I9 if record is FAST_I9 else record
    bundle = {"array": array_bundle, "stream": stream_bundle}[engine](board=made_for)
    with SimulatedBoard(engine, bundle.design, record, mhz) as board:
        result = assert_runs(bundle, board, tmp_path, samples=1)
        assert result.clock_mhz == pytest.approx(mhz, rel=1e-3)
        assert result.link["retries"] == 0

        def pull_during_a_long_request(data):
            if len(data) > 200:
                board.unplug()
                return b""
            return data

        board.to_board = pull_during_a_long_request
        with pytest.raises(LinkLostError, match=f"the board on {board.port} is gone .*its cable"):
            goldgate.run(tmp_path, port=board.port)
