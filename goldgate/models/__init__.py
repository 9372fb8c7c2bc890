"""Model files in, integer graphs out: importers, the quantizer and the TFLite export.

source = read_model("digits.onnx")
model = quantize(source, [calibration_samples], "int8")
print(model.graph.macs, assess(model, [samples]).output_snr_db)
"""

from .model import Model, parse_format, quantize
from .model_files import read_model
from .quantization.quality import Quality, assess
from .source_model import Source

__all__ = ["Model", "Quality", "Source", "assess", "parse_format", "quantize", "read_model"]
