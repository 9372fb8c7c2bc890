"""What the vector unit runs by itself: elementwise operators, rows, and their tables."""
