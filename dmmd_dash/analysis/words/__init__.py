"""Naming findings and exemplars in words, and answering questions that are asked in words."""
