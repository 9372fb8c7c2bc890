"""The programmable conv array: its compiler, estimate and driver."""
