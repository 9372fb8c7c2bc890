"""Each engine's simulated cycles as time at 100 MHz, beside float PyTorch on one thread here."""

import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import nn

import goldgate
from goldgate.diagnose.simulate import simulate
from goldgate.flows.prepare import prepare
from goldgate.golden.graph import Graph
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.movement import Reshape
from goldgate.golden.ops.pooling import MaxPool
from goldgate.report.progress import Progress
from goldgate.runs.target import Target
from scripts.benchmarks import table
from tb.lstm.networks import forecaster

BATCH = 100
CYCLES_A_MICROSECOND = 100

Row = tuple[str, str, float, float]  # the engine, the job, its cycles, and PyTorch's microseconds


def microseconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=20, repeat=10)) / 20 * 1e6


def in_float(graph: Graph) -> nn.Sequential:
    """The same shapes in float. Time does not depend on the weights."""
    stages: list[nn.Module] = []
    for layer in graph.layers:
        if isinstance(layer, Conv) and layer.output.shape[:2] == (1, 1):
            stages += [nn.Flatten(), nn.Linear(layer.weights[0].size, len(layer.weights))]
        elif isinstance(layer, Conv):
            window, sizes = layer.window, (layer.inputs[0].shape[2], len(layer.weights))
            stages += [nn.Conv2d(*sizes, window.kernel, window.stride, window.padding[::2])]
            stages += [nn.ReLU()]
        elif isinstance(layer, MaxPool):
            stages.append(nn.MaxPool2d(layer.window.kernel, layer.window.stride))
        else:
            assert isinstance(layer, Reshape), layer
    return nn.Sequential(*stages)


def inference(
    job: str, target: Target, network: Callable[[torch.Tensor], object], shape: tuple[int, ...]
) -> Iterator[Row]:
    with Progress() as progress:
        report = simulate(target, progress).report
    assert report["bit_exact"]
    for what, key, count in (("one alone", "latency", 1), ("each in a batch", "interval", BATCH)):
        samples = torch.randn(count, *shape)
        with torch.inference_mode():
            spent = microseconds(lambda: network(samples)) / count  # noqa: B023
        yield target.engine.name, f"{job}, {what}", report["cycles"][key], spent


def training() -> Row:
    result = goldgate.train("digits", boards=1, epochs=1)
    inputs, hidden, outputs = result.layers
    network = nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs))
    optimizer = torch.optim.SGD(network.parameters(), result.lr, result.momentum)
    samples, targets = torch.randn(result.batch, inputs), torch.rand(result.batch, outputs)

    def step() -> None:
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(network(samples), targets))
        optimizer.step()

    job = f"a step of {result.batch} digits on one board"
    return "mlp", job, result.cycles["step"], microseconds(step)


def main(data: Path | None) -> str:
    torch.set_num_threads(1)
    found: list[Row] = []
    for engine in ("array", "stream"):
        files = "examples/mnist_int8.onnx", "examples/mnist_500.npz"
        target = prepare(*files, engine=engine, calibrate=files[1], limit=BATCH).target
        found += inference("MNIST", target, in_float(target.graph), (1, 28, 28))
    generated, lstm, head = (
        forecaster(1, 12, 32),
        nn.LSTM(1, 32, batch_first=True),
        nn.Linear(32, 1),
    )
    target = Target.choose(generated.graph(), generated.samples(BATCH), "lstm")
    found += inference("a forecast", target, lambda x: head(lstm(x)[0][:, -1]), (12, 1))
    rows = [
        [engine, job, round(cycles), f"{cycles / CYCLES_A_MICROSECOND:.1f}", f"{theirs:.1f}"]
        for engine, job, cycles, theirs in [*found, training()]
    ]
    return table(["engine", "job", "cycles", "us at 100 MHz", "us in PyTorch"], rows)
