"""Takes a small model through the import, the quantizer, TFLite Micro and the array's compiler."""

import numpy as np
import torch

from goldgate.engines.array.engine import ENGINE
from goldgate.models import quantize, read_model
from goldgate.sim.scoreboard import assert_matches
from tb.host.models.onnx_files import snr
from tb.host.models.oracle import assert_export_matches, assert_import_matches
from tb.host.models.tflite_files import load


def normal(*shape):
    return np.random.default_rng(sum(shape)).standard_normal((16, *shape), np.float32)


def assert_compiles(model, samples):
    """The array's program, on the instruction model, gives the golden model's codes."""
    graph, codes = model.graph, model.encode([values[:2] for values in samples])
    config = ENGINE.configure(format=graph.hardware_format)
    assert ENGINE.refusals(graph, config) == []
    assert_matches(graph, codes, ENGINE.instruction_model.run(ENGINE.compile(graph, config), codes))


def check_module(module, *samples, format="int8", least_db=28, path=None, exported=True):
    """`path` is the module's ONNX file, if that is what is imported."""
    masks = [place for place, values in enumerate(samples) if values.dtype == bool]
    source = read_model(path or module.eval(), [x.shape[1:] for x in samples], masks=masks)
    reals = [values.astype(np.float32) for values in samples]
    model = quantize(source, reals, format)
    with torch.no_grad():
        wanted = module(*map(torch.tensor, samples)).numpy()
    np.testing.assert_allclose(
        source.run_float(reals)[0], wanted, atol=1e-4 * max(abs(wanted).max(), 1)
    )
    assert snr(model.run_golden(reals)[0], wanted) > least_db
    if format == "int8" and exported:
        pairs = zip(model.graph.inputs, reals, strict=True)
        given = [x[:2].astype(np.int32 if port.kind == "indices" else "f4") for port, x in pairs]
        assert_export_matches(model.graph, given, 1 << 22)
    assert_compiles(model, reals)
    return model


def check_sketch(sketch, folder, samples=None):
    """An int8 TFLite file gives TFLite Micro's codes in every tensor."""
    model = load(folder, sketch.content())
    samples = samples or model.source.random_samples(8)
    assert model.source.float_graph.exact
    assert_import_matches(model, sketch.content(), samples)
    assert_compiles(model, samples)
    return model
