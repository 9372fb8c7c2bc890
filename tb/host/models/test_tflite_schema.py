"""The fields of a `.tflite` file, as writers other than ours fill them, and malformed graphs."""

import copy
from itertools import product

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from goldgate.errors import InputError
from goldgate.models.ops.registry import TFLITE_IMPORTS
from goldgate.models.tflite.file import IDENTIFIER, FileOperator, names_of, read
from goldgate.models.tflite.importer import import_tflite
from tb.bench import SEED, count
from tb.host.models.oracle import assert_import_matches
from tb.host.models.tflite_cases import CONVERTED, FLOAT_ONLY, INT8_ONLY
from tb.host.models.tflite_files import Sketch, load


def rewritten(sketch, change):
    """The file after `change` has edited it through the schema's own classes."""
    model = schema.ModelT.InitFromPackedBuf(sketch.content())
    change(model, model.subgraphs[0])
    builder = flatbuffers.Builder(0)
    builder.Finish(model.Pack(builder), IDENTIFIER)
    return bytes(builder.Output())


def product_of_two():
    sketch = Sketch()
    sketch.add("MUL", [sketch.input(1, 64), sketch.input(1, 64)], (1, 64), scale=(0.3, 0))
    return sketch


def dense_layer():
    sketch = Sketch()
    inputs = [sketch.input(1, 4), *sketch.parameters(3, 4)]
    sketch.add("FULLY_CONNECTED", inputs, (1, 3), KeepNumDims=False)
    return sketch


@pytest.mark.parametrize("unset", ["builtinCode", "deprecatedBuiltinCode"])
def test_either_opcode_field_alone_names_the_operator(unset, tmp_path):
    content = rewritten(
        product_of_two(), lambda model, _: setattr(model.operatorCodes[0], unset, 0)
    )
    model = load(tmp_path, content)
    assert [type(layer).__name__ for layer in model.graph.layers] == ["Multiply"]
    assert_import_matches(model, content, model.source.random_samples(2))


def test_the_options_of_another_operator_are_not_read(tmp_path):
    def with_a_relu_for_an_add(model, graph):
        graph.operators[0].builtinOptionsType = schema.BuiltinOptions.AddOptions
        graph.operators[0].builtinOptions = schema.AddOptionsT(fusedActivationFunction=1)

    content = rewritten(product_of_two(), with_a_relu_for_an_add)
    model = load(tmp_path, content)
    samples = model.source.random_samples(2)
    assert model.run_golden(samples)[0].min() < 0
    assert_import_matches(model, content, samples)


def test_every_imported_operator_and_option_is_in_the_schema():
    assert set(filter(str.isupper, TFLITE_IMPORTS)) <= set(names_of("BuiltinOperator").values())
    assert FileOperator("CONV_2D", [], []).option("DilationHFactor") == 1
    with pytest.raises(AttributeError):
        FileOperator("CONV_2D", [], []).option("DilationH")


def blockwise(model, graph):
    scaling = graph.tensors[1].quantization
    scaling.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    scaling.details = schema.BlockwiseQuantizationT(blockSize=2)


def scales_on_an_activation(model, graph):
    graph.tensors[0].quantization.scale = [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (blockwise, "BlockwiseQuantization int8"),
        (scales_on_an_activation, "has a scale for each channel"),
        (lambda _, graph: setattr(graph.tensors[1], "externalBuffer", 1), "externally stored"),
        (lambda _, graph: setattr(graph.tensors[1], "type", schema.TensorType.INT4), "int4"),
        (lambda _, graph: setattr(graph.tensors[3], "type", 21), "float8_e4m3fn values"),
        (lambda _, g: setattr(g.operators[0].builtinOptions, "quantSpec", [1]), "packed"),
        (lambda _, g: setattr(g.operators[0].builtinOptions, "fusedActivationFunction", 9), "9"),
        (lambda model, _: setattr(model, "version", 2), "version 2 of the TFLite schema"),
    ],
)
def test_a_field_that_changes_the_meaning_is_refused_by_name(change, words, tmp_path):
    with pytest.raises(InputError, match=words):
        load(tmp_path, rewritten(dense_layer(), change))


def test_a_fault_of_ours_is_not_reported_as_the_models(tmp_path, monkeypatch):
    monkeypatch.setitem(TFLITE_IMPORTS, "MUL", lambda node: [][0])
    with pytest.raises(IndexError):
        load(tmp_path, product_of_two().content())


def malformed(file, rng):
    """The file with one operator given another kind, other inputs, or a tensor of another rank."""
    operator = file.operators[rng.integers(len(file.operators))]
    tensor = file.tensors[rng.choice([*operator.inputs, *operator.outputs])]
    way = rng.integers(5)
    if way == 0:
        operator.kind = str(rng.choice(sorted(filter(str.isupper, TFLITE_IMPORTS))))
    elif way == 1:
        operator.inputs = rng.integers(-1, len(file.tensors), rng.integers(4)).tolist()
    elif way == 2:
        operator.outputs += rng.integers(len(file.tensors), size=1).tolist()
    elif way == 3 and tensor.data is not None:
        tensor.data = rng.integers(-2, 5, tensor.data.shape).astype(tensor.data.dtype)
    else:
        tensor.shape = tuple(rng.choice([0, 1, 1, 1, 2, 3, 4, 4], rng.integers(6)).tolist())
        if tensor.data is not None or 0 in tensor.shape:
            values = [1] if tensor.data is None else tensor.data
            tensor.data = np.resize(values, tensor.shape).astype(tensor.dtype)
    return file


def test_malformed_graphs_are_imported_or_refused():
    """The importers catch no exception but their own refusals, so each checks what it reads."""
    rng, refused = np.random.default_rng(SEED), 0
    for dtype, case in product(("int8", "float32"), CONVERTED + INT8_ONLY + FLOAT_ONLY):
        if dtype == "float32" and case in INT8_ONLY:
            continue
        case(sketch := Sketch(dtype))
        file = read(sketch.content(), "")
        for _ in range(count(20, nightly=1000)):
            try:
                import_tflite(malformed(copy.deepcopy(file), rng))
            except InputError:
                refused += 1
    assert refused > 500
