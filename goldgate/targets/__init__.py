"""The FPGAs and boards that goldgate knows, as records. Needs no library: it ships to boards."""
