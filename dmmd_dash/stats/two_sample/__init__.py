"""Kernel tests of whether two or more samples share a distribution, and of independence."""
