"""The pages: home, setting up a comparison, and a comparison itself."""
