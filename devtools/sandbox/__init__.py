"""A real local cluster with the pair installed, for the demo, the tests and the benchmarks."""
