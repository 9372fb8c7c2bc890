"""The MLP training node: its program, and the drivers of a ring of them."""
