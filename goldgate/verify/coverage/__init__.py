"""Verilator's coverage of the RTL: merging the counts, and reporting them."""
