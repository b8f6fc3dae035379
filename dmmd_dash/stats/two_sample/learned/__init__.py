"""Tests that learn from one part of the samples, and are run on the other."""
