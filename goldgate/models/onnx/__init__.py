"""ONNX files: reading them, writing the float graph as one, and ONNX Runtime."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # see goldgate/__init__.py
