"""Goes on the PYTHONPATH of the programs that a test starts, so it holds nothing else."""
