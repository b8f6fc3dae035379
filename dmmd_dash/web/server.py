"""Putting the application together."""

import mimetypes
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import dash
from apiflask import APIFlask
from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from dmmd_dash import config
from dmmd_dash.locations import ASSETS
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.version import VERSION
from dmmd_dash.web import access, api, headers, replies, routes, shell, urls
from dmmd_dash.web.api.description import describe
from dmmd_dash.web.cache import start_cache
from dmmd_dash.web.policy import Policy
from dmmd_dash.web.wiring import connect


def create_server(workspace: Workspace, host: str | None = None) -> Flask:
    """Build the application. `host` is where `dmmd serve` listens; without one, a login is always needed."""
    for suffix, kind in ((".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")):
        mimetypes.add_type(kind, suffix)  # Windows' registry may say otherwise, and browsers would then refuse them.
    server = APIFlask(
        __name__,
        "dmmd-dash",
        VERSION,
        f"{urls.API}/openapi.json",
        docs_path=None,
        json_errors=False,
        static_folder=None,  # type: ignore[arg-type]
    )
    server.config.update(MAX_CONTENT_LENGTH=config.BYTES_PER_REQUEST, MAX_FORM_MEMORY_SIZE=2_000_000)
    policy = Policy.from_environment(workspace.folder, host)
    describe(server, policy.prefix)
    access.protect(server, workspace, policy)
    for blueprint in [*routes.BLUEPRINTS, api.blueprint]:
        server.register_blueprint(blueprint)
    start_cache(server, workspace.folder / "cache" / "views")

    index = (Path(__file__).parent / "templates" / "index.html").read_text("utf-8")
    dash._dash_renderer._set_react_version("19.2.4")  # Mantine needs it, and Dash has no public way to ask.
    app = dash.Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(ASSETS),
        requests_pathname_prefix=f"{policy.prefix}/",
        title="dmmd-dash",
        update_title=None,
        index_string=index.replace("/assets/", f"{policy.prefix}/assets/"),
        suppress_callback_exceptions=True,
        on_error=replies.on_error,
        hooks={"callback_resolved": "(callback, outcome) => dmmd.callbackEnded(callback, outcome)"},
        add_log_handler=False,
        enable_mcp=False,
        shared_storage=None,
    )
    app.layout = shell.layout()
    connect(app)
    headers.restrict(server, app.csp_hashes())
    server.wsgi_app = ProxyFix(_mounted(server.wsgi_app, policy.prefix), x_for=policy.proxies, x_proto=0)  # type: ignore[method-assign]
    return server


def _mounted(application: WSGIApplication, prefix: str) -> WSGIApplication:
    """Serve an application under `prefix`, whether or not a proxy has taken that off the path."""

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        inner = path.removeprefix(prefix) if f"{path}/".startswith(f"{prefix}/") else path
        return application(environ | {"SCRIPT_NAME": prefix, "PATH_INFO": inner or "/"}, start_response)

    return mounted
