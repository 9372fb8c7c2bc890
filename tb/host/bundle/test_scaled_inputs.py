"""Ports with a scale for each channel give the same outputs by every way to run a bundle."""

import subprocess
from dataclasses import replace

import numpy as np

import goldgate
from goldgate import golden
from tb.array.cases import BUILDS
from tb.bench import SIM, rng
from tb.board import cases
from tb.board.processor import Processor, serve
from tb.firmware.building import for_host
from tb.firmware.buses import Console
from tb.host.bundle.test_runner import run
from tb.networks import Network

OFFSETS, GAINS = np.float32([1000, 0.1, -7]), np.float32([0.003, 250, 1])
PRINT_CODES = """#include <math.h>
#include <stdio.h>
#include "array.h"
int main(void) {
  const tensor_t *input = array_program.model->inputs.tensors;
  float x;
  for (uint32_t at = 0; scanf("%f", &x) == 1; at = (at + 1) % input->channels) {
    x = (x - input->offsets[at]) * input->gains[at];
    printf("%ld\\n", lroundf(x / (float)input->scale) + input->zero_point);
  }
}"""


def test_goldgate_run_the_runner_and_the_firmware_agree(boards, tmp_path):
    net = Network(1)
    plain = net.graph(net.dense(net.input((1, 1, 3)), 5))
    (port,), (output,) = plain.inputs, plain.outputs
    output_scaling = np.float32([0, 9, 0, 0, 0]), np.float32([4, 4, 4, 4, 4])
    output = replace(output, dtype="float32", channel_scaling=output_scaling)
    scaled = replace(port, channel_scaling=(OFFSETS, GAINS))
    graph = replace(plain, inputs=(scaled,), outputs=(output,))
    codes = rng().integers(-100, 100, (3, 1, 1, 3), np.int8)
    reals = (codes.astype(int) - port.tensor.zero_point) * port.tensor.scale
    samples = np.float32(reals / GAINS + OFFSETS).reshape(3, *port.shape)
    scores = golden.run(plain, [codes])[output.tensor.name]
    expected = golden.decode(output, scores)
    folder = cases.write(cases.bundle_of("array", BUILDS["4x4"], graph, [codes]), tmp_path / "b")
    np.save(tmp_path / "x.npy", samples)

    assert np.array_equal(goldgate.run(folder, samples, sim=SIM, jobs=1).outputs, expected)

    assert run(folder, boards("array"), "x.npy", "--loaded", cwd=tmp_path)[0] == 0
    assert np.array_equal(np.load(tmp_path / "outputs.npy"), expected)

    console = Console(Processor(boards("array")))
    assert serve((for_host(folder), console)) == [(0, "")]
    classes = [int(line.split()[1]) for line in console.text.splitlines()[1:-1]]
    assert classes == expected.reshape(3, -1).argmax(axis=1).tolist()
    assert classes != scores.reshape(3, -1).argmax(axis=1).tolist()

    firmware, program = folder / "firmware", tmp_path / "codes"
    (firmware / "codes.c").write_text(PRINT_CODES)
    command = ["gcc", "-Iinclude", "-Idrivers", "codes.c", "data.c", "-lm", "-o", program]
    subprocess.run(command, cwd=firmware, check=True)
    text = " ".join(map(str, samples.ravel().tolist()))
    printed = subprocess.run([program], input=text, text=True, capture_output=True).stdout
    assert [*map(int, printed.split())] == codes.ravel().tolist()
