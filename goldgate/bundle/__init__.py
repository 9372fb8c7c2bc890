"""What a board needs: writing it, reading it back, and running it under PYNQ."""
