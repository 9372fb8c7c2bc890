"""One frame a call: which inputs are states, and how they are calibrated."""

import numpy as np
import pytest
import torch
from torch import nn

from goldgate import golden
from goldgate.engines.array.engine import ENGINE
from goldgate.errors import InputError
from goldgate.flows.prepare import prepare
from goldgate.models.streaming import with_kept_states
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


def in_unlike_units(shape):
    """A linear cell whose state has two values near 100 in size, and two near 0.01."""
    torch.manual_seed(0)
    units = torch.tensor([100, 100, 0.01, 0.01])
    given, kept, head = nn.Linear(3, 4), nn.Linear(4, 4, bias=False), nn.Linear(4, 2)
    with torch.no_grad():
        given.weight *= units[:, None]
        given.bias *= units
        kept.weight *= units[:, None] / units
        head.weight /= units

    def frame(s, x, state):
        state = s.given(x) + s.kept(state.flatten(1))
        return s.head(state), state.reshape(-1, *shape)

    inputs = {"x0": normal(3, count=64), "x1": np.zeros((64, *shape), np.float32)}
    return Net(frame, given=given, kept=kept, head=head), inputs


@pytest.mark.parametrize("shape", [(4,), (2, 2)], ids=str)
@pytest.mark.parametrize(("format", "floor_db"), [(None, 33), ("int8", 25), ("int16", 55)])
def test_a_state_may_have_a_scale_for_each_value(shape, format, floor_db):
    module, inputs = in_unlike_units(shape)
    prepared = prepare(module, inputs, state="input_1", format=format)
    assert prepared.target.graph.inputs[1].channel_scaling
    assert snr(outputs_of(prepared), streamed(module, inputs)) > floor_db


def test_a_state_whose_zero_has_no_fixed_code_is_refused():
    module, inputs = in_unlike_units((4,))
    graph = prepare(module, inputs).model.graph
    assert graph.inputs[1].channel_scaling[0].any()
    with pytest.raises(InputError, match="cannot start at zero"):
        with_kept_states(graph, {1: 1})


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
