"""The reference of a neural block, its memory images, and the scoreboard for its tensors."""

import cocotb
import numpy as np
import pytest
import torch
from torch import nn

from goldgate.errors import InputError
from goldgate.verify import Reference, Scoreboard, reference, settings, start, write_memh

SAMPLES = np.random.default_rng(0).standard_normal((10, 3, 6, 6), np.float32)
PLAYER = """module player #(parameter WRONG = -1) (
    input clk, rst, output [31:0] out_data, output out_valid, input out_ready);
  reg [31:0] words[0:159];
  integer at;
  initial $readmemh("words.hex", words);
  assign out_valid = !rst && at < 160;
  assign out_data = words[at] ^ (at == WRONG ? 32'h100 : 0);
  always @(posedge clk) at <= rst ? 0 : at + (out_valid && out_ready);
endmodule
"""


@pytest.fixture(scope="module")
def module():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Conv2d(4, 2, 1), nn.Tanh()).eval()


@pytest.fixture(scope="module")
def made(module):
    return reference(module, SAMPLES)


def test_the_documented_formulas_give_the_expected_tensors(made, module):
    conv = made[0]
    (source,), output = conv.inputs, conv.output
    assert (conv.kind, conv.stride, conv.weights.shape) == ("Conv", (1, 1), (4, 3, 3, 3))

    def correlated(codes):
        x, w = (torch.tensor(a).double().permute(0, 3, 1, 2) for a in (codes, conv.weights))
        return nn.functional.conv2d(x, w).permute(0, 2, 3, 1).numpy()

    centred = source.codes.astype(int) - source.zero_point
    assert np.array_equal(conv.sums, correlated(centred) + conv.bias)
    assert np.array_equal(conv.sums, correlated(source.codes) + conv.folded_bias)
    exact = conv.sums * (conv.multiplier * 2.0 ** (conv.shift - 31)) + output.zero_point
    assert np.abs(exact.clip(*conv.clamp) - output.codes).max() < 1
    weights = conv.weights * conv.weight_scales[:, None, None, None]
    assert np.abs(weights - module[0].weight.detach().permute(0, 2, 3, 1).numpy()).max() < 0.01

    table, (last,) = made[made[-1].name], made.outputs
    assert np.array_equal(table.table[table.inputs[0].codes.astype(int) + 128], last.codes)
    wanted = module(torch.tensor(SAMPLES)).detach().permute(0, 2, 3, 1).numpy()
    assert np.abs((last.codes.astype(int) - last.zero_point) * last.scale - wanted).max() < 0.03


def test_a_saved_reference_is_read_back_whole(made, tmp_path):
    again = Reference.load(made.save(tmp_path / "my reference"))
    for before, after in zip(made.layers, again.layers, strict=True):
        assert np.array_equal(before.output.codes, after.output.codes)
        assert before.output.scale == after.output.scale
        for name, value in before.parameters.items():
            assert np.array_equal(value, getattr(after, name)), name
    image = (tmp_path / "my reference/layer0_weights.hex").read_text().split()
    assert bytes.fromhex("".join(image)) == made[0].weights.tobytes()
    with pytest.raises(InputError, match="holds no reference"):
        Reference.load(tmp_path)
    with pytest.raises(KeyError, match=made[0].name):
        made["no such layer"]


def test_a_recurrent_layer_is_saved_with_the_arrays_of_each_direction(tmp_path):
    lstm = nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    again = Reference.load(reference(lstm, SAMPLES[:, 0, :, :3]).save(tmp_path))
    layer = next(layer for layer in again.layers if "direction1_weights" in layer.parameters)
    assert layer.direction1_weights.shape == (16, 7) and layer.direction1_reverse
    assert list(tmp_path.glob("layer*_direction0_multiplier.hex"))


def test_a_misspelt_option_is_refused(module):
    with pytest.raises(TypeError, match="calibration"):
        reference(module, SAMPLES, calibration=SAMPLES)


def test_an_image_has_lane_0_lowest_and_refuses_what_does_not_fit(tmp_path):
    image = write_memh(tmp_path / "a.hex", [1, -2, 3, -4, 5], bits=4, lanes=3)
    assert image.read_text() == "3e1\n05c\n"
    for values in ([-9], [16], [-1, 8], [0.5]):
        with pytest.raises(ValueError, match=r"do not fit|whole numbers"):
            write_memh(image, values, bits=4)


def test_a_scoreboard_fails_on_wrong_missing_and_extra_values():
    expected = np.arange(24).reshape(2, 3, 4)
    board = Scoreboard(expected, "y")
    board.add(expected[0], cycle=5)
    board.add(expected[1, 0] + [0, 0, 1, 0], cycle=7)
    with pytest.raises(AssertionError, match=r"y\[1, 0, 2\] in cycle 7: expected 14, got 15; 3 of"):
        board.add(expected[1, 1:] + [0, 0, 1, 0], cycle=9)
    (board := Scoreboard(expected)).add(range(13))
    with pytest.raises(AssertionError, match="13 of 24 values came"):
        board.finish()
    with pytest.raises(AssertionError, match="2 more values than expected"):
        board.add(range(13, 26))
    with pytest.raises(ValueError, match="got fractions"):
        Scoreboard([1]).add([1.5])


@cocotb.test(timeout_time=10, timeout_unit="us")
async def plays_the_image(dut):
    board = Scoreboard(Reference.load(settings()["folder"])[0].output.codes, "conv")
    dut.out_ready.value = 0
    await start(dut)
    dut.out_ready.value = 1
    await board.watch(dut.out_data, dut.out_valid, dut.out_ready, bits=8)


def test_a_difference_in_a_stream_gives_the_element_the_pattern_and_the_cycle(
    bench, made, tmp_path
):
    (tmp_path / "player.v").write_text(PLAYER)
    image = write_memh(tmp_path / "words.hex", made[0].output.codes, bits=8, lanes=4)
    options = {"sources": tmp_path / "player.v", "images": image, "simulator": "icarus"}
    options["settings"] = {"folder": str(made.save(tmp_path / "reference"))}
    bench("player", **options)
    # Word 21 is sample 1, row 1, column 1. Word 0 comes in cycle 5, after the reset.
    with pytest.raises(pytest.fail.Exception, match=r"conv\[1, 1, 1, 1\] in cycle 26: .*one step"):
        bench("player", {"WRONG": 21}, **options)
