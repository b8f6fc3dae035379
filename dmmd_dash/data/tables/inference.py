"""Deciding each column's type. A format's own types are kept; text is read as people write it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmmd_dash.data.paths import named_like_image, path_in_url, printable
from dmmd_dash.data.tables import cells
from dmmd_dash.data.tables.arrays import TEXT, as_texts, is_numeric, map_distinct, text_array
from dmmd_dash.data.tables.columns import DATES, NUMBERS, Column, ColumnType
from dmmd_dash.data.tables.table import Table, column_key

_PARSERS: dict[ColumnType, Callable[[str], str | None]] = {
    "number": partial(cells.number, decimal_mark="."),
    "decimal-comma": partial(cells.number, decimal_mark=","),
    "day-first": partial(cells.day, day_first=True),
    "month-first": partial(cells.day, day_first=False),
}
_TRUTH = {"true": 1, "false": 0, "": None}
_DATE_NAME = re.compile(
    r"(?:(?<![a-zA-Z])(?:date|DATE)|Date)(?![a-z])|^(?i:(?:taken|captured|created|modified)[ _-]?(?:at|on)?)$"
)
_TENTH = r"^\d+\.[1-9]0$"
"""Versions and section numbers look like decimals, but 1.10 comes after 1.9."""
_CODE = re.compile(r"0\d+")
_LONGEST_NUMBER = 18
"""Digits. A longer whole number may not fit 64 bits."""
_SAMPLE, _FEW = 3000, 50
_MOSTLY = 0.9


def typed_columns(table: Table, types: Mapping[str, ColumnType]) -> dict[str, Column]:
    """Give each column a type, by `column_key`. `types` are the user's choices, by any spelling of the name."""
    given = {column_key(name): type_ for name, type_ in types.items()}
    arrays = {name: table.values(name) for name in table.column_names}
    mark = _decimal_mark([values for values in arrays.values() if values.type == TEXT]) or table.decimal_mark
    return {
        column_key(name): _typed(table, name, values, given.get(column_key(name)), mark)
        for name, values in arrays.items()
    }


def typed_alike(tables: Sequence[Table], types: Mapping[str, ColumnType]) -> list[dict[str, Column]]:
    """Type several tables, so that a column of words in one and of numbers in another means the same in both."""
    typed = [typed_columns(table, types) for table in tables]
    numeric = {key for columns in typed for key, column in columns.items() if column.type in NUMBERS}
    worded = set()
    for table, columns in zip(tables, typed, strict=True):
        for key, column in [(key, columns[key]) for key in numeric & columns.keys() if columns[key].type == "category"]:
            if set(column.texts) <= _TRUTH.keys():
                values = pa.array([_TRUTH[text] for text in column.texts], pa.int64())
                columns[key] = replace(column, type="number", values=values)
            elif not column.chosen and _is_mostly_numbers(column.values):
                mark = table.decimal_mark
                kind: ColumnType = next(own[key].type for own in typed if key in own and own[key].type in NUMBERS)
                read = _typed(table, column.name, table.values(column.name), kind, mark)
                columns[key] = replace(read, chosen=False)
            else:
                worded.add(key)
    for table, columns in zip(tables, typed, strict=True):
        for key in [key for key in worded & columns.keys() if columns[key].type in NUMBERS]:
            name = columns[key].name
            note = f"“{name}” holds numbers in {table.name} but not everywhere, so it counts as a category."
            columns[key] = Column(name, "category", map_distinct(text_array(table.texts(name)), _words), note=note)
    _spell_alike(typed)
    return typed


def _is_mostly_numbers(values: pa.Array) -> bool:
    """Tell whether text is measurements with remarks among them, such as “<5”, and no codes."""
    sample = _sample(values)
    numbers = [text for text in sample if cells.looks_numeric(text) and not _CODE.fullmatch(text)]
    return len(set(numbers)) > _FEW / 2 and 2 * len(numbers) > len(sample)


def _spell_alike(typed: Sequence[dict[str, Column]]) -> None:
    """Give a category the spelling of the first table, where another writes it in other case or with a full stop.

    Values that one table holds side by side are meant to differ, and stay.
    """
    for key in dict.fromkeys(key for columns in typed for key in columns):
        worded = [own for own in typed if key in own and own[key].type == "category" and own[key].values.type == TEXT]
        distinct = [own[key].values.drop_null().unique() for own in worded]
        if len(worded) < 2 or max(map(len, distinct)) > _SAMPLE:
            continue
        spellings = [[(text.casefold().rstrip("."), text) for text in values.to_pylist()] for values in distinct]
        twofold = {
            plain for own in spellings for plain, count in Counter(plain for plain, _ in own).items() if count > 1
        }
        usual = {plain: text for own in reversed(spellings) for plain, text in own if plain not in twofold}
        for columns, own in zip(worded, spellings, strict=True):
            if changes := {text: usual[plain] for plain, text in own if usual.get(plain, text) != text}:
                (written, taken), column = next(iter(changes.items())), columns[key]
                values = text_array([changes.get(text, text) for text in column.texts])
                note = f"In “{column.name}”, spellings such as “{written}” and “{taken}” were taken for one value."
                columns[key] = replace(column, values=values, note=note)


def _typed(table: Table, name: str, values: pa.Array, given: ColumnType | None, mark: str | None) -> Column:
    chosen, is_text = given is not None, values.type == TEXT
    if is_numeric(values) and (given in NUMBERS or not (given or _counts_days(name, values))):
        infinite = pc.sum(pc.is_inf(values.cast(pa.float64(), safe=False))).as_py()
        note = f"{table.name}: the infinite values of “{name}” count as missing ({infinite:,})." if infinite else None
        return Column(name, "number", _finite(values), chosen, note=note)
    if pa.types.is_temporal(values.type) and (given in DATES or not given):
        return Column(name, "day-first", values.cast(pa.date32(), safe=False), chosen)
    if pa.types.is_boolean(values.type) and given in (None, "category"):
        return Column(name, "category", values, chosen)
    texts = values if is_text else text_array(as_texts(values))
    type_, question = (given, None) if given else _guess(table.name, name, texts, mark)
    if type_ in NUMBERS and not given and is_text and table.has_schema and not _is_measurement(texts):
        note = f"{table.name}: “{name}” is stored as text, so it is a category. To compare numbers, set its type."
        return Column(name, "category", map_distinct(texts, _words), note=note)
    if type_ not in _PARSERS:
        return Column(name, type_, texts if type_ == "path" else map_distinct(texts, _words), chosen)
    parsed = _parsed(texts, type_)
    return Column(name, type_, parsed, chosen, question, _remark(table.name, name, type_, texts, parsed, chosen))


def _finite(numbers: pa.Array) -> pa.Array:
    """Widen numbers to 64 bits, with NaN and the infinities missing."""
    if pa.types.is_integer(numbers.type):
        return numbers if numbers.type == pa.uint64() else numbers.cast(pa.int64())
    floats = numbers.cast(pa.float64())
    return pc.if_else(pc.is_finite(floats), floats, None)


def _parsed(texts: pa.Array, type_: ColumnType) -> pa.Array:
    """Parse text as numbers or dates. What does not parse is missing."""

    def spell(distinct: list[str]) -> pa.Array:
        return text_array([None if cells.is_missing(text) else _PARSERS[type_](text) for text in distinct])

    is_plain = type_ == "number" and pc.all(pc.match_substring_regex(texts, r"^-?[0-9]+(\.[0-9]+)?$")).as_py()
    spelt = texts if is_plain else map_distinct(texts, spell)
    if type_ in DATES:
        return spelt.cast(pa.date32())
    with suppress(pa.ArrowInvalid):
        return spelt.cast(pa.int64())  # Whole, so that a long id loses no digits.
    return _finite(spelt.cast(pa.float64()))


def _remark(table: str, name: str, type_: ColumnType, texts: pa.Array, parsed: pa.Array, chosen: bool) -> str | None:
    """Say what parsing dropped or assumed, if anything."""
    if odd := [text for text in as_texts(texts.filter(parsed.is_null())) if not cells.is_missing(text)]:
        what = "numbers" if type_ in NUMBERS else "dates"
        return (
            f"{table}: “{name}” holds {what}, so other values such as “{odd[0][:40]}” count as missing ({len(odd):,})."
        )
    if type_ in NUMBERS and not chosen and (twins := _written_two_ways(texts)):
        return f"{table}: “{name}” holds numbers, so {twins} are one value. If they differ, set its type to category."
    if type_ in DATES and not chosen and cells.DAY_COUNT.fullmatch(first := _sample(texts)[0]):
        return f"{table}: “{name}” was taken for a spreadsheet’s dates, so that {first} is {_PARSERS[type_](first)}."
    return None


def _sample(values: pa.Array) -> list[str]:
    """Return a few thousand evenly spread values that are not missing."""
    spread = as_texts(values.take(np.arange(0, len(values), max(1, len(values) // _SAMPLE))))
    present = (text for text in spread if not cells.is_missing(text))
    return [text for text in present if text.lower().lstrip("+-") not in ("inf", "infinity")]


def _decimal_mark(columns: Sequence[pa.Array]) -> str | None:
    """Return the mark that a table's plain cases, such as 1,5 or 0.125, agree on."""
    plain = re.compile(r"-?(?:\d+([.,])(?:\d{1,2}|\d{4,})|0([.,])\d+)")
    matches = (plain.fullmatch(text) for texts in columns for text in _sample(texts)[:200])
    marks = {match[1] or match[2] for match in matches if match}
    return marks.pop() if len(marks) == 1 else None


def _counts_days(name: str, values: pa.Array) -> bool:
    """Whether a column named like a date holds a spreadsheet's count of days."""
    if not _DATE_NAME.search(name) or column_key(name).endswith("todate"):
        return False
    return bool(sample := _sample(values)) and all(map(cells.DAY_COUNT.fullmatch, sample))


def _is_measurement(texts: pa.Array) -> bool:
    """Tell whether numbers stored as text are too many for a category, which would be left out as an id."""
    return len(set(_sample(texts))) > _FEW


def _written_two_ways(texts: pa.Array) -> str | None:
    tens = set(texts.filter(pc.match_substring_regex(texts, _TENTH)).to_pylist())
    shorter = texts.filter(pc.is_in(texts, text_array([text[:-1] for text in tens])))
    return min((f"{text} and {text}0" for text in shorter.unique().to_pylist()), default=None)


def _words(distinct: Collection[str]) -> pa.Array:
    """Tidy the values of a category."""
    # None may well be a category, and among other two-letter codes so is NA.
    has_codes = any(re.fullmatch("[A-Z]{2}", text) and text != "NA" for text in distinct)
    kept = {"none", "na"} if has_codes else {"none"}

    def word(text: str) -> str:
        lower = text.lower()
        if cells.is_missing(text) and lower not in kept:
            return ""
        return lower if lower in _TRUTH else printable(" ".join(text.split()))

    return text_array([word(text) for text in distinct])


def _guess(table: str, name: str, texts: pa.Array, mark: str | None) -> tuple[ColumnType, str | None]:
    """Return the type that text most likely has, and a question if it could be read in two ways."""
    sample = _sample(texts)
    if sum(named_like_image(path_in_url(text)) for text in sample) > len(sample) / 2:
        return "path", None
    too_long = sum(text.isdigit() and len(text) > _LONGEST_NUMBER for text in sample)
    if not sample or any(map(_CODE.fullmatch, sample)) or too_long > len(sample) / 2:
        return "category", None  # Leading zeros, or very many digits, make a code and not a quantity.
    if column_key(name) in ("label", "class") and len(set(sample)) <= _FEW and _written_two_ways(texts):
        return "category", None
    if _counts_days(name, texts):
        return "day-first", None
    families: list[tuple[ColumnType, ColumnType]] = [("number", "decimal-comma"), ("day-first", "month-first")]
    for first, second in families:
        readable = {text for text in set(sample) if _PARSERS[first](text) or _PARSERS[second](text)}
        if sum(text in readable for text in sample) >= min(_MOSTLY * len(sample), max(len(sample) - 1, 2)):
            return _choose(first, second, _telling(texts), mark, f"“{name}” in {table}")
    return "category", None


def _telling(texts: pa.Array) -> list[str]:
    """Return the distinct cells that could settle how a column is written. One plain decimal speaks for all."""
    distinct = texts.drop_null().unique()
    is_plain = pc.match_substring_regex(distinct, r"^-?[0-9]{1,15}\.([0-9]{1,2}|[0-9]{4,})$")
    return [*distinct.filter(is_plain)[:1].to_pylist(), *distinct.filter(pc.invert(is_plain)).to_pylist()]


def _choose(
    first: ColumnType, second: ColumnType, texts: list[str], mark: str | None, where: str
) -> tuple[ColumnType, str | None]:
    """Choose between two ways of writing numbers, or dates. Any one cell may settle it."""
    readings = {text: (_PARSERS[first](text), _PARSERS[second](text)) for text in texts}
    only = [[text for text, both in readings.items() if both[side] and not both[1 - side]] for side in (0, 1)]
    twofold = [text for text, both in readings.items() if all(both) and both[0] != both[1]]
    advice = f"Set the column’s type to {first} or {second}."
    if only[0] and only[1]:
        return first, f"{where} mixes two ways of writing: “{only[0][0]}” and “{only[1][0]}”. Use one."
    if only[0] or only[1] or not twofold:
        return (second if only[1] else first), None
    if first == "day-first":
        return first, f"Is the day or the month first in “{twofold[0]}” ({where})? {advice}"
    written = "," if "," in twofold[0] else "."
    if mark in (".", ",") or (mark == ";") == (written == ","):
        return (second if mark in (",", ";") else first), None
    return first, f"Does the “{written}” in “{twofold[0]}” ({where}) mark thousands or decimals? {advice}"
