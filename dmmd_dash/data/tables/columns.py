"""What each column is taken for."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from dmmd_dash.data.paths import named_like_image, printable
from dmmd_dash.data.tables import cells
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.errors import InputError

Kind = Literal["number", "decimal-comma", "category", "day-first", "month-first", "path", "ignore"]
NUMBERS, DATES = ("number", "decimal-comma"), ("day-first", "month-first")

_PARSERS: dict[Kind, Callable[[str], str | None]] = {
    "number": partial(cells.number, decimal_mark="."),
    "decimal-comma": partial(cells.number, decimal_mark=","),
    "day-first": partial(cells.day, day_first=True),
    "month-first": partial(cells.day, day_first=False),
}
_TRUTH = {"true": "1", "false": "0", "": ""}
_NAMED_DATE = re.compile(
    r"(?:(?<![a-zA-Z])(?:date|DATE)|Date)(?![a-z])|^(?i:(?:taken|captured|created|modified)[ _-]?(?:at|on)?)$"
)
_TENTH = re.compile(r"\d+\.[1-9]0")
"""Versions and section numbers look like decimals, but 1.10 comes after 1.9."""
_SAMPLE, _FEW = 3000, 50
_MOSTLY = 0.9


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    values: list[str]
    """Numbers and dates in one spelling. A missing value is empty."""
    chosen: bool = False
    """Whether the user gave the kind."""
    question: str | None = None
    """What must be settled before the column can be used."""
    note: str | None = None

    def settled(self) -> "Column":
        if self.question:
            raise InputError(self.question)
        return self


def typed_columns(table: Table, kinds: Mapping[str, Kind]) -> dict[str, Column]:
    """By `column_key`. `kinds` are the user's word, by any spelling of the name."""
    given = {column_key(name): kind for name, kind in kinds.items()}
    samples = {name: _sample(texts) for name, texts in table.columns.items()}
    mark = _decimal_mark(samples) or table.decimal_mark
    return {
        column_key(name): _typed(table.name, name, texts, given.get(column_key(name)), samples[name], mark)
        for name, texts in table.columns.items()
    }


def typed_alike(tables: Sequence[Table], kinds: Mapping[str, Kind]) -> list[dict[str, Column]]:
    """A column that holds words in one table and numbers in another means the same in both."""
    typed = [typed_columns(table, kinds) for table in tables]
    numeric = {key for columns in typed for key, column in columns.items() if column.kind in NUMBERS}
    worded = set()
    for columns in typed:
        for key, column in [(key, columns[key]) for key in numeric & columns.keys() if columns[key].kind == "category"]:
            if set(column.values) <= _TRUTH.keys():
                columns[key] = replace(column, kind="number", values=[_TRUTH[value] for value in column.values])
            else:
                worded.add(key)
    for table, columns in zip(tables, typed, strict=True):
        for key in [key for key in worded & columns.keys() if columns[key].kind in NUMBERS]:
            name = columns[key].name
            note = f"“{name}” holds numbers in {table.name} but not everywhere, so it counts as a category."
            columns[key] = Column(name, "category", _words(table.columns[name]), note=note)
    return typed


def _sample(texts: Sequence[str]) -> list[str]:
    return [
        text
        for text in texts[:: max(1, len(texts) // _SAMPLE)]
        if not cells.is_missing(text) and text.lower().lstrip("+-") not in ("inf", "infinity")
    ]


def _decimal_mark(samples: Mapping[str, Sequence[str]]) -> str | None:
    """The mark that the table's plain cases, such as 1,5 or 0.125, agree on."""
    plain = re.compile(r"-?(?:\d+([.,])(?:\d{1,2}|\d{4,})|0([.,])\d+)")
    found = (plain.fullmatch(text) for sample in samples.values() for text in sample[:200])
    marks = {each[1] or each[2] for each in found if each}
    return marks.pop() if len(marks) == 1 else None


def _typed(table: str, name: str, texts: list[str], given: Kind | None, sample: list[str], mark: str | None) -> Column:
    kind, question = (given, None) if given else _guess(table, name, texts, sample, mark)
    if kind not in _PARSERS:
        return Column(name, kind, texts if kind == "path" else _words(texts), given is not None)
    parsed = {text: "" if cells.is_missing(text) else _PARSERS[kind](text) for text in set(texts)}
    odd, note = [text for text in texts if parsed[text] is None], None
    if odd:
        what = "numbers" if kind in NUMBERS else "dates"
        note = (
            f"{table}: “{name}” holds {what}, so other values such as “{odd[0][:40]}” count as missing ({len(odd):,})."
        )
    elif kind in NUMBERS and not given and (twins := _written_two_ways(parsed)):
        note = f"{table}: “{name}” holds numbers, so {twins} are one value. If they differ, set its type to category."
    elif kind in DATES and not given and cells.DAY_COUNT.fullmatch(first := sample[0]):
        note = f"{table}: “{name}” was taken for a spreadsheet’s dates, so that {first} is {parsed[first]}."
    return Column(name, kind, [parsed[text] or "" for text in texts], given is not None, question, note)


def _written_two_ways(texts: Collection[str]) -> str | None:
    tens = (text for text in texts if _TENTH.fullmatch(text) and text[:-1] in texts)
    return min((f"{text[:-1]} and {text}" for text in tens), default=None)


def _words(texts: Sequence[str]) -> list[str]:
    distinct = set(texts)
    # None may well be a category, and among other two-letter codes so is NA.
    kept = {"none", *["na"] * any(re.fullmatch("[A-Z]{2}", text) for text in distinct - {"NA"})}

    def word(text: str) -> str:
        lower = text.lower()
        if cells.is_missing(text) and lower not in kept:
            return ""
        return lower if lower in _TRUTH else printable(" ".join(text.split()))

    words = {text: word(text) for text in distinct}
    return [words[text] for text in texts]


def _guess(table: str, name: str, texts: list[str], sample: list[str], mark: str | None) -> tuple[Kind, str | None]:
    if sum(map(named_like_image, sample)) > len(sample) / 2:
        return "path", None
    if not sample or any(re.fullmatch(r"0\d+", text) for text in sample):
        return "category", None  # Leading zeros make a code, not a quantity.
    if column_key(name) in ("label", "class") and len(set(sample)) <= _FEW and _written_two_ways(set(texts)):
        return "category", None
    if (
        _NAMED_DATE.search(name)
        and not column_key(name).endswith("todate")
        and all(map(cells.DAY_COUNT.fullmatch, sample))
    ):
        return "day-first", None
    families: list[tuple[Kind, Kind]] = [("number", "decimal-comma"), ("day-first", "month-first")]
    for first, second in families:
        distinct = set(sample)
        readable = {text for text in distinct if _PARSERS[first](text) or _PARSERS[second](text)}
        if sum(text in readable for text in sample) < min(_MOSTLY * len(sample), max(len(sample) - 1, 2)):
            continue
        # Any one cell may settle it, so all are looked at.
        readings = {text: (_PARSERS[first](text), _PARSERS[second](text)) for text in dict.fromkeys(texts)}
        only = [[text for text, both in readings.items() if both[i] and not both[1 - i]] for i in (0, 1)]
        twofold = [text for text, both in readings.items() if all(both) and both[0] != both[1]]
        advice = f"Set the column’s type to {first} or {second}."
        if only[0] and only[1]:
            return first, f"“{name}” in {table} mixes two ways of writing: “{only[0][0]}” and “{only[1][0]}”. Use one."
        if only[0] or only[1] or not twofold:
            return (second if only[1] else first), None
        if first == "day-first":
            return first, f"Is the day or the month first in “{twofold[0]}” (“{name}” in {table})? {advice}"
        written = "," if "," in twofold[0] else "."
        if mark in (".", ",") or (mark == ";") == (written == ","):
            return (second if mark in (",", ";") else first), None
        return (
            first,
            f"Does the “{written}” in “{twofold[0]}” (“{name}” in {table}) mark thousands or decimals? {advice}",
        )
    return "category", None
