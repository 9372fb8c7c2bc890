"""The four MLPerf Tiny models, with their peers' published cycles and the array's targets."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np

from goldgate import golden
from goldgate.engines.array.engine import ENGINE
from goldgate.models import quantize, read_model
from goldgate.sim.scoreboard import assert_matches
from tb.array.cases import check
from tb.host.models.oracle import Micro, assert_import_matches
from tb.networks import random_codes


@dataclass(frozen=True)
class PublicModel:
    name: str
    file: str
    inputs: str
    zynq: int | None  # fpgaConvNet, measured
    ethos: tuple[int, int]  # Ethos-U55 with 256 MACs: measured, and Vela's estimate
    ethos_u85: dict[str, int]  # Vela's estimate, with as many MACs as each build has
    targets: dict[str, int]
    cold_targets: dict[str, int]  # for the first sample, which also fetches the weights
    ecp5_target_ms: float  # on the ULX3S 85F, with its SDRAM

    def path(self, data):
        return data / "mlperf-tiny" / self.file

    def samples(self, data, graph, count):
        """Real inputs, then seeded noise if there are too few, and the labels of the real ones."""
        stored = np.load(data / "mlperf-tiny" / self.inputs)
        real = stored["x"].reshape(-1, *graph.inputs[0].shape)[:count]
        noise = random_codes(graph, count - len(real))[0].reshape(-1, *real.shape[1:])
        return np.concatenate([real, noise]), stored["y"][:count]


MODELS = [
    PublicModel(
        "Keyword spotting",
        "kws_ref_model.tflite",
        "kws01_1000.npz",
        46_310,
        (54_500, 56_222),
        {"default": 40_347, "large": 27_076},
        {"default": 13_400, "large": 9_000},
        {"default": 14_700, "large": 10_300},
        0.15,
    ),
    PublicModel(
        "ResNet-8",
        "pretrainedResnet_quant.tflite",
        "cifar10_100.npz",
        58_813,
        (169_964, 107_151),
        {"default": 85_092, "large": 49_413},
        {"default": 47_500, "large": 26_500},
        {"default": 52_300, "large": 31_300},
        0.50,
    ),
    PublicModel(
        "Visual wake words",
        "vww_96_int8.tflite",
        "cfu_vww_4.npz",
        1_053_000,
        (181_009, 146_940),
        {"default": 117_653, "large": 70_293},
        {"default": 29_400, "large": 21_000},
        {"default": 42_400, "large": 34_000},
        0.45,
    ),
    PublicModel(
        "Autoencoder",
        "ad01_int8.tflite",
        "cfu_ad_6.npz",
        None,
        (66_000, 40_929),
        {"default": 22_200, "large": 13_451},
        {"default": 9_000, "large": 9_000},
        {"default": 20_500, "large": 28_000},
        0.35,
    ),
]


def measure(bus, config, graph):
    """The first sample's batch and a later one's, both checked."""
    codes = random_codes(graph, 1)
    with closing(ENGINE.driver(bus, ENGINE.compile(graph, config))) as driver:
        batches = driver.run(codes), driver.run(codes)
    for batch in batches:
        assert_matches(graph, codes, batch.outputs)
    return batches


def compare_with_tflite_micro(bus, config, path, samples, every_tensor=False):
    """The RTL's final outputs, which equal the golden model's and TFLite Micro's."""
    model = quantize(read_model(path))
    graph, (port,) = model.graph, model.graph.outputs
    batch = check(bus, config, graph, codes=model.encode([samples]), expose=every_tensor)
    outputs = golden.decode(port, golden.finish_on_host(graph, batch.outputs)[port.tensor.name])
    micro = Micro(path.read_bytes())
    for sample, output in zip(samples, outputs, strict=True):
        micro.invoke(sample)
        np.testing.assert_array_equal(output.ravel(), micro.output().ravel())
    if every_tensor:
        assert len(batch.outputs) >= len(graph.layers) - 1  # all but the host's softmax
        assert assert_import_matches(model, path.read_bytes(), [samples]) >= len(graph.layers)
    return outputs
