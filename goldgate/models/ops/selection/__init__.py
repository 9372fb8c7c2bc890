"""Operators that pick values by a mask or by indices."""
