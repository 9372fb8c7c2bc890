"""Train the accurate MNIST network, mnist_int8.onnx: three 3x3 convolutions, 8,778 parameters."""

from collections import OrderedDict

import mnist
from torch import nn


def network() -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    for number, (inputs, outputs) in enumerate([(1, 8), (8, 16), (16, 32)], 1):
        layers[f"conv{number}"] = nn.Conv2d(inputs, outputs, 3, bias=False)
        layers[f"norm{number}"] = nn.BatchNorm2d(outputs)
        layers[f"relu{number}"] = nn.ReLU()
        if number < 3:
            layers[f"pool{number}"] = nn.MaxPool2d(2)
    layers["flatten"] = nn.Flatten()
    layers["linear"] = nn.Linear(32 * 3 * 3, 10)
    return nn.Sequential(layers)


if __name__ == "__main__":
    options = mnist.parser(__doc__).parse_args()
    path = options.out / "mnist_int8.onnx"
    mnist.train(network, options.mnist, path, epochs=10, learning_rate=0.02, shifted=True)
