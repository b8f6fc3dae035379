"""Finding vectors among a table's columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dmmd_dash.data.paths import natural_order
from dmmd_dash.data.tables.arrays import as_texts
from dmmd_dash.data.tables.columns import NUMBERS, Column
from dmmd_dash.data.tables.inference import typed_columns
from dmmd_dash.data.tables.table import LEAST_VECTOR_LENGTH, Table, column_key, named_like_id, vectors_note
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, checked_rows

# No survey or sensor log has this many numbered columns; an embedding usually has more.
_SURELY = 64
_FIRST_ROWS = 20
_LIST = re.compile(r"\[+[-+0-9eE.,\s]+\]+")
_SCALAR = re.compile(r"np\.float\d\d\(|\)")
"""NumPy writes each number in a list as np.float32(…)."""
_VECTOR_NAME = re.compile("emb|vec|feat|latent", re.IGNORECASE)


def with_vector_columns(table: Table, named: Collection[str] = (), *, insist: bool = False) -> Table:
    """Take a run of numbered columns (e0, e1, …), or a column of lists, for vectors.

    Columns that the user has `named` are ordinary ones. With `insist`, any columns of numbers will do.
    """
    if table.vectors is not None:
        return table
    runs = defaultdict(list)
    for name in table.column_names:
        first = _SCALAR.sub("", next(filter(None, as_texts(table.columns[name][:_FIRST_ROWS])), ""))
        least = 0 if insist else 2 if _VECTOR_NAME.search(name) else LEAST_VECTOR_LENGTH
        if name not in named and _LIST.fullmatch(first) and len(_split(first)) >= least:
            table = _without_empty(table, name)
            return _taken(table, [name], _parsed_lists([_SCALAR.sub("", text) for text in table.texts(name)]))
        if numbered := re.fullmatch(r"(\D*)\d+\D?", name):
            runs[numbered[1]].append(name)
    longest: list[str] = max(runs.values(), key=len, default=[])
    run = sorted(longest, key=natural_order)
    if not insist and (len(run) < LEAST_VECTOR_LENGTH or set(map(column_key, run)) & set(map(column_key, named))):
        return table
    columns = typed_columns(table, {}).values()
    numbers = {column.name: column for column in columns if column.type in NUMBERS and not named_like_id(column.name)}
    block = [numbers[name].settled() for name in (run if len(run) > 1 else numbers) if name in numbers]
    if not block or not (insist or len(block) >= _SURELY or _is_embedding(block, run, numbers)):
        return table
    return _taken(table, [column.name for column in block], np.column_stack([column.numbers() for column in block]))


def _is_embedding(block: list[Column], run: list[str], numbers: Collection[str]) -> bool:
    """Tell whether numbered columns are a vector.

    A short run must be complete, not mere counts or answers, and have no other measurements beside it.
    """
    others = {column_key(name) for name in numbers if name not in run} - {"label", "class", "target", "year"}
    complete = len(block) >= LEAST_VECTOR_LENGTH and not any(column.values.null_count for column in block)
    beside_text = len(block) < len(run) and run[0].startswith("column ")
    return complete and not others and not beside_text and bool((block[0].numbers() % 1).any())


def _without_empty(table: Table, name: str) -> Table:
    """Leave out the rows that have no vector, with a note, as long as they are few."""
    values = table.values(name)
    if not 0 < values.null_count <= len(table) / 10:
        return table
    note = f"{table.name}: the rows whose “{name}” is empty were left out ({values.null_count:,})."
    return replace(table, columns=table.columns.filter(values.is_valid()), notes=[*table.notes, note])


def _split(text: str) -> list[str]:
    return text.strip("[]").replace(",", " ").split()


def _parsed_lists(texts: list[str]) -> Array:
    """Parse lists such as "[0.1, 2]". From the first that differs in length or is no list, rows are NaN."""
    vectors = np.full((len(texts), len(_split(texts[0]))), np.nan)
    for row, text in enumerate(texts):
        try:
            vectors[row] = np.array(_split(text), float).reshape(vectors.shape[1])
        except ValueError:
            break
    return vectors


def _taken(table: Table, names: list[str], vectors: Array) -> Table:
    where = f"“{names[0]}” to “{names[-1]}”" if len(names) > 1 else f"“{names[0]}”"
    if len(lacking := np.flatnonzero(np.isnan(vectors).any(axis=1))):
        raise InputError(f"Row {lacking[0] + 1} of {table.name} lacks some of the numbers in {where}.")
    return replace(
        table,
        columns=table.columns.drop_columns(names),
        vectors=checked_rows(vectors, table.name),
        notes=[*table.notes, vectors_note(table.name, where)],
    )
