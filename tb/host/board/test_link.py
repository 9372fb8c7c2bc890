"""Wrong ports, silence and lost replies. tb/board/test_pins.py has the real board behind a port."""

import struct

import pytest

import goldgate
from goldgate import cli
from goldgate.board import link
from goldgate.board.frames import FrameDecoder, encode
from goldgate.board.link import LinkLostError, PortError, SerialLink
from goldgate.board.serial_bus import SerialBus
from goldgate.engines.registers.serial_registers import OUTCOME_BAD_ADDRESS
from goldgate.errors import InputError
from tb.board.simulated_board import Terminal

RATES = [3_000_000]


class Answerer:
    """Replies to each request with what `reply_to` makes of its commands, once for each number."""

    def __init__(self, reply_to=lambda commands: commands):
        self.carried_out, self._reply_to, self._decoder, self._last = (
            [],
            reply_to,
            FrameDecoder(),
            None,
        )

    def __call__(self, data):
        line = b""
        for frame in self._decoder.feed(data):
            if frame and frame[0] != self._last:
                self._last = frame[0]
                self.carried_out.append(frame[1:])
            line += encode((frame and bytes([frame[0] ^ 0xFF]) + self._reply_to(frame[1:])) or b"")
        return line, False


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(link, "REPLY_SECONDS", 0.02)


@pytest.fixture
def connected(monkeypatch):
    monkeypatch.setattr(link, "REPLY_SECONDS", 5)
    answerer = Answerer()
    with Terminal(answerer) as terminal:
        opened = SerialLink(terminal.port, RATES)
        yield terminal, opened, answerer.carried_out
        opened.close()


def test_a_missing_port_is_refused_before_the_model_is_read(tmp_path, capsys):
    port, out = tmp_path / "ttyUSB0", tmp_path / "out"
    assert cli.main(["run", "no-model.onnx", "--port", str(port), "--out", str(out)]) == 2
    printed = " ".join(capsys.readouterr().err.split())
    assert f"cannot open {port} (No such file or directory)" in printed
    assert "USB serial port" in printed and not out.exists()


def test_a_file_is_no_port_and_is_left_as_it_was(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(PortError, match="it is not a serial port"):
        SerialBus(path)
    assert path.read_text() == "mine"


def test_the_options_of_a_simulation_are_refused(tmp_path):
    with pytest.raises(InputError, match="--port runs no simulator: leave out --jobs and --waves"):
        goldgate.run("no-model.onnx", port=tmp_path / "ttyUSB0", jobs=2, waves=True)


def test_a_port_in_use_is_refused(connected):
    with pytest.raises(PortError, match="another program is using it"):
        SerialBus(connected[0].port)


def test_a_silent_port_is_refused(impatient):
    message = "nothing answers on .* at 3,000,000 or 115,200 baud: .* load a bitstream"
    with Terminal(lambda data: (b"", False)) as terminal, pytest.raises(PortError, match=message):
        SerialBus(terminal.port)


@pytest.mark.parametrize(
    "answer", [lambda data: data, lambda data: b"login: ~$ ~"], ids=["echo", "text"]
)
def test_another_device_is_refused(monkeypatch, answer):
    monkeypatch.setattr(link, "REPLY_SECONDS", 0.2)
    terminal = Terminal(lambda data: (answer(data), False))
    with terminal, pytest.raises(PortError, match="something else answers"):
        SerialBus(terminal.port)


def test_another_version_of_the_bitstream_is_refused(monkeypatch):
    monkeypatch.setattr(link, "REPLY_SECONDS", 5)
    terminal = Terminal(Answerer(lambda _: struct.pack("<4IB", 0x4747_5302, 0, 0, 0, 0)))
    with terminal, pytest.raises(PortError, match=r"another version .* 0x47475302"):
        SerialBus(terminal.port)


def test_a_bridge_with_no_identity_is_refused(monkeypatch):
    monkeypatch.setattr(link, "REPLY_SECONDS", 5)
    terminal = Terminal(Answerer(lambda _: bytes([OUTCOME_BAD_ADDRESS])))
    with terminal, pytest.raises(PortError, match=r"has nothing at an address .* Load a bitstream"):
        SerialBus(terminal.port)


def test_a_lost_reply_brings_the_same_request_again(connected, monkeypatch):
    terminal, opened, carried_out = connected
    monkeypatch.setattr(link, "REPLY_SECONDS", 0.3)
    losses = [lambda line: b"", lambda line: line[:2] + line[3:], lambda line: line * 2]
    terminal.to_host = lambda line: losses.pop(0)(line) if losses else line
    assert [opened.exchange(each, 5) for each in (b"start", b"next")] == [b"start", b"next"]
    assert carried_out == [b"", b"start", b"next"] and opened.counters.retries >= 2


def test_the_sequence_number_wraps(connected):
    _, opened, carried_out = connected
    for _ in range(260):
        opened.exchange(b"same", 4)
    assert carried_out.count(b"same") == 260


@pytest.mark.parametrize(
    ("fault", "message"),
    [(lambda line: b"", "stopped answering"), (lambda line: line[:1] + line[2:], "no valid reply")],
)
def test_a_board_that_stops_is_given_up_once(connected, monkeypatch, fault, message):
    terminal, opened, _ = connected
    monkeypatch.setattr(link, "REPLY_SECONDS", 0.1)
    terminal.to_host = fault
    for _ in range(2):
        with pytest.raises(LinkLostError, match=f"{message}: check its cable and its power"):
            opened.exchange(b"ask", 3)
    assert opened.counters.requests == 1
