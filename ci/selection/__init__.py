"""Chooses the tests that a change can affect, or those nearest to an RTL module."""
