"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with the stage's name, the work done in it, and the work it has in all."""


def silent(stage: str, done: float, total: float) -> None:
    """Ignore a report of progress."""
