"""Well-known network shapes with seeded random weights, for cycle counts."""

from tb.networks import Network


def _separable(net, x, channels, stride=1, kernel=3):
    return net.conv(net.depthwise(x, kernel, stride=stride, relu=True), channels, 1, relu=True)


def _head(net, x, classes):
    return net.graph(net.dense(net.mean(x), classes))


def mobilenet_v1(width=0.5, size=128, classes=100):
    net = Network()
    x = net.conv(net.input((size, size, 3)), int(32 * width), stride=2, relu=True)
    stages = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5]
    for channels, stride in [*stages, (1024, 2), (1024, 1)]:
        x = _separable(net, x, int(channels * width), stride)
    return _head(net, x, classes)


def mobilenet_v2(width=0.35, size=96, classes=100):
    def scaled(channels):
        return max(8, round(channels * width / 8) * 8)

    net = Network()
    x = net.conv(net.input((size, size, 3)), max(16, scaled(32)), stride=2, relu=True)
    x = net.conv(net.depthwise(x, relu=True), scaled(16), 1)
    stages = [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for channels, blocks, stride in stages:
        for block in range(blocks):
            y = net.conv(x, 6 * x.shape[2], 1, relu=True)
            y = net.depthwise(y, stride=1 if block else stride, relu=True)
            y = net.conv(y, scaled(channels), 1)
            x = net.add(x, y) if block else y
    return _head(net, net.conv(x, 1280, 1, relu=True), classes)


def _squeezed_and_excited(net, x):
    squeezed = net.dense(net.mean(x), max(8, round(x.shape[2] / 32) * 8), relu=True)
    return net.multiply(x, net.lookup(net.dense(squeezed, x.shape[2]), "sigmoid"))


# Each block's kernel, expanded channels, output channels and stride. It has a squeeze and
# excitation if its letters have an e, and hard swish if they have an h.
V3_SMALL = [
    *[(3, 16, 16, 2, "e"), (3, 72, 24, 2, ""), (3, 88, 24, 1, ""), (5, 96, 40, 2, "eh")],
    *[(5, 240, 40, 1, "eh")] * 2,
    *[(5, 120, 48, 1, "eh"), (5, 144, 48, 1, "eh"), (5, 288, 96, 2, "eh")],
    *[(5, 576, 96, 1, "eh")] * 2,
]
V3_LARGE = [
    *[(3, 16, 16, 1, ""), (3, 64, 24, 2, ""), (3, 72, 24, 1, ""), (5, 72, 40, 2, "e")],
    *[(5, 120, 40, 1, "e")] * 2,
    *[(3, 240, 80, 2, "h"), (3, 200, 80, 1, "h"), (3, 184, 80, 1, "h"), (3, 184, 80, 1, "h")],
    *[(3, 480, 112, 1, "eh"), (3, 672, 112, 1, "eh"), (5, 672, 160, 2, "eh")],
    *[(5, 960, 160, 1, "eh")] * 2,
]


def mobilenet_v3(blocks=V3_SMALL, size=128, hidden=1024, classes=100):
    net = Network()

    def activated(layer, *arguments, swish=True, **options):
        y = layer(*arguments, relu=not swish, **options)
        return net.lookup(y, "hard_swish") if swish else y

    x = activated(net.conv, net.input((size, size, 3)), 16, stride=2)
    for kernel, expanded, channels, stride, letters in blocks:
        swish = "h" in letters
        y = x if expanded == x.shape[2] else activated(net.conv, x, expanded, 1, swish=swish)
        y = activated(net.depthwise, y, kernel, stride=stride, swish=swish)
        y = net.conv(_squeezed_and_excited(net, y) if "e" in letters else y, channels, 1)
        x = net.add(x, y) if y.shape == x.shape else y
    x = net.mean(activated(net.conv, x, 6 * x.shape[2], 1))
    return net.graph(net.dense(activated(net.dense, x, hidden), classes))


def resnet(blocks=3, widths=(16, 32, 64), size=32, classes=10):
    """With a large input it has the ImageNet stem."""
    net = Network()
    x = net.input((size, size, 3))
    if size > 64:
        x = net.max_pool(net.conv(x, widths[0], 7, 2, relu=True), 3, 2, "same")
    else:
        x = net.conv(x, widths[0], relu=True)
    for channels in widths:
        for _ in range(blocks):
            stride = 1 if channels == x.shape[2] else 2
            y = net.conv(net.conv(x, channels, stride=stride, relu=True), channels)
            x = net.add(x if stride == 1 else net.conv(x, channels, 1, 2), y, relu=True)
    return _head(net, x, classes)


def vgg(widths=(32, 64, 128), convs=2, shape=(32, 32, 3), hidden=128):
    net = Network()
    x = net.input(shape)
    for channels in widths:
        for _ in range(convs):
            x = net.conv(x, channels, relu=True)
        x = net.max_pool(x)
    return net.graph(net.dense(net.dense(x, hidden, relu=True), 10))


def lenet():
    net = Network()
    x = net.max_pool(net.conv(net.input((28, 28, 1)), 6, 5, relu=True))
    x = net.max_pool(net.conv(x, 16, 5, padding="valid", relu=True))
    return net.graph(net.dense(net.dense(net.dense(x, 120, relu=True), 84, relu=True), 10))


def ds_cnn(channels=172, blocks=4):
    net = Network()
    x = net.conv(net.input((49, 10, 1)), channels, (10, 4), (2, 1), relu=True)
    for block in range(blocks):
        x = _separable(net, x, channels, 1 if block else 2)
    return _head(net, x, 12)


def keyword_cnn(first, second):
    net = Network()
    x = net.conv(net.input((49, 10, 1)), first, (10, 4), padding="valid", relu=True)
    x = net.conv(x, second, (10, 4), (2, 1), padding="valid", relu=True)
    return net.graph(net.dense(net.dense(net.dense(x, 16), 128, relu=True), 12))


def micro_speech():
    net = Network()
    return net.graph(net.dense(net.conv(net.input((49, 40, 1)), 8, (10, 8), 2, relu=True), 4))


def two_conv_keywords():
    net = Network()
    x = net.max_pool(net.conv(net.input((49, 40, 1)), 64, (20, 8), relu=True))
    return net.graph(net.dense(net.conv(x, 64, (10, 4), relu=True), 12))


def tc_resnet(widths=(16, 24, 32, 48), blocks=1):
    """Convolutions along time, with a frame's 40 coefficients as channels."""
    net = Network()
    x = net.conv(net.input((98, 1, 40)), widths[0], (3, 1))
    for channels in widths[1:]:
        for block in range(blocks):
            stride = (1 if block else 2, 1)
            y = net.conv(net.conv(x, channels, (9, 1), stride, relu=True), channels, (9, 1))
            x = net.add(x if block else net.conv(x, channels, 1, stride, relu=True), y, relu=True)
    return _head(net, x, 12)


def conv_1d():
    net = Network()
    x = net.input((1, 512, 6))
    for channels, kernel in ((24, 7), (32, 5), (48, 5), (64, 3)):
        x = net.max_pool(net.conv(x, channels, (1, kernel), relu=True), (1, 2))
    return _head(net, x, 6)


def channel_shuffle(net, x, groups=2):
    height, width, channels = x.shape
    apart = net.reshape(x, (height * width, groups, channels // groups))
    return net.reshape(net.transpose(apart, (0, 2, 1)), x.shape)


def shufflenet_v2(widths=(116, 232, 464), size=128, classes=100):
    net = Network()
    x = net.max_pool(net.conv(net.input((size, size, 3)), 24, stride=2, relu=True), 3, 2, "same")
    for width, blocks in zip(widths, (4, 8, 4), strict=True):
        half = width // 2
        branches = [_separable(net, y, half, 2) for y in (x, net.conv(x, half, 1, relu=True))]
        x = channel_shuffle(net, net.concat(branches))
        for _ in range(blocks - 1):
            kept, y = (net.slice(x, (0, 0, first), (*x.shape[:2], half)) for first in (0, half))
            y = _separable(net, net.conv(y, half, 1, relu=True), half)
            x = channel_shuffle(net, net.concat([kept, y]))
    return _head(net, net.conv(x, 1024, 1, relu=True), classes)


ZOO = {
    "LeNet-5": lenet,
    "CNN, 3 convs, 48 x 48": lambda: vgg((8, 16, 32), 1, (48, 48, 1), 64),
    "CNN, 3 convs, CIFAR": lambda: vgg((32, 32, 64), 1, hidden=64),
    "VGG, 6 convs, CIFAR": vgg,
    "1-D CNN": conv_1d,
    "ResNet-20": resnet,
    "DS-CNN, medium": ds_cnn,
    "MobileNetV1 0.25, 128 x 128": lambda: mobilenet_v1(0.25),
    "MobileNetV1 0.5, 128 x 128": mobilenet_v1,
    "MobileNetV2 0.35, 96 x 96": mobilenet_v2,
    "MobileNetV2 0.5, 128 x 128": lambda: mobilenet_v2(0.5, 128),
}

# The shapes of public models. The MobileNets have ImageNet's 1,001 classes.
HELD_OUT = {
    "MobileNetV1 0.25, 160 x 160": lambda: mobilenet_v1(0.25, 160, 1001),
    "MobileNetV1 0.5, 160 x 160": lambda: mobilenet_v1(0.5, 160, 1001),
    "MobileNetV1 0.75, 128 x 128": lambda: mobilenet_v1(0.75, 128, 1001),
    "MobileNetV2 0.35, 160 x 160": lambda: mobilenet_v2(0.35, 160, 1001),
    "MobileNetV2 0.75, 160 x 160": lambda: mobilenet_v2(0.75, 160, 1001),
    "MobileNetV2 1.0, 96 x 96": lambda: mobilenet_v2(1, 96, 1001),
    "MobileNetV3-Small, 160 x 160": lambda: mobilenet_v3(V3_SMALL, 160, 1024, 1001),
    "MobileNetV3-Large, 128 x 128": lambda: mobilenet_v3(V3_LARGE, 128, 1280, 1001),
    "ResNet-8, 2.5 times as wide": lambda: resnet(1, (40, 80, 160)),
    "ResNet-14, twice as wide": lambda: resnet(2, (32, 64, 128)),
    "DS-CNN, small": lambda: ds_cnn(64, 4),
    "DS-CNN, large": lambda: ds_cnn(276, 5),
    "Keyword CNN, small": lambda: keyword_cnn(28, 30),
    "Keyword CNN, medium": lambda: keyword_cnn(64, 48),
    "Keyword CNN, 20 x 8 kernel": two_conv_keywords,
    "Micro speech": micro_speech,
    "TC-ResNet8": tc_resnet,
    "TC-ResNet14, 1.5 times as wide": lambda: tc_resnet((24, 36, 48, 72), 2),
}
