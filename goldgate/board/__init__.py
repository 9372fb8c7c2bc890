"""A board that is reached through a serial port: its design, and the host that drives it."""
