"""Folders, archives, images and tables become datasets of items."""
