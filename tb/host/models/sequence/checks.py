"""What the tests of recurrent layers and attention share. They need no simulator."""

from pathlib import Path

from goldgate import golden
from goldgate.engines.array.engine import ENGINE
from goldgate.flows.prepare import prepare
from goldgate.sim.scoreboard import assert_matches
from tb.host.models.onnx_files import snr

FILES = Path(__file__).parent / "files"


def on_the_array(model, samples=None, floor_db=27, **options):
    """The graph, once its outputs are near the framework's and its program gives its codes."""
    prepared = prepare(model, samples, engine="array", **options)
    graph, codes = prepared.target.graph, prepared.target.codes
    found = golden.run(graph, codes)
    wanted = prepared.model.source.framework.run(prepared.samples).outputs
    for port, values in zip(graph.outputs, wanted, strict=True):
        assert (
            snr(golden.decode(port, found[port.tensor.name]).reshape(values.shape), values)
            > floor_db
        )
    assert_program_matches(prepared.target)
    return graph


def kinds(graph):
    return [layer.kind for layer in graph.layers]


def assert_program_matches(target):
    program, few = ENGINE.compile(target.graph, target.config), [each[:2] for each in target.codes]
    assert_matches(target.graph, few, ENGINE.instruction_model.run(program, few))
