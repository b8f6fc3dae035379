"""Waitress, set up for many browsers that each hold six connections and ask for pictures by the dozen."""

import sys
import threading
from typing import Any
from wsgiref.types import WSGIApplication

import waitress

from dmmd_dash import config
from dmmd_dash.web.dispatcher import Dispatcher
from dmmd_dash.web.event_loop import run_forever


def listen(application: WSGIApplication, host: str, port: int) -> int:
    """Start to serve in the background, and return the port."""
    channels: dict[int, Any] = {}
    server: Any = waitress.create_server(
        application,
        channels,
        host=host,
        port=port,
        _dispatcher=Dispatcher(),
        connection_limit=_room_for_connections(),
        channel_timeout=60,
        max_request_body_size=config.BYTES_PER_REQUEST,
        # The access rule must see these headers to refuse a forwarded request.
        clear_untrusted_proxy_headers=False,
    )
    threading.Thread(target=run_forever, args=[channels], daemon=True).start()
    return int(getattr(server, "effective_port", None) or server.effective_listen[0][1])


def _room_for_connections() -> int:
    """Raise the limit on open files as far as we need and may. A connection can take three."""
    if sys.platform == "win32":
        return 500  # It has only select(), which takes 512.
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 3 * config.CONNECTIONS if hard == resource.RLIM_INFINITY else min(hard, 3 * config.CONNECTIONS)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return min(config.CONNECTIONS, max(wanted // 3, wanted - 300))
