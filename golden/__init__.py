"""The specification: the integer graph and its bit-exact arithmetic, in numpy alone."""
