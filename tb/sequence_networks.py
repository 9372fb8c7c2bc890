"""Recurrent networks and transformers in PyTorch, as users write them."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F


class Net(nn.Module):
    """Named layers, and a function that is given the module and its inputs."""

    def __init__(self, body, **layers):
        super().__init__()
        self.body = body
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, *inputs):
        return self.body(self, *inputs)


def normal(*shape, count=32):
    return np.random.default_rng(sum(shape)).standard_normal((count, *shape), np.float32)


def last_step(recurrent, classes):
    width = recurrent.hidden_size * (1 + recurrent.bidirectional)
    head = nn.Linear(width, classes)
    return Net(lambda s, x: s.head(s.loop(x)[0][:, -1]), loop=recurrent, head=head)


def conv_lstm(features=6, filters=32, units=64, classes=6):
    convs = nn.Sequential(
        nn.Conv1d(features, filters, 5),
        nn.ReLU(),
        nn.MaxPool1d(2),
        nn.Conv1d(filters, filters, 5),
        nn.ReLU(),
    )
    rest = last_step(nn.LSTM(filters, units, batch_first=True), classes)
    return Net(lambda s, x: s.rest(s.convs(x.mT).mT), convs=convs, rest=rest)


def layers(width, heads, hidden, count, **options):
    def layer():
        return nn.TransformerEncoderLayer(width, heads, hidden, batch_first=True, **options)

    stack = nn.TransformerEncoder(layer(), count, enable_nested_tensor=False)
    stack.layers = nn.ModuleList(layer() for _ in range(count))  # or all have the same weights
    return stack


def encoder(features, width, heads, hidden, count, classes=12):
    """A linear layer, blocks that normalize first, a mean over the tokens, and a linear layer."""
    return Net(
        lambda s, x: s.head(s.norm(s.blocks(s.embed(x))).mean(1)),
        embed=nn.Linear(features, width),
        blocks=layers(width, heads, hidden, count, activation="gelu", norm_first=True),
        norm=nn.LayerNorm(width),
        head=nn.Linear(width, classes),
    )


def fused_attention(width, heads, attend):
    """As timm writes it, with one layer for the queries, keys and values."""

    def body(s, x):
        batch, tokens, _ = x.shape
        q, k, v = s.qkv(x).reshape(batch, tokens, 3, heads, -1).permute(2, 0, 3, 1, 4).unbind(0)
        return s.proj(attend(q, k, v).transpose(1, 2).reshape(batch, tokens, width))

    return Net(body, qkv=nn.Linear(width, 3 * width), proj=nn.Linear(width, width))


def _by_hand(q, k, v):
    return ((q * q.shape[-1] ** -0.5) @ k.mT).softmax(-1) @ v


def _filled(q, k, v):
    scores = torch.einsum("bhid,bhjd->bhij", q, k) / 4
    later = torch.ones(scores.shape[-2:]).tril() == 0
    return torch.einsum("bhij,bhjd->bhid", scores.masked_fill(later, -torch.inf).softmax(-1), v)


def vision_transformer(size=28, patch=7, width=32, heads=2, count=2, classes=10):
    def body(s, x):
        x = s.patches(x).flatten(2).mT
        x = torch.cat([s.token.expand(x.shape[0], -1, -1), x], 1) + s.positions
        for first, attention, second, mlp in s.blocks:
            x = x + attention(first(x))
            x = x + mlp(second(x))
        return s.head(s.norm(x)[:, 0])

    def block():
        mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        attention = fused_attention(width, heads, F.scaled_dot_product_attention)
        return nn.ModuleList([nn.LayerNorm(width), attention, nn.LayerNorm(width), mlp])

    return Net(
        body,
        patches=nn.Conv2d(1, width, patch, patch),
        token=nn.Parameter(0.1 * torch.randn(1, 1, width)),
        positions=nn.Parameter(0.1 * torch.randn(1, 1 + (size // patch) ** 2, width)),
        blocks=nn.ModuleList(block() for _ in range(count)),
        norm=nn.LayerNorm(width),
        head=nn.Linear(width, classes),
    )


def called_in_a_loop(cell, *, backwards=False):
    def body(s, x):
        state, outputs = None, []
        for step in x.unbind(1)[:: -1 if backwards else 1]:
            state = s.cell(step, state)
            outputs.append(state[0] if isinstance(state, tuple) else state)
        return torch.stack(outputs[:: -1 if backwards else 1], 1)

    return Net(body, cell=cell)


def _own_cell(s, x):
    """A gated cell that no framework has, which joins its input and its state."""
    hidden = torch.zeros(x.shape[0], 8)
    for step in range(x.shape[1]):
        keep, show = torch.sigmoid(s.gates(torch.cat([x[:, step], hidden], 1))).chunk(2, 1)
        hidden = keep * hidden + (1 - keep) * torch.tanh(s.new(x[:, step])) * show
    return hidden


def padded(tokens, width):
    """Samples, and a mask that is true where they are padding."""
    padding = np.arange(tokens) >= 2 + np.arange(32)[:, None] % (tokens - 1)
    return {"x0": normal(tokens, width), "x1": padding}


def _states_from_a_layer(s, x):
    hidden = torch.tanh(s.first(x[:, 0]))[None]
    every, (last, cell) = s.loop(x, (hidden, 3 * hidden))
    return every.mean(1), last[0], cell[0]


def _causal_and_padded(s, x, padding):
    later = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1)
    return s.blocks(x, mask=later, src_key_padding_mask=padding)


def _shared_keys(s, x):
    q = s.q(x).unflatten(-1, (4, 8)).transpose(1, 2)
    return _by_hand(q, s.k(x)[:, None], s.v(x)[:, None]).transpose(1, 2).flatten(2)


def _sdpa(**options):
    return lambda q, k, v: F.scaled_dot_product_attention(q, k, v, **options)


# Each gives a module and its samples.
RECURRENT = {
    "gru": lambda: (last_step(nn.GRU(5, 20, batch_first=True), 4), normal(9, 5)),
    "gru_stacked_both_ways": lambda: (nn.GRU(3, 6, 2, bidirectional=True), normal(7, 3)),
    "rnn": lambda: (last_step(nn.RNN(4, 17, batch_first=True), 3), normal(6, 4)),
    "rnn_relu": lambda: (nn.RNN(4, 9, nonlinearity="relu", batch_first=True), normal(6, 4)),
    "lstm_both_ways": lambda: (
        last_step(nn.LSTM(3, 8, 2, batch_first=True, bidirectional=True), 4),
        normal(6, 3),
    ),
    "lstm_projected": lambda: (
        nn.LSTM(4, 8, 2, proj_size=5, bidirectional=True, batch_first=True),
        normal(6, 4),
    ),
    "conv_lstm": lambda: (conv_lstm(2, 8, 12, 3), normal(28, 2)),
    "states_from_a_layer": lambda: (
        Net(_states_from_a_layer, first=nn.Linear(3, 8), loop=nn.LSTM(3, 8, batch_first=True)),
        normal(5, 3),
    ),
    "lstm_cell_in_a_loop": lambda: (called_in_a_loop(nn.LSTMCell(3, 8)), normal(9, 3)),
    "gru_cell_backwards": lambda: (
        called_in_a_loop(nn.GRUCell(3, 8), backwards=True),
        normal(9, 3),
    ),
    "own_cell": lambda: (
        Net(_own_cell, gates=nn.Linear(11, 16), new=nn.Linear(3, 8)),
        normal(9, 3),
    ),
}
ATTENTION = {
    "multihead": lambda: (
        Net(lambda s, x: s.a(x, x, x)[0], a=nn.MultiheadAttention(32, 2, batch_first=True)),
        normal(9, 32),
    ),
    "multihead_steps_first": lambda: (
        Net(lambda s, x: s.a(x, x, x, need_weights=False)[0], a=nn.MultiheadAttention(16, 4)),
        normal(7, 16),
    ),
    "cross": lambda: (
        Net(lambda s, x, y: s.a(x, y, y)[0], a=nn.MultiheadAttention(16, 2, batch_first=True)),
        {"x0": normal(5, 16), "x1": normal(19, 16)},
    ),
    "by_hand": lambda: (fused_attention(48, 3, _by_hand), normal(18, 48)),
    "windows": lambda: (
        Net(
            lambda s, x: s.a(x.reshape(-1, 4, 32)).reshape(x.shape),
            a=fused_attention(32, 2, _sdpa()),
        ),
        normal(12, 32),
    ),
    "causal": lambda: (fused_attention(32, 2, _sdpa(is_causal=True)), normal(11, 32)),
    "constant_mask": lambda: (
        fused_attention(32, 2, _sdpa(attn_mask=torch.ones(6, 6, dtype=torch.bool).triu(-1))),
        normal(6, 32),
    ),
    "masked_fill": lambda: (fused_attention(32, 2, _filled), normal(10, 32)),
    "shared_keys": lambda: (
        Net(_shared_keys, q=nn.Linear(12, 32), k=nn.Linear(12, 8), v=nn.Linear(12, 8)),
        normal(7, 12),
    ),
    "padded": lambda: (
        Net(
            lambda s, x, m: s.a(x, x, x, key_padding_mask=m, need_weights=False)[0],
            a=nn.MultiheadAttention(16, 2, batch_first=True),
        ),
        padded(8, 16),
    ),
    "encoder": lambda: (encoder(10, 32, 2, 48, 2), normal(12, 10)),
    "causal_and_padded": lambda: (
        Net(_causal_and_padded, blocks=layers(16, 2, 32, 2)),
        padded(8, 16),
    ),
    "vision_transformer": lambda: (vision_transformer(count=1), normal(1, 28, 28)),
}
NETWORKS = RECURRENT | ATTENTION


def _frames(shape, *states):
    zeros = {f"x{n}": np.zeros((40, *size), np.float32) for n, size in enumerate(states, 1)}
    return {"x0": normal(*shape, count=40), **zeros}


def _gru_frame(s, x, hidden):
    every, last = s.loop(x, hidden.transpose(0, 1))
    return s.head(every[:, -1]), last.transpose(0, 1)


def _lstm_cell_frame(s, x, *state):
    hidden, cell = s.cell(x, state)
    return s.head(hidden), hidden, cell


def _cached_conv_frame(s, x, cache):
    window = torch.cat([cache, x], 2)
    return s.conv(window), window[:, :, 2:]


STREAMING = {
    "gru": lambda: (
        Net(_gru_frame, loop=nn.GRU(3, 8, 2, batch_first=True), head=nn.Linear(8, 2)),
        _frames((1, 3), (2, 8)),
    ),
    "lstm_cell": lambda: (
        Net(_lstm_cell_frame, cell=nn.LSTMCell(3, 8), head=nn.Linear(8, 2)),
        _frames((3,), (8,), (8,)),
    ),
    "cached_conv": lambda: (
        Net(_cached_conv_frame, conv=nn.Conv1d(3, 4, 5)),
        _frames((3, 2), (3, 4)),
    ),
}


@torch.no_grad()
def streamed(module, inputs):
    """The module's first output for each frame, when it is given back its other outputs."""
    frames, *states = map(torch.tensor, inputs.values())
    states, outputs = [state[:1] for state in states], []
    for frame in frames:
        output, *states = module(frame[None], *states)
        outputs.append(output[0].numpy())
    return np.stack(outputs)
