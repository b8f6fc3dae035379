"""Ratios, verdicts and times as they are said on every page."""

import math
from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.phrases import counted, listed


def times(ratio: float) -> str:
    """Write a ratio, rounded down so that a claim is never larger than what was found."""
    if ratio >= 100:
        return "over 100×"
    return f"{math.floor(ratio + 1e-9)}×" if ratio >= 10 else f"{math.floor(10 * ratio + 1e-9) / 10:g}×"


def figure(value: float) -> str:
    """Write a number with two significant digits, and if possible no exponent."""
    if value == 0 or abs(value) < 1e-7:
        return f"{value:.1g}"
    return np.format_float_positional(value, 2, fractional=False, trim="-").replace("-", "−")


def tally(pairs: Sequence[Pair]) -> str:
    tested, differing = sum(pair.noise is not None for pair in pairs), sum(pair.differs for pair in pairs)
    which = counted(tested, "pair" if tested == len(pairs) else "tested pair")
    if not tested:
        return "There is too little distinct data to test these datasets"
    if not differing:
        return f"No difference was found in {'any of ' if tested > 1 else ''}the {which} of datasets"
    if differing == tested > 2:
        return f"All {which} of datasets differ"
    return f"{differing} of the {which} of datasets differ{'s' if differing == 1 else ''}"


def gist(result: Result) -> str:
    """Give a comparison's verdict in a line."""
    if found := result.findings:
        return f"{counted(len(found), 'finding')}: {found[0].title}{', …' * (len(found) > 1)}"
    if len(result.pairs) == 1 and not (pair := result.pairs[0]).problem:
        return "They differ" if pair.differs else "No difference was found"
    return tally(result.pairs) if result.pairs else "One dataset, with nothing to compare it to"


def versus(names: Sequence[str]) -> str:
    return " vs ".join(names) if len(names) <= 3 else listed(names)


def time_left(seconds: float) -> str:
    if seconds < 5:
        return "a few seconds left"
    if seconds < 58:
        return f"about {5 * round(seconds / 5)} seconds left"
    if seconds < 5400:
        return f"about {counted(round(seconds / 60), 'minute')} left"
    return f"about {seconds / 3600:.1f} hours left"
