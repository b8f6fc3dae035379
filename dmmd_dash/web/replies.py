"""What a callback can make the browser do, besides drawing its outputs. assets/navigation.js carries it out."""

import time
from typing import Any

from dash import set_props
from werkzeug.exceptions import HTTPException

from dmmd_dash.errors import NotFoundError
from dmmd_dash.web.api.base import explain


def reload() -> None:
    """Draw the current page afresh."""
    _order()


def redraw() -> None:
    """Draw again what depends on the query, leaving the rest of the page as it is."""
    _order(redraw=True)


def on_error(error: Exception) -> None:
    """Tell the user of whatever goes wrong in a callback."""
    if isinstance(error, HTTPException | NotFoundError):
        reload()  # The page itself says why it is no longer to be had.
    else:
        _order(problem=explain(error)[0])


def _order(**order: Any) -> None:
    set_props("go", {"data": {**order, "at": time.time()}})
