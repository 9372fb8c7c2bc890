"""`goldgate forecast`: an LSTM and a linear path fitted to a series, and run on the RTL."""
