"""What every answer tells the browser not to do."""

from collections.abc import Sequence

from flask import Flask, Response


def restrict(server: Flask, script_hashes: Sequence[str]) -> None:
    sources = {
        "default-src": "'self'",
        "script-src": " ".join(["'self'", *script_hashes]),
        "style-src": "'self' 'unsafe-inline'",  # Plotly, Mantine and the bubbles' places.
        "img-src": "'self' data: blob:",
        "font-src": "'self' data:",
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'self'",
        "frame-ancestors": "'self'",
    }

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "; ".join(map(" ".join, sources.items()))
        response.headers["Referrer-Policy"] = "same-origin"  # A share link's token must not leak to other sites.
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response
