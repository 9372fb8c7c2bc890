"""Patterns that converters write. Each fills a `Sketch`, and may give the layers to expect."""

from tb.host.models.tflite_files import UNIT_STRIDE


def flatten_then_dense(s):
    x = s.reshape(s.conv(s.input(1, 2, 3, 2)), 1, 24)
    s.add(
        "FULLY_CONNECTED",
        [x, *s.parameters(5, 24, per_channel=False)],
        (1, 5),
        FusedActivationFunction=1,
    )
    return ["Conv", "Conv"]


def dense_over_rows(s):
    inputs = [s.input(1, 6, 7), s.parameters(5, 7)[0], -1]
    s.add("FULLY_CONNECTED", inputs, (1, 6, 5), KeepNumDims=True)
    return ["Conv"]


def matrix_product(s):
    inputs = [s.input(1, 6, 7), s.parameters(7, 5, axis=1, per_channel=False)[0]]
    s.add("BATCH_MATMUL", inputs, (1, 6, 5), AdjX=False)
    return ["Conv"]


def depth_multiplier(s):
    inputs = [s.input(1, 3, 3, 2), *s.parameters(1, 3, 3, 4, axis=3)]
    s.add("DEPTHWISE_CONV_2D", inputs, (1, 3, 3, 4), DepthMultiplier=2, **UNIT_STRIDE)
    return ["Conv"]


def explicit_padding(s):
    pads = s.integers([[0, 0], [2, 1], [0, 1], [0, 0]])
    s.conv(s.add("PAD", [s.input(1, 4, 4, 3), pads], (1, 7, 5, 3)))
    return ["Conv"]


def mirror_padding(s):
    pads = s.integers([[0, 0], [2, 1], [0, 1], [0, 0]])
    x = s.add("MIRROR_PAD", [s.input(1, 4, 4, 3), pads], (1, 7, 5, 3), Mode=0)
    s.add("MIRROR_PAD", [x, pads], (1, 10, 6, 3), Mode=1)
    return ["Upsample"]


def channels_first_ends(s):
    x = s.add("TRANSPOSE", [s.input(1, 3, 4, 5), s.integers([0, 2, 3, 1])], (1, 4, 5, 3))
    s.add("TRANSPOSE", [s.conv(x, 2), s.integers([0, 3, 1, 2])], (1, 2, 4, 5))
    return ["Conv"]


def one_dimensional(s):
    x = s.add("EXPAND_DIMS", [s.input(1, 9, 3), s.integers([1])], (1, 1, 9, 3))
    x = s.reshape(s.conv(x), 1, 9, 4)
    s.add("MEAN", [x, s.integers([1])], (1, 4), scale=(0.02, 7), KeepDims=False)
    return ["Conv", "Mean"]


def flat_input(s):
    s.conv(s.reshape(s.input(1, 40), 1, 8, 5, 1))
    return ["Conv"]


def computed_shape(s):
    x = s.conv(s.input(1, 2, 3, 2))
    whole = {"scale": None, "dtype": "int32"}
    size = s.add("SHAPE", [x], (4,), OutType=2, **whole)
    first = s.add(
        "STRIDED_SLICE", [size, *map(s.integers, ([0], [1], [1]))], (), ShrinkAxisMask=1, **whole
    )
    shape = s.add("PACK", [first, s.integers(24)], (2,), ValuesCount=2, **whole)
    s.add("RESHAPE", [x, shape], (1, 24))
    return ["Conv"]


def squeeze_and_excite(s):
    x = s.input(1, 4, 5, 6)
    mean = s.add("MEAN", [x, s.integers([1, 2])], (1, 6), KeepDims=False)
    gate = s.add("LOGISTIC", [mean], (1, 6), scale=(1 / 256, -128))
    gate = s.reshape(gate, 1, 1, 1, 6, scale=(1 / 256, -128))
    s.add("MUL", [x, gate], (1, 4, 5, 6), FusedActivationFunction=0)
    return ["Mean", "Lookup", "Multiply"]


def constants(s):
    x = s.add(
        "SUB",
        [s.constant((5, 1), (0.03, 9)), s.input(1, 4, 5, 6)],
        (1, 4, 5, 6),
        FusedActivationFunction=2,
    )
    s.add("MUL", [x, s.constant((4, 1, 6), (0.01, 0))], (1, 4, 5, 6), FusedActivationFunction=0)
    return ["Add", "Multiply"]


def extrema(s):
    """The convolution has another scale, which TFLite Micro does not read."""
    shape = (1, 4, 5, 4)
    x = s.input(*shape)
    x = s.add("MAXIMUM", [x, s.conv(x, 1, scale=(0.08, 5))], shape)
    s.add("MINIMUM", [s.constant((5, 4)), x], shape)
    return ["Conv", "Extremum", "Extremum"]


def activations(s):
    shape = (1, 8, 32)
    x = s.add("LEAKY_RELU", [s.input(*shape)], shape, scale=(0.04, -50), Alpha=0.3)
    x = s.add("HARD_SWISH", [x], shape, scale=(0.03, -90))
    s.add("TANH", [x], shape, scale=(1 / 128, 0))


def lone_relus(s):
    x = s.input(1, 256, scale=(0.1, 4))
    s.file.outputs = [s.add(kind, [x], (1, 256), scale=(0.03, -128)) for kind in ("RELU", "RELU6")]


def slices(s):
    x = s.add(
        "SLICE",
        [s.input(1, 6, 7, 8), s.integers([0, 1, 0, 2]), s.integers([1, -1, 6, 4])],
        (1, 5, 6, 4),
    )
    bounds = map(s.integers, ([0, -1, 9, 0], [0, 0, 0, 3], [1, 1, -2, 2]))
    s.add("STRIDED_SLICE", [x, *bounds], (1, 3, 2), BeginMask=5, EndMask=5, ShrinkAxisMask=2)


def split_and_join(s):
    left, right = s.add(
        "SPLIT", [s.integers([3]), s.input(1, 2, 3, 4)], (1, 2, 3, 2), (1, 2, 3, 2), NumSplits=2
    )
    x = s.add("CONCATENATION", [right, s.constant((1, 2, 3, 1)), left], (1, 2, 3, 5), Axis=-1)
    rows = s.add("UNPACK", [x], (1, 3, 5), (1, 3, 5), Num=2, Axis=1)
    x = s.add("PACK", rows[::-1], (1, 3, 2, 5), ValuesCount=2, Axis=2)
    s.add(
        "SPLIT_V", [x, s.integers([1, 4]), s.integers([3])], (1, 3, 2, 1), (1, 3, 2, 4), NumSplits=2
    )


def channel_shuffle(s):
    x = s.reshape(s.conv(s.input(1, 3, 4, 2), 6), 1, 3, 4, 2, 3)
    x = s.add("TRANSPOSE", [x, s.integers([0, 1, 2, 4, 3])], (1, 3, 4, 3, 2))
    s.conv(s.reshape(x, 1, 3, 4, 6))
    return ["Conv", "Reshape", "Transpose", "Reshape", "Conv"]


def resized(s):
    x, outputs = s.input(1, 3, 4, 8), []
    for corners, centres in ((False, False), (True, False), (False, True)):
        options = {"AlignCorners": corners, "HalfPixelCenters": centres}
        outputs.append(
            s.add("RESIZE_NEAREST_NEIGHBOR", [x, s.integers([7, 9])], (1, 7, 9, 8), **options)
        )
    s.file.outputs = [*outputs, s.add("DEPTH_TO_SPACE", [x], (1, 6, 8, 2), BlockSize=2)]


def largest_and_its_place(s):
    x = s.add("REDUCE_MAX", [s.input(1, 3, 4, 200), s.integers([1, 2])], (1, 200), KeepDims=False)
    s.add("ARG_MAX", [x, s.integers([1])], (1,), scale=None, dtype="int32", OutputType=2)
    return ["MaxPool", "ArgMax"]


def dilation_as_a_batch(s, size=(10, 15), pads=((0, 0), (0, 0))):
    """As TensorFlow writes a dilation of 2 x 3."""
    block = s.integers([2, 3])
    x = s.add("SPACE_TO_BATCH_ND", [s.input(1, *size, 2), block, s.integers(pads)], (6, 5, 5, 2))
    x = s.add("CONV_2D", [x, *s.parameters(4, 3, 3, 2)], (6, 3, 3, 4), Padding=1, **UNIT_STRIDE)
    s.add("BATCH_TO_SPACE_ND", [x, block, s.integers([[0, 1], [0, 2]])], (1, 5, 7, 4))


def sequence_with_dilation_as_a_batch(s):
    block, none = s.integers([2]), s.integers([[0, 0]])
    x = s.reshape(
        s.add("SPACE_TO_BATCH_ND", [s.input(1, 10, 3), block, none], (2, 5, 3)), 2, 1, 5, 3
    )
    x = s.add("CONV_2D", [x, *s.parameters(4, 1, 3, 3)], (2, 1, 3, 4), Padding=1, **UNIT_STRIDE)
    s.add("BATCH_TO_SPACE_ND", [s.reshape(x, 2, 3, 4), block, none], (1, 6, 4))
    return ["Conv"]


CONVERTED = [
    dilation_as_a_batch,
    sequence_with_dilation_as_a_batch,
    flatten_then_dense,
    dense_over_rows,
    matrix_product,
    depth_multiplier,
    explicit_padding,
    mirror_padding,
    channels_first_ends,
    one_dimensional,
    flat_input,
    computed_shape,
    squeeze_and_excite,
    constants,
    extrema,
    activations,
    lone_relus,
    slices,
    split_and_join,
    channel_shuffle,
    resized,
    largest_and_its_place,
]


def float_ends(s):
    x = s.conv(s.add("QUANTIZE", [s.input(1, 4, 4, 3, dtype="float32")], (1, 4, 4, 3)))
    s.add("DEQUANTIZE", [x], (1, 4, 4, 4), dtype="float32")
    return ["Conv"]


def uint8_ends(s):
    x = s.add("QUANTIZE", [s.input(1, 4, 4, 3, scale=(0.05, 125), dtype="uint8")], (1, 4, 4, 3))
    s.add("QUANTIZE", [s.conv(x)], (1, 4, 4, 4), scale=(0.05, 125), dtype="uint8")
    return ["Conv"]


def rescaled_uint8_ends(s):
    x = s.add("QUANTIZE", [s.input(1, 4, 4, 3, scale=(0.02, 0), dtype="uint8")], (1, 4, 4, 3))
    s.add("QUANTIZE", [s.conv(x)], (1, 4, 4, 4), scale=(0.08, 99), dtype="uint8")
    return ["Lookup", "Conv", "Lookup"]


def odd_metadata(s):
    """No names, a bias with an axis that it lacks, and scales that operators do not read."""
    x = s.conv(s.input(1, 4, 4, 3))
    s.file.tensors[x - 1].quantized_axis = 3
    s.file.tensors[x - 1].scales = [1.0]
    s.file.tensors[x - 1].zero_points = [0]
    x = s.reshape(x, 1, 2, 8, 4, scale=(0.07, 11))
    s.add("TANH", [x], (1, 2, 8, 4), scale=(1 / 128, 0))
    for tensor in s.file.tensors:
        tensor.name = ""


def odd_weights(s):
    """A weight of -128, a channel whose scale is zero, and a dense layer with a zero point."""
    x = s.conv(s.input(1, 2, 2, 3))
    s.file.tensors[x - 2].data[0] = -128
    s.file.tensors[x - 2].scales[1] = 0.0
    weights, bias = s.parameters(3, 16, per_channel=False)
    s.file.tensors[weights].data //= 2
    s.file.tensors[weights].zero_points = [9]
    s.add("FULLY_CONNECTED", [x, weights, bias], (1, 3), FusedActivationFunction=0)


INT8_ONLY = [float_ends, uint8_ends, rescaled_uint8_ends, odd_metadata, odd_weights]


def upsampling_as_tiles(s):
    """As Keras 3 writes `UpSampling2D`."""
    x = s.reshape(s.conv(s.input(1, 3, 4, 2)), 1, 3, 1, 4, 4)
    x = s.reshape(s.add("TILE", [x, s.integers([1, 1, 2, 1, 1])], (1, 3, 2, 4, 4)), 1, 6, 4, 1, 4)
    s.reshape(s.add("TILE", [x, s.integers([1, 1, 1, 3, 1])], (1, 6, 4, 3, 4)), 1, 6, 12, 4)
    return ["Conv", "Upsample"]


def sizes_known_only_at_run_time(s):
    """With a free batch, the file states each size that depends on a shape as 1."""
    x, whole = s.input(1, 3, 4, 2), {"scale": None, "dtype": "int32"}
    bounds = map(s.integers, ([1], [3], [1]))
    size = s.add("SHAPE", [x], (4,), OutType=2, **whole)
    size = s.add("STRIDED_SLICE", [size, *bounds], (2,), BeginMask=0, **whole)
    size = s.add("MUL", [size, s.integers([2, 3])], (2,), FusedActivationFunction=0, **whole)
    large = s.add("RESIZE_NEAREST_NEIGHBOR", [x, size], (1, 1, 1, 2), AlignCorners=False)
    rows = s.add("RESHAPE", [large, s.integers([-1, 2])], (1, 2))
    dense = s.add("FULLY_CONNECTED", [rows, *s.parameters(5, 2)], (1, 5), KeepNumDims=False)
    s.add("RESHAPE", [dense, s.integers([-1, 72, 5])], (1, 72, 5))
    for index, signature in ((large, (-1, -1, -1, 2)), (rows, (-1, -1)), (dense, (-1, 5))):
        s.file.tensors[index].signature = signature
    return ["Upsample", "Conv"]


def padded_dilation_as_a_batch(s):
    """TFLite Micro leaves the value of this padding undefined."""
    dilation_as_a_batch(s, (5, 7), [[2, 3], [3, 5]])
    return ["Conv"]


def slopes(s):
    x = s.add("PRELU", [s.input(1, 3, 4, 5), s.constant((1, 1, 5))], (1, 3, 4, 5))
    s.add("LOG", [s.add("EXP", [s.add("ABS", [x], (1, 3, 4, 5))], (1, 3, 4, 5))], (1, 3, 4, 5))


# TFLite Micro can judge none of these.
FLOAT_ONLY = [upsampling_as_tiles, sizes_known_only_at_run_time, padded_dilation_as_a_batch, slopes]
