"""Recurrent layers as loops: the cells, and the one operator that they all become."""
