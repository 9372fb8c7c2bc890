"""How layers are laid over the multipliers: plans, weight tiles and their instructions."""
