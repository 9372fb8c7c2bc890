"""From a failed run to its first wrong value, its stalled handshakes and its waves."""
