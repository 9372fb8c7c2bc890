"""The importers, the quantizer and the golden model."""
