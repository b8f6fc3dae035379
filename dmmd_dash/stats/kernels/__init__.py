"""The coreset's kernel, and its sums over data of any size."""
