"""What may be said of a comparison, decided and ranked once. `render` only draws it."""
