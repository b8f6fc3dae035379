"""Dull causes of a difference: duplicates, and shifts in plain properties of images or in single columns."""
