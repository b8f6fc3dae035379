"""A model’s predictions: reading them, making them, and finding where they fail."""
