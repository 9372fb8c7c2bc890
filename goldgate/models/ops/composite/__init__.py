"""Operators that are built wholly from others, and so have only imports."""
