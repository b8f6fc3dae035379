"""Dates in folder and file names."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from pathlib import PurePosixPath

from dmmd_dash.data.tables.cells import day


@dataclass(frozen=True)
class Period:
    """A stretch of time in decimal years: 1909 runs from 1909.0 to 1910.0."""

    start: float
    end: float
    label: str

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def days(first: date, count: int, label: str) -> Period:
    return Period(_decimal(first), _decimal(first + timedelta(count)), label)


def months(year: int, first: int, count: int, label: str) -> Period:
    after = first + count - 1
    return Period(_decimal(date(year, first, 1)), _decimal(date(year + after // 12, after % 12 + 1, 1)), label)


def calendar_date(decimal_year: float) -> date:
    year = int(decimal_year)
    return date(year, 1, 1) + timedelta(int((decimal_year - year) * (365 + calendar.isleap(year)) + 1e-6))


def _decimal(at: date) -> float:
    return at.year + (at.timetuple().tm_yday - 1) / (365 + calendar.isleap(at.year))


# From 1500, and short of 2048, which is far more often a size than a year.
_YEAR = r"(?<![0-9])(1[5-9][0-9]{2}|20[0-3][0-9]|204[0-7])"
_END = r"(?![0-9a-z])"
_DAY = re.compile(_YEAR + r"([-_./ ]?)([01][0-9])\2([0-3][0-9])(?:[0-9]{6})?(?![0-9])")
_WEEK = re.compile(_YEAR + r"[-_ ]?w([0-5]?[0-9])" + _END)
_QUARTER = re.compile(_YEAR + r"[-_ ]?q([1-4])" + _END)
_SPAN = re.compile(_YEAR + "[-–]" + _YEAR + _END)
_MONTH = re.compile(_YEAR + r"[-/](0[1-9]|1[0-2])" + _END)
_DECADE = re.compile(_YEAR + r"(?<=0)['’]?s" + _END)
_PLAIN_YEAR = re.compile(r"(?<![0-9]x)" + _YEAR + _END)
_COUNTER = re.compile(r"(img|image|dsc[nf]?|frame|pic|photo|scan)?[-_ ]?[0-9]{4}(_[a-z]+\.rf\..*)?", re.IGNORECASE)
"""Roboflow adds a hash to each name."""
_UNIX_TIME = re.compile(r"([1-9][0-9]{8,9})(\.[0-9]+|[0-9]{3}|[0-9]{6}|[0-9]{9})?")
"""In seconds or thousandths, millionths or billionths of them, from 1973 on."""


def parse_period(text: str) -> Period | None:
    """Find the most precise date in `text`: 2024-03-09, 2024-W10, 2024-Q1, 1990-1994, 2024-03, 1990s or 1909."""
    text = text.lower()
    try:
        if found := _DAY.search(text):
            at = date(int(found[1]), int(found[3]), int(found[4]))
            return days(at, 1, at.isoformat())
        if found := _WEEK.search(text):
            return days(date.fromisocalendar(int(found[1]), int(found[2]), 1), 7, f"{found[1]}-W{int(found[2]):02}")
    except ValueError:
        pass  # Digits that only look like a day or a week may still hold a year.
    if found := _QUARTER.search(text):
        return months(int(found[1]), 3 * int(found[2]) - 2, 3, f"{found[1]}-Q{found[2]}")
    if (found := _SPAN.search(text)) and found[1] <= found[2]:
        return Period(int(found[1]), int(found[2]) + 1, f"{found[1]}–{found[2]}")
    if found := _MONTH.search(text):
        return months(int(found[1]), int(found[2]), 1, f"{found[1]}-{found[2]}")
    if found := _DECADE.search(text):
        return Period(int(found[1]), int(found[1]) + 10, f"{found[1]}s")
    if found := _PLAIN_YEAR.search(text):
        return Period(int(found[1]), int(found[1]) + 1, found[1])
    return None


def item_periods(dataset: str, paths: Sequence[str]) -> list[Period | None]:
    """Date each file by its name, or else by its folders or its dataset's name.

    Counters pass through 1909 too. So a name is believed only if it agrees with a dated folder, or if most
    names in the dataset hold a date and are not mere counters like IMG_1909.
    """
    of_folder = lru_cache(None)(lambda folder: parse_period(folder) or parse_period(dataset))
    stems = [PurePosixPath(path).stem for path in paths]
    named = [parse_period(stem) for stem in stems]
    telling = sum(own is not None and not _COUNTER.fullmatch(stem) for own, stem in zip(named, stems, strict=True))
    periods = []
    for path, own in zip(paths, named, strict=True):
        outer = of_folder(path.rpartition("/")[0])
        agrees = own and outer and outer.start <= own.middle <= outer.end
        periods.append(own if own and (agrees or 2 * telling > len(paths)) else outer)
    return periods


def dataset_period(name: str, items: Sequence[Period | None]) -> Period | None:
    """Date a dataset by its name; or, if most items have a date, by the middle half of those."""
    if named := parse_period(name):
        return named
    dated = sorted((period for period in items if period), key=lambda period: period.middle)
    if 2 * len(dated) <= len(items):
        return None
    first, last = dated[len(dated) // 4], dated[3 * len(dated) // 4]
    return Period(first.start, last.end, first.label if first == last else f"{first.label} to {last.label}")


UNITS = ("decade", "year", "quarter", "month", "week", "day")


@lru_cache(100_000)
def period_of_value(text: str) -> Period | None:
    """Parse a table's cell or an EXIF date. Unlike in a name, any year is believed."""
    if re.fullmatch(r"[12][0-9]{3}", text):
        return Period(int(text), int(text) + 1, text)
    if (iso := day(text, day_first=True)) and "1000" < iso < "9990":
        return days(date.fromisoformat(iso), 1, iso)
    if unix := _UNIX_TIME.fullmatch(text):
        at = date(1970, 1, 1) + timedelta(seconds=int(unix[1]))
        return days(at, 1, at.isoformat()) if at.year < 2100 else None
    return parse_period(text)


def rounded(period: Period, unit: str) -> Period | None:
    """Return the decade, year, … that `period` lies in, or None if it is not known that precisely."""
    at = calendar_date(period.middle)
    decade, quarter, week = at.year // 10 * 10, (at.month + 2) // 3, at.isocalendar()
    span = {
        "decade": lambda: Period(decade, decade + 10, f"{decade}s"),
        "year": lambda: Period(at.year, at.year + 1, str(at.year)),
        "quarter": lambda: months(at.year, 3 * quarter - 2, 3, f"{at.year}-Q{quarter}"),
        "month": lambda: months(at.year, at.month, 1, f"{at.year}-{at.month:02}"),
        "week": lambda: days(at - timedelta(at.weekday()), 7, f"{week.year}-W{week.week:02}"),
        "day": lambda: days(at, 1, at.isoformat()),
    }[unit]()
    return span if period.end - period.start <= 1.01 * (span.end - span.start) else None
