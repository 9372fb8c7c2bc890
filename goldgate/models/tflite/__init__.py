"""TFLite files: reading and writing them, and their runtimes."""
