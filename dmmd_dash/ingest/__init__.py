"""Folders, images and dates become datasets of items."""
