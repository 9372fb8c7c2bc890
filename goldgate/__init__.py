"""Neural-network accelerators for small FPGAs, proved bit for bit under cocotb."""
