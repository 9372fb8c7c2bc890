"""Operators that give an image another height and width."""
