"""Reading a model's predictions from the user's table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from dmmd_dash import config
from dmmd_dash.analysis.inputs.matching import examples
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.models.locating import key_column, locate
from dmmd_dash.analysis.models.predictions import GUESSES, LABELS_ALONE, Predictions
from dmmd_dash.data.paths import natural_order
from dmmd_dash.data.tables import cells
from dmmd_dash.data.tables.columns import NUMBERS, Column
from dmmd_dash.data.tables.inference import typed_columns
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array

_CLASS = r"(label|class|category)?(name)?"
_ROLES = {
    "predicted": rf"y?(pred|predicted|predictions?){_CLASS}|yhat|output|guess",
    "true": rf"y?(true|truth|actual|groundtruth|gt|target){_CLASS}|label|class|y",
    "confidence": r"(max|top|y?pred|predicted)?(confidence|conf|prob|proba|probability|score)(max)?",
    "model": r"model(name)?",
    "dataset": r"dataset",
}
_SCORE, _GAP = "(?:p|prob|proba|probability|score)", r"[\s_.:-]+"
_PROBABILITY = re.compile(
    rf"{_SCORE}{_GAP}(?:class{_GAP})?(.+)|{_SCORE}\s*[(\[](.+)[)\]]|(.+?){_GAP}{_SCORE}", re.IGNORECASE
)
_SPELL_THEM = "Use their spelling; and if the model has more classes, give each a column of probabilities."
_NAME_THE_NUMBERS = "Nothing says which number is which. Write the names, or add a column “true” in the same numbers."
_ROUNDING = 0.02
_NO_LABEL = {"-1", "unlabeled", "unlabelled", "unknown", "none"}


def read_predictions(table: Table, items: ItemTable) -> list[Predictions]:
    """Read a table into one model per value of its `model` column, or else one named after the file."""
    predictions = _PredictionTable(table, items)
    if predictions.holds_only_labels:
        return [predictions.labels()]
    models = _rows_by(predictions.values("model"), range(len(table)))
    if len(models) > config.MODELS_PER_TABLE:
        raise InputError(
            f"{table.name} names {len(models):,} models, more than the limit of {config.MODELS_PER_TABLE}."
        )
    return [predictions.model((name or table.stem)[: config.NAME_LENGTH], rows) for name, rows in models.items()]


def holds_predictions(table: Table) -> bool:
    return _named(typed_columns(table, {}), _ROLES["predicted"]) is not None


class _PredictionTable:
    def __init__(self, table: Table, items: ItemTable) -> None:
        self._table, self._items = table, items
        columns = typed_columns(table, {})
        self._roles = {role: found for role, pattern in _ROLES.items() if (found := _named(columns, pattern))}
        if key := key_column(columns):
            self._roles["path"] = key
        self._spellings = {_spelling(name): name for name in items.classes}
        self._exact = set(items.classes)
        named = {_spelling(value) for role in ("predicted", "true") for value in set(self.values(role))}
        rest = [column for column in columns.values() if column not in self._roles.values()]
        self._scores = dict(_score_columns(rest, named | self._spellings.keys()))
        if any(self.values("predicted")) and named.isdisjoint(map(_spelling, self._scores)):
            self._scores = {}  # They are of other classes than those predicted, such as numbers beside names.
        unused = [column for column in rest if column.type in NUMBERS and column not in self._scores.values()]
        self._ignored = [
            column.name for column in unused if _PROBABILITY.fullmatch(column.name) or column.name.isdigit()
        ]
        self.holds_only_labels = "predicted" not in self._roles and len(self._scores) < 2

    def labels(self) -> Predictions:
        """Read the labels that the items lack or that correct theirs, as from a list of what to label next."""
        found = self._matched(list(range(len(self._table)))) if "true" in self._roles else {}
        given, own = self._classes("true", list(found.values())), [*self._items.classes, ""]
        new = {
            number: label
            for number, label in zip(found, given, strict=True)
            if label not in ("", own[self._items.labels[number]])
        }
        if not new:
            raise InputError(
                f"{self._table.name} needs a column “predicted”, or a column of probabilities for each class, such as "
                f"“p_cat”; or else new labels. Its columns are: {examples(self._table.column_names)}."
            )
        classes, codes = np.unique(list(new.values()), return_inverse=True)
        truth, shape = np.full(len(self._items), -1, np.int32), (len(self._items), GUESSES)
        truth[list(new)] = codes
        guesses, chances = np.full(shape, -1, np.int32), np.full(shape, np.nan, np.float32)
        return Predictions(
            name=LABELS_ALONE, classes=classes.tolist(), guesses=guesses, probabilities=chances, truth=truth
        )

    def values(self, role: str) -> list[str]:
        return self._roles[role].texts if role in self._roles else [""] * len(self._table)

    def model(self, name: str, rows: list[int]) -> Predictions:
        found = self._matched(rows)
        numbers, used = np.array(list(found)), list(found.values())
        truths, said = self._classes("true", used), self._classes("predicted", used)
        with_scores = [self._class(header) for header in self._scores]
        offered = {*said, *with_scores} - {""}
        placeholders = {truth for truth in truths if truth.lower() in _NO_LABEL} - offered - self._exact
        truths = ["" if truth in placeholders else truth for truth in truths]
        # A table that numbers its classes in its own way cannot borrow the items' labels.
        borrows = not any(truths) or not self._exact.isdisjoint(truths)
        labels = {*truths, *(self._exact if borrows else ())} - {""}
        known = labels | set(with_scores)
        unknown = (
            [row for row, prediction in zip(used, said, strict=True) if prediction and prediction not in known]
            if labels
            else []
        )
        if labels and labels.isdisjoint(offered if not any(said) else said):
            unknown = used
        if 2 * len(unknown) > len(used):
            numbered = all(label.isdigit() for label in offered) and not any(label.isdigit() for label in labels)
            raise InputError(
                f"{self._faulty(unknown, 'predicted' if any(said) else 'path')} predict an unknown class. The "
                f"labels are {examples(sorted(labels, key=natural_order))}. "
                + (_NAME_THE_NUMBERS if numbered else _SPELL_THEM)
            )
        classes = sorted((known | set(said)) - {""}, key=natural_order)
        if len(classes) > config.CLASSES:
            raise InputError(
                f"{self._table.name} has {len(classes):,} classes, more than the limit of {config.CLASSES:,}."
            )
        place = {label: i for i, label in enumerate(classes)} | {"": -1}

        truth = np.array([place[label] if borrows else -1 for label in [*self._items.classes, ""]])[self._items.labels]
        given = np.array([place[label] for label in truths])
        contradicted = int(((given >= 0) & (truth[numbers] >= 0) & (given != truth[numbers])).sum())
        truth[numbers[given >= 0]] = given[given >= 0]
        guesses, probabilities = np.full((len(truth), GUESSES), -1), np.full((len(truth), GUESSES), np.nan)
        guesses[numbers], probabilities[numbers] = self._ranked(
            used,
            np.array([place[label] for label in said]),
            np.array([place[label] for label in with_scores], int),
            len(classes) == 2,
        )
        if (guesses[:, 0] < 0).all():
            raise InputError(f"{self._faulty(used, 'path')} hold no prediction.")
        notes = [f"{self._table.name}: the column {examples(self._ignored)} was not used."] if self._ignored else []
        if unused := sorted(set(rows) - set(used)):
            notes.append(f"{self._faulty(unused, 'path')} match no item, match several, or repeat another row.")
        if unknown:
            notes.append(f"{self._faulty(unknown, 'predicted')} predict a class that no label has, and count as wrong.")
        if contradicted:
            notes.append(
                f"{contradicted:,} of the true labels in {self._table.name} contradict the items’ own. This model is "
                "judged by the table’s."
            )
        if strange := sorted(set(truths) - offered - self._exact - {""}):
            notes.append(f"The true label {examples(strange)} is never predicted, so those rows count as wrong.")
        return Predictions(
            name=name,
            classes=classes,
            guesses=guesses.astype(np.int32),
            probabilities=probabilities.astype(np.float32),
            truth=truth.astype(np.int32),
            notes=[*self._table.notes, *notes],
        )

    def _matched(self, rows: list[int]) -> dict[int, int]:
        """Map item numbers to the rows that name them."""
        items, found = self._items, dict[int, int]()
        for dataset, own in _rows_by(self.values("dataset"), rows).items():
            found |= locate(self._table, self._roles.get("path"), dataset, own, items)
        if not found:
            raise InputError(
                f"{self._faulty(rows, 'path')} name no item, or several. The table needs paths such as "
                f"{items.datasets[0].name}/{items.item(0).path}."
            )
        return found

    def _ranked(self, rows: list[int], said: Array, classes: Array, binary: bool) -> tuple[Array, Array]:
        guesses, probabilities = np.full((len(rows), GUESSES), -1), np.full((len(rows), GUESSES), np.nan)
        guesses[:, 0] = said
        if "confidence" in self._roles:
            sureness = self._probabilities(self._roles["confidence"], rows)
            # Of two classes, the predicted one cannot be the less likely: this is the chance of the positive class.
            probabilities[:, 0] = np.maximum(sureness, 1 - sureness) if binary else sureness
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
        texts = self._table.texts(column.name)
        values = [column.texts[row] if column.type in NUMBERS else cells.number(texts[row], ".") for row in rows]
        found = np.array([value or "nan" for value in values], float)
        odd = [
            row for row, score in zip(rows, found, strict=True) if not (0 <= score <= 1 or cells.is_missing(texts[row]))
        ]
        if odd:
            raise InputError(
                f"{self._faulty(odd, 'path')} have a “{column.name}” such as {texts[odd[0]][:20]}, which is no "
                "probability. Give numbers from 0 to 1, not logits or percentages."
            )
        return found

    def _classes(self, role: str, rows: list[int]) -> list[str]:
        """Read a column's cells as classes. Among the items' labels, 1.10 need not be the number 1.1."""
        values = self.values(role)
        texts = self._table.texts(self._roles[role].name) if role in self._roles else values
        return [texts[row] if texts[row] in self._exact else self._class(values[row]) for row in rows]

    def _class(self, value: str) -> str:
        """Spell a class as the items do, or else as the table first did."""
        return value if not value or value in self._exact else self._spellings.setdefault(_spelling(value), value)

    def _faulty(self, rows: Sequence[int], role: str) -> str:
        values = self.values(role)
        shown = ", ".join(
            f"row {row + 1}" + (f": {examples([values[row]])}" if values[row] else "") for row in rows[:3]
        )
        return f"{len(rows):,} of the {len(self._table):,} rows of {self._table.name} ({shown})"


def _named(columns: Mapping[str, Column], pattern: str) -> Column | None:
    """Find a column by any of its usual names.

    The longest name is the least likely to mean something else, and p_red is no “pred”.
    """
    keys = [
        key
        for key in columns
        if re.fullmatch(pattern, key) and not re.match(rf"p{_GAP}", columns[key].name, re.IGNORECASE)
    ]
    return columns[max(keys, key=len)] if keys else None


def _score_columns(columns: Iterable[Column], classes: set[str]) -> Iterable[tuple[str, Column]]:
    """Find the columns of probabilities: those named like `p_cat`, or after a class itself."""
    for column in columns:
        if _spelling(column.name) in classes:
            yield column.name, column
        elif named := _PROBABILITY.fullmatch(column.name):
            yield (named[1] or named[2] or named[3]).removesuffix(" (2)"), column  # As p_red is renamed beside “pred”.


def _spelling(name: str) -> str:
    return cells.number(name, ".") or column_key(name)


def _rows_by(values: Sequence[str], rows: Iterable[int]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for row in rows:
        found[values[row]].append(row)
    return found
