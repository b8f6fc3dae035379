"""Scoring batch after batch against a fixed reference. Nothing here is stored; the services keep what it returns."""
