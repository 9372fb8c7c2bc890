"""From the float graph and calibration samples to the integer graph."""
