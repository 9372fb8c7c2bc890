"""PyTorch modules, which come in through their ONNX export."""
