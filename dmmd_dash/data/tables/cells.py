"""Numbers and dates as people write them. Each parser returns one canonical spelling, or None."""

import math
import re
import unicodedata
from datetime import date, timedelta

_MISSING = {"", "?", "-", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n"}
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ACCOUNTANTS_MINUS = re.compile(r"^\((.+)\)$|^(.*[0-9])-$")
_DRESSING = re.compile(r"^[$€£¥] ?|(?<=^[-+])[$€£¥]| ?[$€£¥%]$|(?<=[0-9])['’ ](?=[0-9]{3})")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(([0-9]*|[1-9][0-9]{{0,2}}([{group}][0-9]{{2,3}})*[{group}][0-9]{{3}})([{mark}][0-9]*)?)([eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}

DAY_COUNT = re.compile(r"[2-5][0-9]{4}(\.[0-9]+)?")
"""How a spreadsheet keeps the dates from 1954 to 2064."""
_TIME = r"(?:[T ,]+\d{1,2}:\d{2}.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.:](\d{1,2})[-/.:](\d{1,2})" + _TIME)
# With dashes and no century, 24-03-09 could as well start with the year.
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})(?:[/.] ?|-(?=\d{4}))(\d{4}|\d{2})" + _TIME)
_DAY, _MONTH = r"(\d{1,2})(?:st|nd|rd|th|\.)?", r"([a-z]{3,9})\.?"
_IN_WORDS = re.compile(
    rf"(?:[a-z]{{3,9}}, )?(?:{_DAY}[- ]{_MONTH}|{_MONTH} {_DAY}),?[- ](\d{{4}}|\d{{2}}){_TIME}", re.IGNORECASE
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905  The locale must not change them.


def is_missing(cell: str) -> bool:
    return len(cell) < 5 and cell.lower() in _MISSING


def looks_numeric(cell: str) -> bool:
    return bool(number(cell, ".") or number(cell, ",") or day(cell, True) or day(cell, False))


def number(cell: str, decimal_mark: str) -> str | None:
    if cell.isascii() and cell.isdigit() and cell[0] != "0" and len(cell) < 300:
        return cell  # Whole, so that a long id loses no digits.
    if decimal_mark == "," or not _PLAIN.fullmatch(cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").removeprefix("'")
        cell = _DRESSING.sub("", _ACCOUNTANTS_MINUS.sub(r"-\1\2", cell))
        if not _NUMBER[decimal_mark].fullmatch(cell):
            return None
        cell = cell.replace("," if decimal_mark == "." else ".", "").replace(",", ".")
    try:
        value = float(cell)
    except ValueError:
        return None
    return f"{value + 0:.15g}" if math.isfinite(value) else None


def day(cell: str, day_first: bool) -> str | None:
    if DAY_COUNT.fullmatch(cell):
        return (date(1899, 12, 30) + timedelta(int(float(cell)))).isoformat()
    if found := _YEAR_FIRST.fullmatch(cell):
        year, month, day_ = found.groups()
    elif found := _YEAR_LAST.fullmatch(cell):
        day_, month, year = found.groups() if day_first else found.group(2, 1, 3)
    elif (found := _IN_WORDS.fullmatch(cell)) and (name := (found[2] or found[3])[:3].lower()) in _MONTHS:
        day_, month, year = found[1] or found[4], str(_MONTHS.index(name) + 1), found[5]
    else:
        return None
    century = 0 if len(year) == 4 else 2000 if 2000 + int(year) <= date.today().year else 1900
    try:
        return date(century + int(year), int(month), int(day_)).isoformat()
    except ValueError:
        return None
