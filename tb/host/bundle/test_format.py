"""Writing a bundle and reading it back: what is kept, what is refused, and what is left alone."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from goldgate.bundle import codec
from goldgate.bundle.c_source import quoted
from goldgate.bundle.manifest import FILE, Manifest
from goldgate.bundle.model import Bundle
from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.golden.graph import INT8, INT16
from tb.bench import SEED, count
from tb.board import cases
from tb.host.bundle import fuzz
from tb.host.bundle.fuzz import seal
from tb.lstm.networks import random_network
from tb.networks import random_codes
from tb.random_graphs import random_graph

each_engine = pytest.mark.parametrize("engine", cases.CASES)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@each_engine
def test_a_bundle_reads_back_as_it_was_written(bundles, engine):
    bundle, folder = bundles(engine)
    written = {name: content for name, content in bundle.files().items() if name[:9] != "pictures."}
    assert Bundle.read(folder).files() == written


def test_random_graphs_read_back(tmp_path):
    for seed in range(100 * SEED, 100 * SEED + count(4, icarus=1)):
        net, recurrent = random_network(seed)
        format = (INT8, INT16)[seed % 2]
        graph = random_graph(seed, format)
        config = registry.hardware("array").configure(format=format)
        for bundle in (
            cases.bundle_of("lstm", cases.LSTM, recurrent, net.samples(2)),
            cases.bundle_of("array", config, graph, random_codes(graph, 2)),
        ):
            again = Bundle.read(cases.write(bundle, tmp_path)).contents
            assert again.files() == bundle.contents.files()


def test_a_bundle_for_built_hardware_needs_no_other(copy, tmp_path):
    first = copy("stream")
    second = cases.write(cases.stream(2, BUILT=str(first)), tmp_path / "second")
    images = (first / "hardware/gg_stream_top.sv").read_bytes()
    shutil.rmtree(first)
    moved = second.rename(tmp_path / "moved")
    assert Bundle.read(moved).files()["hardware/gg_stream_top.sv"] == images
    assert str(tmp_path) not in (moved / FILE).read_text()


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def other_model(folder, part="graph", window=5):
    other = cases.lstm(2, window).contents.files()
    for name in (f"data/{part}.json", f"data/{part}.bin"):
        (folder / name).write_bytes(other[name])


def huge_shift(folder):
    graph = cases.stream().contents.graph
    graph.layers[0].rescale.shift[0] = -(10**6)
    for suffix, content in zip(("json", "bin"), codec.encode(graph), strict=True):
        (folder / f"data/graph.{suffix}").write_bytes(content)


DAMAGE = {
    "program.bin is damaged": lambda folder: flip(folder / "data/program.bin"),
    "data.c is damaged, edited": lambda folder: flip(folder / "firmware/data.c"),
    "program.bin is damaged, edited or from another": lambda folder: other_model(folder, "program"),
    "graph.bin is missing": lambda folder: (folder / "data/graph.bin").unlink(),
    "has no bundle.json": lambda folder: (folder / FILE).unlink(),
    "bundle.json is damaged": lambda folder: (folder / FILE).write_text("[" * 100_000),
    "its checksum differs": lambda folder: (folder / FILE).write_text(
        (folder / FILE).read_text().replace('"BANKS": 1', '"BANKS": 2')
    ),
    "has format version 3": lambda folder: seal(folder, format_version=3),
    "outside the bundle": lambda folder: seal(folder, files=["../x"]),
    "names no engine": lambda folder: seal(folder, engine="lstm.engine"),
    "for hardware with BANKS=1, not BANKS=2": lambda folder: seal(
        folder, parameters={"BANKS": 2, "WEIGHT_DEPTH": 512}
    ),
    "answers for .* are not its graph's": lambda folder: (other_model(folder), seal(folder)),
    "shifts of sane size": lambda folder: (huge_shift(folder), seal(folder)),
    "for other inputs or outputs": lambda folder: (other_model(folder, "program", 9), seal(folder)),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_refused_with_its_cause(copy, cause):
    folder = copy("lstm")
    DAMAGE[cause](folder)
    with pytest.raises(InputError, match=cause):
        Bundle.read(folder)


@each_engine
def test_any_mutation_is_refused_or_gives_a_bundle_that_can_run(bundles, copy, engine, tmp_path):
    samples, trials = tmp_path / "samples.npz", count(60, icarus=20, nightly=1000)
    np.savez(samples, *cases.random_samples(bundles(engine)[0].contents.graph, 1)[0])
    command = [sys.executable, "-m", fuzz.__name__, copy(engine), samples, str(SEED), str(trials)]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert trials / 2 < int(done.stdout) < trials


def test_another_bundle_replaces_only_what_the_first_wrote(bundles, copy):
    folder = copy("stream")
    own = {name: folder / name for name in ("notes.txt", "firmware/mine.c")}
    for path in own.values():
        path.write_text("mine")
    cases.write(bundles("array")[0], folder)
    assert all(path.read_text() == "mine" for path in own.values())
    expected = {*Manifest.read(folder).files, FILE, ".goldgate.json", *own}
    left = {path.relative_to(folder).as_posix() for path in snapshot(folder)}
    assert {name for name in left - expected if not name.startswith("firmware/")} == set()
    assert not (folder / "firmware/programs/digit_reader.c").exists()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("hardware/pins.xdc", lambda path: path.write_text("edited")),
        (FILE, lambda path: path.write_text('{"another": "tool"}')),
        ("python/run.py", lambda path: (path.unlink(), path.mkdir())),
        ("python/run.py", lambda path: (path.unlink(), path.symlink_to("../../elsewhere"))),
        ("data", lambda path: (shutil.rmtree(path), path.write_text("mine"))),
        ("data", lambda path: path.symlink_to(path.rename(path.parents[1] / "elsewhere"))),
    ],
)
def test_nothing_of_a_users_is_overwritten(copy, tmp_path, name, make):
    folder = copy("lstm")
    make(folder / name)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        cases.write(cases.lstm(2), folder)
    assert snapshot(tmp_path) == before


def test_any_text_is_a_c_string_of_itself(tmp_path):
    texts = ["".join(map(chr, range(1, 128))), cases.NAME, '\\"??/\n1\x017', "\u2028"]
    strings = ", ".join(map(quoted, texts))
    program = f"""#include <stdio.h>
    int main(void) {{
      const char *texts[] = {{{strings}}};
      for (int at = 0; at < {len(texts)}; at++) printf("%s%c", texts[at], 0);
    }}"""
    command = ["gcc", "-std=c99", "-Wall", "-Werror", "-x", "c", "-", "-o", tmp_path / "texts"]
    subprocess.run(command, input=program.encode("ascii"), check=True)
    printed = subprocess.run([Path(command[-1])], capture_output=True).stdout
    assert printed.decode().split("\0")[:-1] == texts
