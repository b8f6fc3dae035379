"""A result becomes HTML, Plotly figures or text. Nothing here decides, or knows who is looking."""
