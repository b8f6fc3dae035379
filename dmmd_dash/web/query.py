"""The state of a page, which lives in the query string. Whatever is missing or senseless has its default."""

from collections.abc import Collection, Sequence
from urllib.parse import parse_qsl


class Query:
    def __init__(self, text: str) -> None:
        self.values = dict(parse_qsl(text.removeprefix("?"), keep_blank_values=True))

    def choice(self, name: str, options: Collection[str]) -> str:
        """Read a parameter that is one of some options, by default the first."""
        return self.values[name] if self.values.get(name) in options else next(iter(options))

    def number(self, name: str, default: float, low: float, high: float) -> float:
        try:
            value = float(self.values[name])
        except (KeyError, ValueError):
            return default
        return value if low <= value <= high else default

    def words(self, name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, self.values.get(name, "").split(","))))

    def positions(self, name: str, count: int, default: Sequence[int] = ()) -> list[int]:
        """Read a list such as `0,2` of numbers below `count`. An empty one stays empty."""
        words = self.words(name)
        found = [position for position in range(count) if str(position) in words]
        return found if found or self.values.get(name) == "" else list(default)
