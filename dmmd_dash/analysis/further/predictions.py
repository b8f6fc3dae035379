"""What a model says of the items, and how that is read from the user's table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dmmd_dash import limits
from dmmd_dash.analysis.atlas import Atlas
from dmmd_dash.analysis.matching import examples
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.joining import PathIndex
from dmmd_dash.ingest.paths import natural_order
from dmmd_dash.ingest.tables import cells
from dmmd_dash.ingest.tables.columns import NUMBERS, Column, typed_columns
from dmmd_dash.ingest.tables.table import Table, column_key
from dmmd_dash.stats.rows import Array

GUESSES = 3

_CLASS = r"(label|class|category)?(name)?"
_ROLES = {
    "path": r"(image|img|file|photo|picture)(id|name|path)?|filepath|path|name|id|row",
    "predicted": rf"y?(pred|predicted|predictions?){_CLASS}|yhat|output|guess",
    "true": rf"y?(true|truth|actual|groundtruth|gt|target){_CLASS}|label|class|y",
    "confidence": r"(max|top)?(confidence|conf|prob|proba|probability|score)",
    "model": r"model(name)?",
    "dataset": r"dataset",
}
_PROBABILITY = re.compile(r"(?:p|prob|proba|probability|score)(?:[\s_.:-]+(.+)|\s*[(\[](.+)[)\]])", re.IGNORECASE)
_ROUNDING = 0.02


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Arrays go by item number, and hold positions in `classes`, or −1 for none."""

    name: str
    classes: list[str]
    guesses: Array
    """(items, GUESSES) the prediction, and then the likeliest of the other classes."""
    probabilities: Array
    """Of each guess, or NaN."""
    truth: Array
    trained_on: str | None = None
    """The dataset, if we trained it."""
    notes: list[str] = field(default_factory=list)

    @property
    def scored(self) -> Array:
        return (self.guesses[:, 0] >= 0) & (self.truth >= 0)

    @property
    def wrong(self) -> Array:
        return self.scored & (self.guesses[:, 0] != self.truth)


def read_predictions(table: Table, atlas: Atlas) -> list[Predictions]:
    """One for each value of a `model` column; without one, the model is named after the file."""
    sheet = _Sheet(table, atlas)
    models = _rows_by(sheet.values("model"), range(len(table)))
    if len(models) > limits.MODELS_PER_TABLE:
        raise InputError(
            f"{table.name} names {len(models):,} models, more than the limit of {limits.MODELS_PER_TABLE}."
        )
    return [sheet.model((name or table.stem)[: limits.NAME_LENGTH], rows) for name, rows in models.items()]


class _Sheet:
    def __init__(self, table: Table, atlas: Atlas) -> None:
        self._table, self._atlas = table, atlas
        columns = typed_columns(table, {})
        self._roles = {
            role: found[0]
            for role, pattern in _ROLES.items()
            if (found := _named(columns, pattern, prefer="path" if role == "path" else None))
        }
        self._spellings = {_spelling(name): name for name in atlas.classes}
        self._exact = set(atlas.classes)
        named = {_spelling(value) for role in ("predicted", "true") for value in set(self.values(role))}
        rest = [column for column in columns.values() if column not in self._roles.values()]
        self._scores = dict(_score_columns(rest, named | self._spellings.keys()))
        if "predicted" not in self._roles and len(self._scores) < 2:
            raise InputError(
                f"{table.name} needs a column “predicted”, or a column of probabilities for each class, such as "
                f"“p_cat”. Its columns are: {examples(list(table.columns))}."
            )

    def values(self, role: str) -> list[str]:
        return self._roles[role].values if role in self._roles else [""] * len(self._table)

    def model(self, name: str, rows: list[int]) -> Predictions:
        found = self._matched(rows)
        numbers, used = np.array(list(found)), list(found.values())
        truths, said = (
            [self._class(values[row]) for row in used] for values in map(self.values, ("true", "predicted"))
        )
        with_scores = [self._class(each) for each in self._scores]
        own_truths = set(truths) - {""}
        # A table that numbers its classes in its own way cannot borrow the items' labels.
        borrows = not own_truths or bool(own_truths & self._exact)
        known = own_truths | set(with_scores) | (self._exact if borrows else set())
        if known and (unknown := [row for row, each in zip(used, said, strict=True) if each and each not in known]):
            raise InputError(
                f"{self._faulty(unknown, 'predicted')} predict an unknown class. The classes are "
                f"{examples(sorted(known, key=natural_order))}. If the model has more, give each a column of "
                "probabilities."
            )
        classes = sorted((known | set(said)) - {""}, key=natural_order)
        if len(classes) > limits.CLASSES:
            raise InputError(
                f"{self._table.name} has {len(classes):,} classes, more than the limit of {limits.CLASSES:,}."
            )
        place = {each: i for i, each in enumerate(classes)} | {"": -1}

        truth = np.array([place[each] if borrows else -1 for each in [*self._atlas.classes, ""]])[self._atlas.labels]
        given = np.array([place[each] for each in truths])
        truth[numbers[given >= 0]] = given[given >= 0]
        guesses, probabilities = np.full((len(truth), GUESSES), -1), np.full((len(truth), GUESSES), np.nan)
        guesses[numbers], probabilities[numbers] = self._ranked(
            used, np.array([place[each] for each in said]), np.array([place[each] for each in with_scores], int)
        )
        if (guesses[:, 0] < 0).all():
            raise InputError(f"{self._faulty(used, 'path')} hold no prediction.")
        unused = sorted(set(rows) - set(used))
        notes = (
            [f"{self._faulty(unused, 'path')} match no item, match several, or repeat another row."] if unused else []
        )
        return Predictions(
            name=name,
            classes=classes,
            guesses=guesses.astype(np.int32),
            probabilities=probabilities.astype(np.float32),
            truth=truth.astype(np.int32),
            notes=[*self._table.notes, *notes],
        )

    def _matched(self, rows: list[int]) -> dict[int, int]:
        """Item number → row."""
        atlas, paths = self._atlas, self.values("path")
        found: dict[int, int] = {}
        names = [source.name for source in atlas.sources]
        for dataset, own in _rows_by(self.values("dataset"), rows).items():
            named = [t for t, name in enumerate(names) if name == (dataset or self._table.stem)]
            scope = named or range(len(names))
            numbers = np.concatenate([atlas.numbers(t) for t in scope]).tolist()
            if "path" not in self._roles:
                if atlas.item(0).digest or len(own) != len(numbers):
                    raise InputError(f"{self._table.name} needs a column “path”, such as {atlas.item(0).path}.")
                found |= dict(zip(numbers, own, strict=True))
                continue
            sources = [atlas.sources[t] for t in scope]
            index = PathIndex(
                [f"{each.folder or each.name}/{item.path}" for each in sources for item in each.all_items()]
            )
            matches = index.match([paths[row] for row in own], self._table.folder)
            found |= {numbers[position]: own[at] for position, at in matches.items()}
        if not found:
            raise InputError(
                f"{self._faulty(rows, 'path')} name no item, or several. The table needs paths such as "
                f"{names[0]}/{atlas.item(0).path}."
            )
        return found

    def _ranked(self, rows: list[int], said: Array, classes: Array) -> tuple[Array, Array]:
        guesses, probabilities = np.full((len(rows), GUESSES), -1), np.full((len(rows), GUESSES), np.nan)
        guesses[:, 0] = said
        if "confidence" in self._roles:
            probabilities[:, 0] = self._probabilities(self._roles["confidence"], rows)
        if not self._scores:
            return guesses, probabilities
        scores = np.column_stack([self._probabilities(column, rows) for column in self._scores.values()])
        totals, has_scores = np.nansum(scores, axis=1), ~np.isnan(scores).all(axis=1)
        complete = (len(classes) > 1) & ~np.isnan(scores).any(axis=1) & bool(np.isin(said, [-1, *classes]).all())
        slack = max(_ROUNDING, 0.005 * len(classes) ** 0.5)
        if len(odd := np.flatnonzero((totals > 1 + slack) | (complete & (totals < 1 - slack)))):
            raise InputError(
                f"{self._faulty([rows[i] for i in odd], 'path')} have scores that do not add up to 1, but to "
                f"{totals[odd[0]]:.3g} or the like. Give each class’s probability, as a softmax does."
            )
        order = np.argsort(-np.nan_to_num(scores, nan=-1) - 2 * (classes == said[:, None]), kind="stable")[:, :GUESSES]
        ranked = np.take_along_axis(scores, order, axis=1)
        usable = has_scores & ((said < 0) | np.isin(said, classes))
        guesses[usable, : order.shape[1]] = classes[order[usable]]
        probabilities[usable, : order.shape[1]] = ranked[usable]
        return guesses, probabilities

    def _probabilities(self, column: Column, rows: list[int]) -> Array:
        texts = self._table.columns[column.name]
        values = [column.values[row] if column.kind in NUMBERS else cells.number(texts[row], ".") for row in rows]
        found = np.array([value or "nan" for value in values], float)
        odd = [
            row for row, each in zip(rows, found, strict=True) if not (0 <= each <= 1 or cells.is_missing(texts[row]))
        ]
        if odd:
            raise InputError(
                f"{self._faulty(odd, 'path')} have a “{column.name}” such as {texts[odd[0]][:20]}, which is no "
                "probability. Give numbers from 0 to 1, not logits or percentages."
            )
        return found

    def _class(self, value: str) -> str:
        """In the items' own spelling, or else in the first that the table used."""
        return value if not value or value in self._exact else self._spellings.setdefault(_spelling(value), value)

    def _faulty(self, rows: Sequence[int], role: str) -> str:
        values = self.values(role)
        shown = ", ".join(f"row {row + 1}" + f": {examples([values[row]])}" * bool(values[row]) for row in rows[:3])
        return f"{len(rows):,} of the {len(self._table):,} rows of {self._table.name} ({shown})"


def _named(columns: Mapping[str, Column], pattern: str, prefer: str | None) -> list[Column]:
    named = [columns[key] for key in sorted(columns, key=lambda key: -len(key)) if re.fullmatch(pattern, key)]
    named = [column for column in named if not _PROBABILITY.fullmatch(column.name)]  # p_red is no “pred”.
    return [column for column in columns.values() if column.kind == prefer] + named


def _score_columns(columns: Iterable[Column], classes: set[str]) -> Iterable[tuple[str, Column]]:
    """Named like `p_cat`, or after a class itself."""
    for column in columns:
        if _spelling(column.name) in classes:
            yield column.name, column
        elif named := _PROBABILITY.fullmatch(column.name):
            yield (named[1] or named[2]).removesuffix(" (2)"), column  # As p_red is renamed beside “pred”.


def _spelling(name: str) -> str:
    return cells.number(name, ".") or column_key(name)


def _rows_by(values: Sequence[str], rows: Iterable[int]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for row in rows:
        found[values[row]].append(row)
    return found
