"""What the user brought becomes the datasets to compare: tables are joined, and groups formed."""
