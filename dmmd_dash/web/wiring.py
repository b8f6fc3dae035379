"""Callbacks are declared beside their pages, and connected to each app that is made.

Dash's own `dash.callback` hands them to the first app only.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from dash import Dash

Function = TypeVar("Function", bound=Callable[..., Any])

_declared: list[Callable[[Dash], Any]] = []


def callback(*dependencies: Any, **options: Any) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        _declared.append(lambda app: app.callback(*dependencies, **options)(function))
        return function

    return declare


def in_browser(script: str, *dependencies: Any, **options: Any) -> None:
    _declared.append(lambda app: app.clientside_callback(script, *dependencies, **options))


def connect(app: Dash) -> None:
    for declaration in _declared:
        declaration(app)
