"""The LSTM engine. Importing it declares the stored name of the one layer that it adds."""

from . import rollout

__all__ = ["rollout"]
