"""The operators of the float graph, one file each."""
