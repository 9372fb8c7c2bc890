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
