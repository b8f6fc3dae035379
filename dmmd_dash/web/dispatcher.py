"""Decides which of Waitress's requests is served next, and on which thread."""

import heapq
import logging
import threading
import time
from itertools import count
from typing import Any

from waitress.task import ThreadedTaskDispatcher

log = logging.getLogger(__name__)

_THREADS = 8
_TURN_SECONDS = 0.25


class Dispatcher:
    """Serves views and pictures one at a time, views first, and all else on threads of its own.

    They are pure Python, and threads that vie for the interpreter on busy cores mostly wait for one another. One that
    takes longer than a turn goes on beside the next, so that it holds up nobody.
    """

    def __init__(self) -> None:
        self._others = ThreadedTaskDispatcher()
        self._others.set_thread_count(_THREADS)
        self._changed, self._arrivals, self._turn_ends = threading.Condition(), count(), 0.0
        self._waiting: list[tuple[bool, int, Any]] = []
        for _ in range(_THREADS):
            threading.Thread(target=self._serve, daemon=True).start()

    def add_task(self, channel: Any) -> None:
        path = getattr(channel.requests[0], "path", "")  # A malformed request has none.
        if not path.endswith((".webp", "/_dash-update-component")):
            self._others.add_task(channel)
            return
        with self._changed:
            heapq.heappush(self._waiting, (path.endswith(".webp"), next(self._arrivals), channel))
            self._changed.notify()

    def shutdown(self) -> None:
        self._others.shutdown()

    def _serve(self) -> None:
        while True:
            with self._changed:
                while (left := self._turn_ends - time.monotonic()) > 0 or not self._waiting:
                    self._changed.wait(left if self._waiting else None)
                *_, channel = heapq.heappop(self._waiting)
                self._turn_ends = own_turn = time.monotonic() + _TURN_SECONDS
            try:
                channel.service()
            except Exception:
                log.exception("A request could not be served")
            with self._changed:
                if self._turn_ends == own_turn:
                    self._turn_ends = 0
