"""ONNX Runtime, and its static quantizer, which ours is measured against."""

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from goldgate.models import quantize, read_model
from tb.host.models.onnx_files import snr

METHODS = ("MinMax", "Percentile", "Entropy")


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples, name="x"):
        self.feeds = ({name: row[None]} for row in samples)

    def get_next(self):
        return next(self.feeds, None)


def by_runtime(path, samples):
    """The first output. Nothing is fused: some processors' int8 kernels saturate their sums."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    (source,) = session.get_inputs()
    return np.concatenate([session.run(None, {source.name: row[None]})[0] for row in samples])


def side_by_side(path, calibration, samples, scratch, methods=METHODS):
    """The output's signal-to-noise ratio in int8, by goldgate and by each of the peer's methods."""
    wanted = by_runtime(path, samples)
    (ours,) = quantize(read_model(path), [calibration]).run_golden([samples])
    onnxruntime.set_default_logger_severity(3)
    found = {"goldgate": snr(ours, wanted)}
    for method in methods:
        quantization.quantize_static(
            path,
            scratch / "peer.onnx",
            Reader(calibration, onnx.load(path).graph.input[0].name),
            per_channel=True,
            calibrate_method=quantization.CalibrationMethod[method],
        )
        found[method] = snr(by_runtime(scratch / "peer.onnx", samples), wanted)
    return found
