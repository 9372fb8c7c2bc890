"""One frame a call: which inputs are states, and how they are calibrated."""

import numpy as np
import pytest
import torch
from torch import nn

from goldgate import golden
from goldgate.engines.array.engine import ENGINE
from goldgate.errors import InputError
from goldgate.flows.prepare import prepare
from tb.host.models.onnx_files import snr
from tb.sequence_networks import STREAMING, Net, normal, streamed

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def outputs_of(prepared):
    """From the program alone, which is given no state."""
    graph, codes = prepared.target.graph, prepared.target.codes
    found = ENGINE.instruction_model.run(ENGINE.compile(graph, prepared.target.config), codes[:1])
    return golden.decode(graph.outputs[0], found[graph.outputs[0].tensor.name])


@pytest.mark.parametrize("name", STREAMING)
def test_a_stream_follows_pytorch(name):
    torch.manual_seed(0)
    module, inputs = STREAMING[name]()
    states = [f"input_{number}" for number in range(1, len(inputs))]
    found, wanted = outputs_of(prepare(module, inputs, state=states)), streamed(module, inputs)
    assert snr(found.reshape(wanted.shape), wanted) > 33


@pytest.fixture
def exported(tmp_path):
    torch.manual_seed(0)
    module, inputs = STREAMING["lstm_cell"]()
    example, path = tuple(torch.tensor(x[:1]) for x in inputs.values()), tmp_path / "cell.onnx"
    names = {"input_names": ["x", "h", "c"], "output_names": ["y", "next_h", "next_c"]}
    torch.onnx.export(module, example, path, dynamo=False, **names)
    return path, inputs["x0"], streamed(module, inputs)


@pytest.mark.parametrize("state", [None, "h,c", "c=next_c,h=next_h"])
def test_a_file_needs_only_its_frames(exported, state):
    path, frames, wanted = exported
    prepared = prepare(path, frames, state=state)
    assert snr(outputs_of(prepared), wanted) > 33
    assert any("--state h=next_h,c=next_c" in note for note in prepared.notes)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("hidden", "the inputs are x, h, c"),
        ("h=out", "the outputs are y, next_h, next_c"),
        ("h=y", "cannot be the next value"),
        ("x", "no output of its shape"),
    ],
)
def test_wrong_states_are_explained(exported, state, message):
    with pytest.raises(InputError, match=message):
        prepare(*exported[:2], state=state)


def test_states_of_the_users_own_are_not_dropped():
    module = Net(lambda s, x, h: s.cell(x, h), cell=nn.GRUCell(3, 4))
    with pytest.raises(InputError, match="starts at zero"):
        prepare(module, {"x0": normal(3), "x1": np.ones((32, 4))}, state="input_1")


def test_a_zero_state_is_calibrated_for_a_host_that_carries_it():
    torch.manual_seed(0)
    module, inputs = STREAMING["gru"]()
    model = prepare(module, inputs).model
    assert not model.graph.states
    state, outputs = inputs["x1"][:1], []
    for frame in inputs["x0"]:
        output, state = model.run_golden([frame[None], state])
        outputs.append(output[0])
    assert snr(np.stack(outputs), streamed(module, inputs)) > 28


def test_states_in_the_users_file_do_not_make_a_stream(exported):
    """An array named `x` hides the others, and these must not then be replaced unnoticed."""
    path, frames, _ = exported
    states = dict.fromkeys("hc", np.ones((len(frames), 8), np.float32))
    with pytest.raises(InputError, match="the model takes x, h, c"):
        prepare(path, {"x": frames, **states})
