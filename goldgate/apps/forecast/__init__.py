"""`goldgate forecast`: an LSTM fitted to a series, and run on the RTL."""
