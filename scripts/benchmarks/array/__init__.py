"""The conv array's cycles, area and exactness, and its peers."""
