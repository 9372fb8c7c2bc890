"""Finding and installing the tools, source lists, and the build cache."""
