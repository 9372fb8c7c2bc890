"""Planted bugs of the compiler are blamed on the compiler, and those of the RTL on the RTL."""

import json
import re
from copy import deepcopy

import numpy as np
import pytest

import goldgate
from goldgate import cli
from goldgate.diagnose.blame import blame
from goldgate.diagnose.simulate import simulate
from goldgate.engines.array import compiler, engine, placement
from goldgate.engines.array.engine import ENGINE
from goldgate.engines.array.instructions import UNITS
from goldgate.engines.registers.array_isa import Opcode, VectorKind
from goldgate.models.tflite.export import export_tflite
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs import job as jobs
from goldgate.runs.job import Job
from goldgate.runs.measure import BatchPlan, measure
from goldgate.runs.target import Target
from goldgate.tools.sources import RTL
from tb.array.cases import BUILDS
from tb.bench import SIM
from tb.networks import Network, random_codes

CONFIG = BUILDS["4x4"]
MNIST = RTL.parent / "examples/mnist_int8.onnx"
MATRIX, VECTOR, LOAD, STORE = Opcode.MATRIX, Opcode.VECTOR, Opcode.LOAD, Opcode.STORE


def network():
    net = Network(seed=2)
    x = net.max_pool(net.input((6, 6, 2), zero_point=5), 2)
    x = net.conv(x, 3, kernel=1, padding="valid")
    return net.graph(net.dense(net.add(x, net.conv(x, 3, kernel=3, relu=True)), 5))


GRAPH = network()
POOL, POINTWISE, CONV, ADD, DENSE = (layer.name for layer in GRAPH.layers)
CODES = random_codes(GRAPH, 1, extremes=False)


def in_instructions(opcode, layer, change):
    """A compiler that calls `change` on some of its instructions, just before it encodes them."""

    def plant(monkeypatch):
        def encode_all(instructions, original=compiler.encode_all):
            instructions = deepcopy(instructions)  # the estimate keeps the right ones
            for each in instructions:
                if each.opcode == opcode and layer in (None, each.layer):
                    change(each)
            return original(instructions)

        monkeypatch.setattr(compiler, "encode_all", encode_all)

    return plant


def field(opcode, layer, name, wrong):
    def change(instruction):
        if not instruction.fields.get("skip"):
            instruction.fields[name] = wrong(instruction.fields.get(name, 0))

    return in_instructions(opcode, layer, change)


def wait(opcode, unit, wrong, layer=None):
    def change(instruction):
        instruction.waits[UNITS.index(unit)] = wrong(instruction.waits[UNITS.index(unit)])

    return in_instructions(opcode, layer, change)


def reversed_weights(instruction):
    instruction.payload = instruction.payload[:16][::-1] + instruction.payload[16:]


def lifetimes_ignored(monkeypatch):
    def claim(claims, size, lifetime, capacity, original=placement._claim):
        return original(claims if capacity == np.inf else [], size, lifetime, capacity)

    monkeypatch.setattr(placement, "_claim", claim)


# How each is planted, and the start of the named instruction's text, its layer and what it does.
COMPILER_BUGS = {
    "no wait for a load": (wait(MATRIX, LOAD, lambda _: 0), "matrix", POOL, "needs after_load=1"),
    "no wait for a layer": (wait(MATRIX, VECTOR, lambda _: 0), "matrix", POINTWISE, "no wait"),
    "a store waits for one less": (
        wait(STORE, VECTOR, lambda count: count - 1),
        *("store", DENSE, "needs after_vector"),
    ),
    "a wait for a later store": (wait(LOAD, STORE, lambda _: 1), "load", POOL, "only 0 come"),
    "wrong padding": (field(MATRIX, CONV, "pad", lambda pad: pad ^ 64), "vector", CONV, "the sums"),
    "weights out of order": (
        in_instructions(MATRIX, POINTWISE, reversed_weights),
        *("vector", POINTWISE, "computes the first wrong value"),
    ),
    "no ReLU": (field(VECTOR, CONV, "lowest", lambda _: 100), "vector", CONV, "computes"),
    "subtracts for adds": (
        field(VECTOR, ADD, "kind", lambda _: VectorKind.SUBTRACT),
        *("vector kind=subtract", ADD, "computes"),
    ),
    "sums left closed": (field(MATRIX, DENSE, "opens", lambda _: 0), "matrix", DENSE, "not open"),
    "a short load": (
        field(LOAD, None, "row_bytes", lambda n: n - 1),
        "matrix",
        POOL,
        "nothing has",
    ),
    "a far store": (field(STORE, None, "offset", lambda n: n + 64), "store", DENSE, "goes past"),
    "tensors share memory": (lifetimes_ignored, "", None, ""),
}
# The module, the text that changes, what it becomes, and the instruction as above.
RTL_BUGS = {
    "truncates": ("gg_requantizer", "+ RESULT_W'(fine_7[0])", "", "vector", POINTWISE, "address"),
    "no zero point": (
        "gg_offset_clamp",
        "+ SUM_W'(zero_point)",
        "",
        "vector",
        POINTWISE,
        "address",
    ),
    "pads with zero": (
        "gg_array_operand_reader",
        "data_pads[lane%2*DATA_W+:DATA_W]",
        "'0",
        "matrix",
        CONV,
        "at sum",
    ),
    "keeps the least": (
        *("gg_array_accumulator", "arriving_code > earlier_code", "arriving_code < earlier_code"),
        *("matrix", POOL, "at sum"),
    ),
    "no parity": (
        *("gg_array_mac_chain", "both[16] ^ odd_parity", "both[16]"),
        *("matrix", POOL, "at sum"),
    ),
    "ignores a wait": (
        *("gg_array_waits", "progress.load >= wanted.load", "1'b1"),
        *("matrix", POOL, "at sum"),
    ),
    "wrong operand": (
        *("gg_array_vector_operands", "instruction.right_start", "instruction.left_start"),
        *("vector kind=add", ADD, "address"),
    ),
    "load lands late": (
        *("gg_array_load_packer", "first ? start :", "first ? start + 1'b1 :"),
        *("load", POOL, "got no write"),
    ),
    "store starts late": (
        *("gg_array_store_unit", "address <= local_address;", "address <= local_address + 1'b1;"),
        *("store", DENSE, "row 0, byte 0"),
    ),
    "wrong region": (
        *("gg_array_transfer_queue", "regions[95:64]", "regions[63:32]"),
        *("store", DENSE, "stores the first wrong value"),
    ),
    "refuses adds": (
        *("gg_array_core", "illegal_header || illegal_vector", "illegal_header || vector_read"),
        *("vector kind=add", ADD, "never finished"),
    ),
}
IN_EVERY_RUN = ("pads with zero", "load lands late")


@pytest.fixture(autouse=True)
def compile_every_time(monkeypatch):
    monkeypatch.setattr(jobs, "remembered", lambda key, make: make())
    monkeypatch.setattr(engine, "_last_estimated", {})


def planted(folder, module, old, new, *_):
    [source] = RTL.rglob(f"{module}.sv")
    assert source.read_text().count(old) == 1, f"{source} has changed: plant this bug anew"
    (folder / source.name).write_text(source.read_text().replace(old, new))
    return folder


def assert_names(found, text, layer, action):
    assert found["text"].startswith(text) and action in found["action"], found
    assert layer in (None, found["layer"]), found


@pytest.mark.parametrize("name", COMPILER_BUGS)
def test_a_bug_of_the_compiler_is_blamed_on_it(monkeypatch, tmp_path, name):
    plant, *expected = COMPILER_BUGS[name]
    if SIM == "icarus" and "later" in name:
        pytest.skip("the watchdog's cycles take a minute")
    plant(monkeypatch)
    target = Target.choose(GRAPH, CODES, "array", params=CONFIG.values)
    with Progress() as progress:
        found = simulate(target, progress, sim=SIM, jobs=1, out=tmp_path).report["blame"]
    assert found["culprit"] == "compiler"
    assert_names(instruction := found["instruction"], *expected)
    line = rf"^ *{instruction['index']} +\d+ +\d+  {re.escape(instruction['text'])}$"
    assert re.search(line, found["listing"].read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.nightly] * (n not in IN_EVERY_RUN)) for n in RTL_BUGS],
)
def test_a_bug_of_the_rtl_is_blamed_on_it(tmp_path, name):
    """On Icarus, which builds each changed design in a second."""
    job = Job.compile(ENGINE, CONFIG, GRAPH, "icarus", planted(tmp_path, *RTL_BUGS[name]))
    failure = measure(job, CODES, BatchPlan([[0]], [], 0), jobs=1).failure
    found = blame(job, CODES, failure).report(ENGINE, None)
    assert found["culprit"] == "rtl"
    assert_names(found["instruction"], *RTL_BUGS[name][3:])


def test_every_bug_of_the_rtl_can_still_be_planted(tmp_path):
    for bug in RTL_BUGS.values():
        planted(tmp_path, *bug)


@pytest.fixture
def command(tmp_path, capsys):
    """Runs a command on the network, and gives its status and all that it printed."""
    model, samples = tmp_path / "model.tflite", tmp_path / "samples.npy"
    model.write_bytes(export_tflite(GRAPH))
    np.save(samples, CODES[0])
    options = ["--inputs", samples, "--out", tmp_path / "out"]
    options += [f"--param={name}={value}" for name, value in CONFIG.values.items()]

    def run(name, *more):
        status = cli.main([name, *map(str, [model, *options, *more])])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def assert_reported(out, printed, culprit):
    found = json.loads((out / "report.json").read_text())["blame"]
    assert found["culprit"] == culprit.lower() and found["listing"] == str(
        out / "blamed_program.txt"
    )
    for text in (printed, (out / "report.html").read_text()):
        assert f"the {culprit}: " in text and found["message"] in text
        assert ("RTL differs" in text) == (culprit == "RTL")


def test_a_wrong_compiler_gives_status_3_and_no_bundle(monkeypatch, tmp_path, command):
    field(MATRIX, None, "pad", lambda pad: pad ^ 64)(monkeypatch)
    status, printed = command("compile")
    assert status == 3 and "the compiler is wrong: instruction" in printed
    assert not (tmp_path / "out/bundle.json").exists()
    status, printed = command("run", "--sim", SIM)
    assert status == 3 and "in layer conv_2d_2, computes" in printed
    assert_reported(tmp_path / "out", printed, "compiler")


def test_a_hazard_that_the_simulated_timing_hides_is_found(monkeypatch):
    """The second input arrives while the first layer's weights do, unless the memory is slow."""
    net = Network()
    x = net.input((1, 1, 4))
    graph = net.graph(net.dense(x, 4), net.mean(net.conv(net.input((6, 6, 4)), 4)))
    wait(MATRIX, LOAD, lambda _: 0, graph.layers[1].name)(monkeypatch)
    target = Target.choose(graph, random_codes(graph, 1), "array", params=CONFIG.values)
    with Progress() as progress:
        report = simulate(target, progress, sim=SIM, jobs=1).report
    assert report["bit_exact"] and "needs after_load" in report["blame"]["message"]
    assert Result(report).exit_status == 3


@pytest.mark.nightly
def test_wrong_rtl_gives_status_1(tmp_path, command):
    (rtl := tmp_path / "rtl").mkdir()
    planted(rtl, *RTL_BUGS["pads with zero"])
    status, printed = command("run", "--sim", "icarus", "--rtl", rtl)
    assert status == 1
    assert_reported(tmp_path / "out", printed, "RTL")


def test_a_bundle_has_the_listing(tmp_path, command):
    assert command("compile")[0] == 0
    text = (tmp_path / "out/program.txt").read_text()
    assert {*re.findall(r"# layer '.*_(\d)'", text)} == set("01234")
    assert re.search(r"\n +0 +0 +1  load region=inputs row_bytes=\d+ rows=1", text)
    assert re.search(r"  matrix opens closes maximum .* after_load=1 \+1 words\n", text)
    assert text.endswith(" 1  finish\n")


@pytest.mark.nightly
def test_a_sweep_with_a_wrong_compiler_gives_status_3(monkeypatch, capsys):
    field(VECTOR, None, "zero_point", lambda code: code + 1)(monkeypatch)
    samples = np.random.default_rng(0).random((1, 1, 28, 28), np.float32)
    options = {"labels": [0], "engine": "array", "params": BUILDS["8x16-int16"].values}
    result = goldgate.sweep(MNIST, samples, fractions=[8], bits=16, sim=SIM, jobs=1, **options)
    result.show()
    assert result.exit_status == 3 and "The compiler is wrong" in capsys.readouterr().out
