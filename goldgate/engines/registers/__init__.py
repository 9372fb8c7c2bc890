"""Register maps. `scripts/generate_registers.py` writes every module here but `layout`."""
