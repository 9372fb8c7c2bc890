"""Operators that work on each row of channels as a whole: normalization, and an inner softmax."""
