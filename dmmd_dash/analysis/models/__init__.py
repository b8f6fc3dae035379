"""A model’s predictions: reading them, scoring them, and finding where they fail."""
