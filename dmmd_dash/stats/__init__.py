"""The numerical core: kernels, coresets, tests and fair representations. Arrays in, arrays out; no I/O."""
