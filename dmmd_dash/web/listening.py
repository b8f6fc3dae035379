"""Waitress, set up for many browsers that each hold six connections and ask for pictures by the dozen."""

import sys
from typing import Any
from wsgiref.types import WSGIApplication

import waitress
from waitress.task import ThreadedTaskDispatcher

from dmmd_dash import config

_THREADS, _PICTURE_THREADS = 8, 2


class _Lanes:
    """Gives pictures threads of their own, so that one viewer's page never queues behind another's gallery."""

    def __init__(self) -> None:
        self._pages, self._pictures = ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        self._pages.set_thread_count(_THREADS)
        self._pictures.set_thread_count(_PICTURE_THREADS)

    def add_task(self, channel: Any) -> None:
        is_picture = getattr(channel.requests[0], "path", "").endswith(".webp")  # A malformed request has no path.
        (self._pictures if is_picture else self._pages).add_task(channel)

    def shutdown(self) -> None:
        self._pages.shutdown()
        self._pictures.shutdown()


def listen(application: WSGIApplication, host: str, port: int) -> Any:
    """Return a server that is ready to `run`."""
    return waitress.create_server(
        application,
        host=host,
        port=port,
        _dispatcher=_Lanes(),
        # poll(), unlike select(), takes any number of connections.
        connection_limit=_room_for_connections(),
        asyncore_use_poll=True,
        channel_timeout=60,
        max_request_body_size=config.BYTES_PER_REQUEST,
        # The access rule must see these headers to refuse a forwarded request.
        clear_untrusted_proxy_headers=False,
    )


def _room_for_connections() -> int:
    """Raise the limit on open files as far as we need and may. A connection can take three."""
    if sys.platform == "win32":
        return 500  # It has no poll(), and select() takes 512.
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 3 * config.CONNECTIONS if hard == resource.RLIM_INFINITY else min(hard, 3 * config.CONNECTIONS)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return min(config.CONNECTIONS, max(wanted // 3, wanted - 300))
