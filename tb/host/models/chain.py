"""Takes a random PyTorch network through all three verdicts."""

import torch

from goldgate.models import quantize, read_model
from tb.array.cases import check
from tb.host.models.oracle import assert_export_matches
from tb.host.models.torch_networks import RandomNetwork

CALIBRATION_SAMPLES = 8


def check_network(seed, bus, config, samples=2):
    """The float graph against PyTorch, and the golden model against TFLite Micro and the RTL."""

    network = RandomNetwork(seed)
    source = read_model(network, network.shapes)
    inputs = source.random_samples(CALIBRATION_SAMPLES, seed)
    model = quantize(source, inputs, config.format)
    assert model.agreement.framework == "PyTorch"
    fresh = source.random_samples(samples, seed + 1)
    with torch.no_grad():
        wanted = network(*map(torch.tensor, fresh))
    for found, tensor in zip(source.run_float(fresh), wanted, strict=True):
        assert found.shape == tensor.shape
        if tensor.is_floating_point():
            assert abs(found - tensor.numpy()).max() <= 1e-4 * max(tensor.abs().max(), 1)
    if config.format.name == "int8":
        assert_export_matches(model.graph, fresh, 1 << 22)
    check(bus, config, model.graph, codes=model.encode(fresh))
    return model
