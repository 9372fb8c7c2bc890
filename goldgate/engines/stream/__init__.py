"""The streaming CNN: one pipeline stage for each layer, with every weight on chip."""
