"""The other engines, the link and the board's shell."""
