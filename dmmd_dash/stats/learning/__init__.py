"""Training for learned tests and fair representations: a small network, its optimiser, and criteria with gradients."""
