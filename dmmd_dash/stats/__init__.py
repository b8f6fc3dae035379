"""Arrays in, arrays out: kernels, coresets and criticisms. No I/O."""
