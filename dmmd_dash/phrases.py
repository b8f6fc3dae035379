"""Counts, shares, numbers and lists, as every sentence says them."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.0%}" if share >= 0.0995 or share == 0 else f"{share:.1%}"


def listed(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1} more"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def threshold(inside: float, outside: float) -> str:
    """Write the last value `inside` a rule as briefly as will still leave the first one `outside` out."""
    roundings = (float(f"{inside:.{digits}g}") for digits in range(3, 18))
    value = next(near for near in roundings if near == inside or min(inside, outside) < near < max(inside, outside))
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 and value.is_integer() else repr(value).removesuffix(".0")
