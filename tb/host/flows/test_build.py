"""`goldgate build`, as a user types it. Only the nightly tests run the real router."""

import json
import shlex
from pathlib import Path

import pytest

import goldgate
from goldgate.bundle.model import Bundle
from goldgate.cli import main
from goldgate.errors import InputError, ToolError
from goldgate.flows import build as flow
from goldgate.synthesis.routing import Route
from goldgate.synthesis.routing.bitstream import closing_pll
from goldgate.synthesis.routing.timing import RoutedClock
from goldgate.targets.area import Area
from goldgate.targets.boards import COLORLIGHT_I9, ULX3S_85F
from goldgate.tools.digest import digest
from tb.bench import SIM
from tb.host.bundle.fuzz import seal

EXAMPLES = Path(__file__).parents[3] / "examples"
CNN, READER = (str(EXAMPLES / f"mnist_{name}.onnx") for name in ("int8", "minimal_average"))
DIGITS = str(EXAMPLES / "mnist_500.npz")


class StandInRouter:
    """Takes the place of nextpnr and the packer, and keeps what it was asked to route."""

    def __init__(self):
        self.asked, self.failure = [], None

    def route(self, design, settings, progress):
        self.asked.append((design, settings))
        if self.failure:
            raise self.failure
        clock = RoutedClock("clk", 80.2, 100, ["12.35 ns  a.register"], [])
        return Route([clock], Area(9000, 7000, 20, 6), False, settings, Path("routes"))

    def write_bitstream(self, routed, path, pll, at_most_mhz):
        mhz = closing_pll(routed, pll, at_most_mhz).mhz
        path.write_bytes(b"bits at %d" % mhz)
        return mhz


@pytest.fixture
def router(monkeypatch):
    router = StandInRouter()
    monkeypatch.setattr(flow, "route", router.route)
    monkeypatch.setattr(flow, "write_bitstream", router.write_bitstream)
    return router


def build(out, model=CNN, board="ulx3s-85f", **options):
    return goldgate.build(model, DIGITS, limit=8, board=board, out=out, **options)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("engine", ["array", "stream"])
@pytest.mark.parametrize(
    ("name", "board"), [("ulx3s-85f", ULX3S_85F), ("colorlight-i9", COLORLIGHT_I9)]
)
def test_each_engine_gets_a_bundle_for_each_board(router, tmp_path, capsys, name, board, engine):
    out = tmp_path / "my board's"
    words = ["--inputs", DIGITS, "--limit", "8", "--board", name, "--engine", engine]
    assert main(["build", READER, *words, "--out", str(out)]) == 0
    line = next(x for x in capsys.readouterr().out.splitlines() if "openFPGALoader" in x)
    assert shlex.split(line)[-3:] == ["--board", board.loader_name, str(out / "goldgate.bit")]
    assert (out / "goldgate.bit").read_bytes() == b"bits at 80"

    bundle, [(design, settings)] = Bundle.read(out), router.asked
    assert (bundle.config.board, bundle.engine.name) == (board, engine)
    assert bundle.contents.bitstream.clock_mhz == 80
    assert all((out / "hardware" / name).read_text() == x for name, x in design.files().items())
    assert settings.lpf == (out / "hardware/pins.lpf").read_text()
    assert not (out / "firmware").exists() and not (out / "hardware/build.tcl").exists()
    ports = {
        f"{port.name}[{bit}]" if f"{port.name}[0]" in board.pins else port.name
        for port in design.ports()
        for bit in range(port.bits)
    }
    assert ports == board.pins.keys()
    report = json.loads((out / "report.json").read_text())
    assert report["latency_ms"] == pytest.approx(report["cycles"]["latency"] / 80_000)


def test_a_new_model_on_the_array_asks_for_the_same_route(router, tmp_path):
    build(tmp_path / "first", CNN)
    build(tmp_path / "second", READER)
    build(tmp_path / "third", READER, seed=2)
    first, second, third = (digest([x.files(), x.literals(), how]) for x, how in router.asked)
    assert first == second != third


def test_a_format_with_no_usual_array_gets_one_that_fits(router, tmp_path):
    report = build(tmp_path, READER, "colorlight-i9", format="int16").report
    assert report["engine"] == "array" and report["changed_parameters"] and router.asked


def test_max_mhz_lowers_the_clock_and_never_raises_it(router, tmp_path):
    assert [build(tmp_path, max_mhz=mhz).clock_mhz for mhz in (50, 75.5, 200)] == [50, 75, 80]


def test_a_target_that_the_routed_clock_misses_is_named(router, tmp_path):
    options = {"model": READER, "engine": "stream", "params": {"DSP": 32}}
    options["target_ms"] = build(tmp_path, **options).latency_ms * 1.1
    assert not any("misses" in note for note in build(tmp_path, **options).notes)
    assert any("misses" in note for note in build(tmp_path, **options, max_mhz=60).notes)


@pytest.mark.parametrize(
    ("failure", "status"), [(ToolError("it misses timing"), 3), (KeyboardInterrupt(), 130)]
)
def test_a_failed_route_leaves_the_folder_as_it_was(router, tmp_path, failure, status):
    build(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before, router.failure = files_in(tmp_path), failure
    words = ["--calibrate", DIGITS, "--limit", "8", "--board", "colorlight-i9"]
    assert main(["build", READER, *words, "--out", str(tmp_path)]) == status
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("name", ["goldgate.bit", "program.txt"])
def test_a_file_of_the_users_own_is_refused_before_the_route(router, tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(InputError, match=f"files of your own.*{name}"):
        build(tmp_path)
    assert not router.asked and (tmp_path / name).read_bytes() == b"mine"


def test_a_model_that_is_not_faithful_is_not_routed(router, tmp_path):
    result = build(tmp_path, min_snr=200)
    assert (result.exit_status, router.asked) == (4, [])
    assert not (tmp_path / "bundle.json").exists()


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"board": None}, "give --board ulx3s-85f or colorlight-i9"),
        ({"board": "ulx3s-12f"}, "choose from pynq-z2, ulx3s-85f"),
        ({"board": "pynq-z2"}, "goldgate compile writes its bundle"),
        ({"device": "ecp5-45f"}, "has the ECP5 85F, not the ECP5 45F"),
        ({"engine": "lstm"}, "choose from array, stream"),
        ({"seed": 0}, "--seed must be a whole number from 1"),
        ({"seed": 1.0}, "--seed must be a whole number from 1"),
        ({"board": 85}, "--board must be text"),
        ({"max_mhz": "60"}, "--max-mhz must be at least 50"),
        ({"max_mhz": 10}, "--max-mhz must be at least 50"),
        ({"max_mhz": float("nan")}, "--max-mhz must be at least 50"),
        ({"params": {"ROWS": 64, "COLS": 64}}, "the ECP5 85F has .*--config auto"),
        ({"params": {"ACTIVATION_DEPTH": 2**19}}, "has 208 DP16KD"),
    ],
)
def test_bad_input_is_refused_before_any_long_step(router, tmp_path, options, remedy):
    with pytest.raises(InputError, match=remedy):
        build(tmp_path / "out", **options)
    assert not router.asked and not (tmp_path / "out").exists()


@pytest.mark.parametrize("board", ["ulx3s-85f", "colorlight-i9"])
def test_a_left_out_operator_is_refused_with_a_line_that_builds_it(
    router, tmp_path, capsys, monkeypatch, board
):
    monkeypatch.chdir(tmp_path)
    words = ["--inputs", DIGITS, "--limit", "8", "--format", "16x8", "--board", board]
    assert main(["build", CNN, *words]) == 2
    message = capsys.readouterr().err
    assert "leaves out" in message and not router.asked
    line = shlex.split(message[message.index("goldgate build") :])
    assert "MIXED=1" in line and "MATMUL=1" not in line
    assert main(line[1:]) == 0
    assert Bundle.read(Path("out")).config["MIXED"] == 1


def test_compile_writes_the_same_bundle_without_the_bitstream(router, tmp_path):
    built = build(tmp_path / "built")
    compiled = goldgate.compile(CNN, DIGITS, limit=8, board="ulx3s-85f", out=tmp_path / "compiled")
    assert {*built.files} - {*compiled.files} == {"goldgate.bit"}
    assert Bundle.read(tmp_path / "compiled").contents.bitstream is None
    with pytest.raises(InputError, match="is for the ULX3S 85F, not the Colorlight i9"):
        goldgate.run(tmp_path / "compiled", board="colorlight-i9")
    with pytest.raises(InputError, match="is a bundle: give the model file"):
        build(tmp_path / "again", tmp_path / "compiled")


def test_synth_for_a_board_takes_the_design_that_build_routes(router, tmp_path, monkeypatch):
    def stop(design, on_start, device):
        raise ToolError(digest([design.files(), device]))

    monkeypatch.setattr("goldgate.flows.synth.synthesize", stop)
    build(tmp_path, board="colorlight-i9")
    [(design, settings)] = router.asked
    with pytest.raises(ToolError, match=digest([design.files(), settings.device])):
        goldgate.synth(board="colorlight-i9")


@pytest.mark.parametrize("entry", [{"board": "lost"}, {"bitstream": {"clock_mhz": 0}}])
def test_wrong_entries_in_a_bundle_are_refused(router, tmp_path, entry):
    build(tmp_path)
    seal(tmp_path, **entry)
    with pytest.raises(InputError, match="is damaged"):
        Bundle.read(tmp_path)


SMALL_ARRAY = {"ROWS": 4, "COLS": 4, "ACTIVATION_DEPTH": 2**14, "PROGRAM_DEPTH": 512}
PREAMBLE = b"\xff\xff\xbd\xb3"


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("board", "part", "engine", "params"),
    [
        ("ulx3s-85f", b"LFE5U-85F", "stream", {"DSP": 20}),
        ("colorlight-i9", b"LFE5U-45F", "array", SMALL_ARRAY),
    ],
    ids=["ulx3s-stream", "colorlight-array"],
)
def test_a_real_bitstream_meets_its_clock(tmp_path, capfd, board, part, engine, params):
    options = {"board": board, "engine": engine, "params": params}
    built = build(tmp_path / "first", READER, **options)
    bits = Path(built.bitstream).read_bytes()
    assert part in bits[: bits.index(PREAMBLE)]
    assert 50 <= built.clock_mhz <= min(built.routed_mhz, 100)
    estimated = goldgate.estimate(READER, DIGITS, limit=8, **options).area
    synthesized = goldgate.synth(READER, DIGITS, limit=8, **options).report
    assert estimated == pytest.approx({key: synthesized[key] for key in estimated}, rel=0.15)

    ran = goldgate.run(tmp_path / "first", limit=2, sim=SIM, jobs=1)
    assert ran.bit_exact and ran.clock_mhz == built.clock_mhz

    capfd.readouterr()
    again = build(tmp_path / "second", CNN if engine == "array" else READER, **options)
    assert Path(again.bitstream).read_bytes() == bits
    assert "Routing" not in capfd.readouterr().err
