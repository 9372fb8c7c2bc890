"""Attention matches its framework, and its heads are split and joined with no copy."""

import numpy as np
import pytest
import torch

from goldgate.errors import UnsupportedError
from goldgate.flows.prepare import prepare
from goldgate.models.source_check import compare
from goldgate.models.tflite.export import export_tflite
from tb.host.models.onnx_files import Sketch
from tb.host.models.sequence.checks import FILES, assert_program_matches, kinds, on_the_array
from tb.sequence_networks import ATTENTION, normal

COPIES = {"Slice", "Transpose", "Upsample", "Concat", "Depthwise"}


@pytest.mark.parametrize("name", ATTENTION)
def test_pytorch(name):
    torch.manual_seed(0)
    graph = on_the_array(*ATTENTION[name](), floor_db=25)
    assert kinds(graph).count("MatMul") == 2 * kinds(graph).count("Softmax") > 0
    if name not in ("padded", "causal_and_padded", "vision_transformer"):
        assert not COPIES.intersection(kinds(graph))


def test_padding_is_masked_even_if_the_calibration_had_none():
    torch.manual_seed(0)
    module, samples = ATTENTION["padded"]()
    unpadded = samples | {"x1": np.zeros_like(samples["x1"])}
    on_the_array(module, samples, floor_db=10, calibrate=unpadded)
    model = prepare(module, samples, calibrate=unpadded).model
    tokens, padding = samples.values()
    changed = np.where(padding[..., None], -tokens, tokens)
    first, second = (model.run_golden([x, padding.astype("f4")])[0] for x in (tokens, changed))
    assert np.abs(first - second)[~padding].max() <= 2 * model.graph.outputs[0].tensor.scale


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((1, 5, 7), (1, 7, 3)),
        ((1, 2, 3, 4, 5), (1, 2, 3, 5, 6)),
        ((1, 2, 3, 4, 5), (1, 2, 1, 5, 6)),
        ((1, 2, 3, 4, 5), (1, 1, 3, 5, 6)),
        ((1, 1, 4, 5), (1, 3, 5, 18)),
    ],
    ids=str,
)
@pytest.mark.parametrize("constant", [None, 0, 1])
def test_products_broadcast(left, right, constant, tmp_path):
    sketch = Sketch()
    operands = [
        sketch.random(*shape) if side == constant else sketch.input(*shape)
        for side, shape in enumerate((left, right))
    ]
    sketch.add("MatMul", *operands)
    on_the_array(sketch.save(tmp_path))


@pytest.mark.parametrize(
    ("equation", "shape", "constant"),
    [
        ("abc,cde->abde", (6, 2, 3), True),
        ("aecd,abcd->acbe", (1, 4, 2, 3), False),
        ("...ij,...kj", (1, 4, 5, 3), False),
    ],
)
def test_einsum(equation, shape, constant, tmp_path):
    sketch = Sketch()
    first = sketch.input(1, 5, 6) if constant else sketch.input(1, 4, 2, 3)
    second = sketch.random(*shape) if constant else sketch.input(*shape)
    sketch.add("Einsum", first, second, equation=equation)
    on_the_array(sketch.save(tmp_path))


@pytest.mark.parametrize("name", ["causal", "shared_keys"])
def test_the_tflite_export_gives_the_same_codes(name, tmp_path):
    module, samples = ATTENTION[name]()
    model, path = prepare(module, samples, format="int8").model, tmp_path / "model.tflite"
    path.write_bytes(export_tflite(model.graph))
    again = prepare(path, samples).model
    (wanted,) = again.source.framework.run([samples]).outputs
    for each in (model, again):
        assert np.array_equal(each.run_golden([samples])[0].reshape(wanted.shape), wanted)


def test_keras_encoder():
    """TFLite Micro cannot run it, so the reference is LiteRT, which rounds otherwise."""
    prepared = prepare(FILES / "keras_encoder_int8.tflite", None)
    graph = prepared.target.graph
    agreement = compare(prepared.model.source, prepared.samples, graph)
    assert agreement.values and not agreement.difference
    assert_program_matches(prepared.target)
    assert not {"Slice", "Transpose"}.intersection(kinds(graph))


def test_an_array_with_no_products_names_the_remedy():
    with pytest.raises(UnsupportedError, match="needs an array with MATMUL=1"):
        prepare(ATTENTION["by_hand"]()[0], normal(18, 48), params={"MATMUL": 0})
