"""Counts, shares, numbers and lists, as every sentence says them."""

import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from os.path import commonprefix


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or plural_of(noun)}"


def plural_of(noun: str) -> str:
    return noun + ("es" if noun.endswith("x") else "s")


def understood(sizes: Sequence[int], noun: str, labels_from: Sequence[str]) -> str:
    """Say in one line what was read."""
    labels = f", labels from {listed(labels_from)}" if labels_from else ""
    return f"{counted(sum(sizes), noun)} in {counted(len(sizes), 'dataset')}{labels}"


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.0%}" if share >= 0.0995 or share == 0 else f"{share:.1%}"


def listed(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1} more"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def telling_ends(names: Sequence[str]) -> list[str]:
    """Shorten a long beginning that a name shares with another, so that what tells them apart is not cut off.

    >>> telling_ends(["camera_north_gate_2024", "camera_north_gate_2025", "train"])
    ['…2024', '…2025', 'train']
    """

    def shortened(name: str) -> str:
        shared = max((len(commonprefix([name, other])) for other in names if other != name), default=0)  # noqa: RUF071
        start = max(
            (gap.end() for gap in re.finditer(r"[\W_]", name[: min(shared, len(name) - 1)])), default=shared - 2
        )
        return f"…{name[start:]}" if start > 8 and len(name) > 14 else name

    short = list(map(shortened, names))
    return short if len(set(short)) == len(short) else list(names)


def threshold(inside: float, outside: float) -> str:
    """Write the last value `inside` a rule as briefly as will still leave the first one `outside` out."""
    outward = ROUND_CEILING if outside > inside else ROUND_FLOOR
    roundings = (float(Context(digits, outward).create_decimal(repr(float(inside)))) for digits in range(3, 18))
    value = next(near for near in roundings if near == inside or min(inside, outside) < near < max(inside, outside))
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 and value.is_integer() else repr(value).removesuffix(".0")


def some_of(count: int, size: int) -> str:
    return "none of" if not count else "all of" if count == size > 1 else f"{count:,} of"


def with_verb(predicate: str, count: int) -> str:
    """Fit a predicate such as “are dark” to a count."""
    verb, _, rest = predicate.partition(" ")
    return f"{({'look': 'looks', 'are': 'is', 'have': 'has'})[verb]} {rest}" if count == 1 else predicate
