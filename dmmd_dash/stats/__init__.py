"""Arrays in, arrays out: kernels, coresets, tests and fair representations. No I/O."""
