"""A package, so that a dependency's top-level `examples` cannot hide it from the benchmarks."""
