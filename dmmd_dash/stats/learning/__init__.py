"""What learned tests and fair representations share: a small network, its optimiser, and criteria with gradients."""
