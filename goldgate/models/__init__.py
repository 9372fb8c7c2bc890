"""Model files in, integer graphs out: importers, the quantizer and the TFLite export."""
