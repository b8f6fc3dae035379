"""What to know of data before training on it: leaks, conflicting labels, shortcuts, and how good a generator is."""
