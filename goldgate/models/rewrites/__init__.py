"""Rewrites of a float graph that keep its outputs. A tensor that changes is renamed."""
