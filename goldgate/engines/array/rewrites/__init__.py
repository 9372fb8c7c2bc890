"""Passes over the integer graph that save the array cycles, and change no output code."""
