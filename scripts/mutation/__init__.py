"""Mutation testing of the RTL. `scripts/mutate.py` runs it."""
