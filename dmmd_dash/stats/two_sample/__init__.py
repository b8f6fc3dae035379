"""Kernel tests: are two samples from the same distribution? Also for several samples, and for independence."""
