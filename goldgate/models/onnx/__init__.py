"""ONNX files: reading them, writing the float graph as one, and ONNX Runtime."""
