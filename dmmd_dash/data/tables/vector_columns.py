"""Finding vectors among a table's columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dmmd_dash.data.paths import natural_order
from dmmd_dash.data.tables.columns import NUMBERS, Column, typed_columns
from dmmd_dash.data.tables.table import Table, column_key, named_like_id
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import checked_rows

LEAST_LENGTH = 16
# No survey or sensor log has this many numbered columns; an embedding usually has more.
_SURELY = 64
_LIST = re.compile(r"\[[-+0-9eE.,\s]+\]")


def with_vector_columns(table: Table, named: Collection[str] = (), *, insist: bool = False) -> Table:
    """Take a run of numbered columns (e0, e1, …), or a column of lists, for vectors.

    Columns that the user has `named` are ordinary ones. With `insist`, any columns of numbers will do.
    """
    if table.vectors is not None:
        return table
    runs = defaultdict(list)
    for name, texts in table.columns.items():
        if name not in named and _LIST.fullmatch(texts[0]) and (insist or len(_split(texts[0])) >= LEAST_LENGTH):
            return _taken(table, [name], [_split(text) for text in texts])
        if numbered := re.fullmatch(r"(\D*)\d+\D?", name):
            runs[numbered[1]].append(name)
    longest: list[str] = max(runs.values(), key=len, default=[])
    run = sorted(longest, key=natural_order)
    if not insist and (len(run) < LEAST_LENGTH or set(map(column_key, run)) & set(map(column_key, named))):
        return table
    columns = {each.name: each for each in typed_columns(table, {}).values()}
    numbers = {name: each for name, each in columns.items() if each.kind in NUMBERS and not named_like_id(name)}
    block = [numbers[name].settled() for name in (run if len(run) > 1 else numbers) if name in numbers]
    if not block or not (insist or len(block) >= _SURELY or _is_whole_story(block, run, numbers)):
        return table
    return _taken(table, [each.name for each in block], list(zip(*(each.values for each in block), strict=True)))


def _is_whole_story(block: list[Column], run: list[str], numbers: Collection[str]) -> bool:
    """A short run must be complete, not mere counts or answers, and have no other measurements beside it."""
    others = {column_key(name) for name in numbers if name not in run} - {"label", "class", "target", "year"}
    complete = len(block) >= LEAST_LENGTH and all(all(each.values) for each in block)
    beside_text = len(block) < len(run) and run[0].startswith("column ")
    return complete and not others and not beside_text and any("." in value for value in block[0].values)


def _split(text: str) -> list[str]:
    return text.strip("[]").replace(",", " ").split()


def _taken(table: Table, names: list[str], rows: list[list[str]] | list[tuple[str, ...]]) -> Table:
    where = f"“{names[0]}”" + f" to “{names[-1]}”" * (len(names) > 1)
    vectors = np.empty((len(rows), len(rows[0])))
    for i, row in enumerate(rows):
        try:
            vectors[i] = np.array(row, float).reshape(len(rows[0]))
        except ValueError as error:
            raise InputError(f"Row {i + 1} of {table.name} lacks some of the numbers in {where}.") from error
    note = f"{table.name}: the numbers in {where} were taken for vectors, and are compared as they are."
    rest = {name: texts for name, texts in table.columns.items() if name not in set(names)}
    return replace(table, columns=rest, vectors=checked_rows(vectors, table.name), notes=[*table.notes, note])
