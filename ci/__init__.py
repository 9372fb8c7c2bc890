"""The pull-request gate. `gate.py` lists its steps; see docs/reference/gate.md."""
