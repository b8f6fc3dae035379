"""A result becomes HTML, Plotly figures or text. Nothing here knows of Dash, the store or who is looking."""
