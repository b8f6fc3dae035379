"""The dashboard: Flask routes, the access rule, Dash pages and views."""

from dmmd_dash.web.server import create_server

__all__ = ["create_server"]
