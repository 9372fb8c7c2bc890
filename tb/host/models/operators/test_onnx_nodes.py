"""The ONNX package's own node tests, for every operator that is imported.

A case may be refused, but none may give a wrong result or crash.
"""

import warnings
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from goldgate.engines.array.engine import ENGINE
from goldgate.errors import InputError
from goldgate.golden import decode
from goldgate.models import quantize, read_model
from goldgate.models.ops.registry import ONNX_IMPORTS
from tb.host.models.onnx_files import snr
from tb.host.models.operators.checks import assert_compiles

pytestmark = [pytest.mark.nightly, pytest.mark.filterwarnings("ignore")]
OPERATORS = sorted(name for name in ONNX_IMPORTS if "." not in name)
LEAST_DB = 30  # in int16, where a table of a steep function is the worst
OPSETS = 7, 24  # a case has the opset that last changed its operator, which ONNX Runtime may lack
# An int16 log-softmax ends at -64, and an interpolated table has a ramp at each step of Round.
BEYOND_INT16 = {"test_logsoftmax_large_finite_gap", "test_round"}


@cache
def cases():
    """Those that are a single node, by its operator."""
    from onnx.backend.test.case.node import collect_testcases

    found = defaultdict(list)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for case in collect_testcases(None):
            if len(case.model.graph.node) == 1:
                found[case.model.graph.node[0].op_type].append(case)
    return found


def _array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def for_one_sample(case, inputs, computed):
    """The first `computed` inputs and the outputs gain a batch axis. Others become constants."""
    graph, first = case.model.graph, numpy_helper.from_array(np.array([0]), "first axis")
    opset = int(np.clip(max(entry.version for entry in case.model.opset_import), *OPSETS))
    given, constants, nodes = [], [first], []

    def along_the_batch(kind, source, result):
        if opset < 13:
            return helper.make_node(kind, [source], [result], axes=[0])
        return helper.make_node(kind, [source, first.name], [result])

    for value, data in zip(graph.input, inputs, strict=True):
        if len(given) < computed:
            dtype = value.type.tensor_type.elem_type
            given.append(helper.make_tensor_value_info(f"{value.name} in", dtype, (1, *data.shape)))
            nodes.append(along_the_batch("Squeeze", given[-1].name, value.name))
        else:
            constants.append(numpy_helper.from_array(data, value.name))
    results = [onnx.ValueInfoProto(name=f"{value.name} out") for value in graph.output]
    nodes += graph.node
    nodes += [along_the_batch("Unsqueeze", x.name, f"{x.name} out") for x in graph.output]
    wrapped = helper.make_graph(nodes, case.name, given, results, constants)
    return helper.make_model(wrapped, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def check(path, inputs, expected, as_integers):
    """Raises `InputError` for a refusal. A model that is read must then be right."""
    source = read_model(path)
    pairs = zip(source.inputs, inputs, strict=True)
    samples = [values.reshape(1, *port.shape).astype(port.dtype) for port, values in pairs]
    for port, values in zip(source.inputs, samples, strict=True):
        if port.choices and not 0 <= values.min() <= values.max() < port.choices:
            raise InputError("the readers refuse such indices")
    expected = [values.astype(np.float64).ravel() for values in expected]
    if not source.quantized:
        for found, wanted in zip(source.run_float(samples), expected, strict=True):
            loose = 1e-2 if inputs[0].dtype == np.float16 else 1e-3
            np.testing.assert_allclose(found.ravel(), wanted, loose, loose)
    if not (as_integers and all(np.isfinite(values).all() for values in (*samples, *expected))):
        return
    try:
        model = quantize(source, samples, None if source.quantized else "int16")
    except InputError as error:
        assert "differs" not in str(error)
        raise
    if not source.quantized:  # large inputs lose their small differences in any 16 bits
        codes = zip(model.graph.inputs, model.encode(samples), strict=True)
        expected = [x.ravel() for x in model.source.run_float([decode(*each) for each in codes])]
    for found, wanted in zip(model.run_golden(samples), expected, strict=True):
        close = np.abs(found.ravel() - wanted).max() <= (1 if found.dtype.itemsize == 1 else 1e-3)
        assert close or snr(found.ravel(), wanted) > LEAST_DB
    if not ENGINE.refusals(model.graph, ENGINE.configure(format=model.graph.hardware_format)):
        assert_compiles(model, samples)


@pytest.mark.parametrize("operator", OPERATORS)
def test_no_node_test_is_wrong(operator, tmp_path):
    outcomes, wrong, path = Counter(), [], tmp_path / "node.onnx"
    for case in cases()[operator]:
        inputs, expected = ([_array(x) for x in values] for values in case.data_sets[0])
        if not all(isinstance(x, np.ndarray | np.generic) for x in (*inputs, *expected)):
            continue  # sequences and optional values
        inputs, expected = ([np.asarray(x) for x in values] for values in (inputs, expected))
        for computed in range(1, min(len(inputs), 3) + 1):
            onnx.save(for_one_sample(case, inputs, computed), path)
            try:
                check(path, inputs[:computed], expected, case.name not in BEYOND_INT16)
                outcomes["right"] += 1
            except InputError as refusal:
                outcomes["refused"] += 1
                print(case.name, computed, refusal)
            except Exception as error:
                wrong.append(f"{case.name} with {computed} computed inputs: {error!r:.300}")
    print(operator, dict(outcomes))
    assert not wrong, "\n".join(wrong)
    assert outcomes["right"] or not outcomes
