"""PyTorch fitting, shared by the commands that train and by the examples."""

from .fitting import fit, predict

__all__ = ["fit", "predict"]
