"""What a callback can make the browser do, besides drawing its outputs."""

import time
from typing import Any

from dash import set_props

from dmmd_dash.web.markup import fragment

DISK_FULL = "The server’s disk is full. Nothing is lost: delete something or make room, and try again."


def go(url: str | None = None, *, replace: bool = False) -> None:
    """With no address, draw the current page afresh. With `replace`, Back skips the page that is left."""
    set_props("dialog", {"opened": False})
    set_props("go", {"data": {"url": url, "replace": replace, "at": time.time()}})


def redraw() -> None:
    """Draw again what depends on the query, leaving the rest of the page as it is."""
    set_props("dialog", {"opened": False})
    set_props("go", {"data": {"redraw": True, "at": time.time()}})


def dialog(heading: str, template: str, **values: Any) -> None:
    set_props("dialog", {"title": heading, "children": fragment(template, **values), "opened": True})


def notify(message: str, *, problem: bool = False) -> None:
    notice = {"action": "show", "id": str(time.time()), "message": message, "color": "red" if problem else "gray"}
    set_props(
        "notices", {"sendNotifications": [{**notice, "autoClose": 12_000 if problem else 4_000, "withBorder": True}]}
    )
