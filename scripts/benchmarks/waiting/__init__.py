"""How long users wait: for a simulation, a verdict or waves."""
