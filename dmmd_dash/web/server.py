"""Putting the application together."""

from pathlib import Path

import dash
from flask import Flask

from dmmd_dash import limits
from dmmd_dash.locations import ASSETS
from dmmd_dash.store import Store
from dmmd_dash.web import access, actions, download_routes, routes, shell, upload_routes
from dmmd_dash.web.cache import start_cache
from dmmd_dash.web.policy import Policy
from dmmd_dash.web.wiring import connect


def create_server(store: Store, host: str | None = None) -> Flask:
    """`host` is where `dmmd serve` listens. Without one, nothing is assumed about who can reach us."""
    server = Flask(__name__, static_folder=None)
    server.config.update(MAX_CONTENT_LENGTH=limits.BYTES_PER_REQUEST, MAX_FORM_MEMORY_SIZE=2_000_000)
    access.protect(server, store, Policy.from_environment(store.folder, host))
    server.register_blueprint(routes.blueprint)
    server.register_blueprint(download_routes.blueprint)
    server.register_blueprint(upload_routes.blueprint)
    start_cache(server, store.folder / "cache" / "views")

    dash._dash_renderer._set_react_version("19.2.4")  # Mantine needs it, and Dash has no public way to ask.
    app = dash.Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(ASSETS),
        title="dmmd-dash",
        update_title=None,
        index_string=(Path(__file__).parent / "templates" / "index.html").read_text("utf-8"),
        suppress_callback_exceptions=True,
        on_error=actions.on_error,
        add_log_handler=False,
        enable_mcp=False,
        shared_storage=None,
    )
    app.layout = shell.layout()
    connect(app)
    return server
