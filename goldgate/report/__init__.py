"""What a command tells its user: on the terminal, as JSON, and as a page."""
