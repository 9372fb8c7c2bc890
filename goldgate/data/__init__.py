"""Readers for samples, labels and tables. None of them unpickles."""

from .fitting import InputSpec, fit_samples
from .samples import Samples, Source, read_samples
from .table import read_table
from .trained import TrainedColumns

__all__ = [
    "InputSpec",
    "Samples",
    "Source",
    "TrainedColumns",
    "fit_samples",
    "read_samples",
    "read_table",
]
