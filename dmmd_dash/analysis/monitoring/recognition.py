"""Recognising a finding's kind of item in other batches, where no test need have confirmed it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.vectors.properties import ImageProperties, image_properties
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.tables.columns import NUMBERS
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.progress import silent
from dmmd_dash.stats.regions import Region, best_threshold, region_around
from dmmd_dash.stats.rows import Array, Indices, sample, slices, take
from dmmd_dash.stats.two_sample.scan.views import damped

Aspect = Literal["content", "quality"]
_MOST_MEMBERS, _MOST_OTHERS, _MOST_ENTRIES = 1_000, 4_000, 1_024
_OFF_CENTRE = 0.25
_LIKE_A_BROAD_CHANGE = 0.1
"""A broad change has no members, so the items are counted that lean its way more than all but this share usually do."""


class Items:
    """The items of some datasets, numbered through, as a `Recogniser` reads them."""

    def __init__(self, datasets: Sequence[Dataset], cache: Cache) -> None:
        self.datasets, self._cache = datasets, cache
        self.owners = np.repeat(np.arange(len(datasets)), [dataset.size for dataset in datasets])

    def described(self, aspect: Aspect, numbers: Indices) -> Array:
        if self._images and aspect == "quality":
            parts = self._images.properties, self._images.grain, self._images.colours
            return np.nan_to_num(np.hstack([part[numbers] for part in parts]))
        rows = take([dataset.rows for dataset in self.datasets], numbers)
        if (width := rows.shape[1]) > _MOST_ENTRIES:  # A fit takes time by the cube of their number.
            rows = np.add.reduceat(rows, np.arange(_MOST_ENTRIES) * width // _MOST_ENTRIES, axis=1)
        return damped(rows) if self._images else rows

    def texts(self, column: str) -> Array:
        return np.array([value for dataset in self.datasets for value in dataset.values(column)], object)

    def numbers(self, column: str) -> Array:
        found = ((dataset.columns.get(column_key(column)), dataset.size) for dataset in self.datasets)
        return np.concatenate([own.numbers() if own else np.full(size, np.nan) for own, size in found])

    @cached_property
    def _images(self) -> ImageProperties | None:
        return image_properties(self.datasets, self._cache, silent) if self.datasets[0].has_images else None


@dataclass(frozen=True)
class ByColumn:
    """The items with one of some `values` in a column; or without any, with a number from `low` to `high`."""

    column: str
    values: list[str]
    low: float | None = None
    high: float | None = None

    def holds(self, items: Items) -> Array:
        if self.values:
            return np.isin(items.texts(self.column), self.values)
        numbers = items.numbers(self.column)
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return (numbers >= low) & (numbers <= high)


@dataclass(frozen=True)
class ByLook:
    """The items in a `Region`, once their description is divided by `scale`."""

    aspect: Aspect
    scale: list[float]
    centre: list[float]
    width: float
    slopes: list[float]
    threshold: float

    def holds(self, items: Items) -> Array:
        region, numbers = (
            Region(np.array(self.centre), self.width, np.array(self.slopes), self.threshold),
            np.arange(len(items.owners)),
        )
        parts = (items.described(self.aspect, numbers[part]) / self.scale for part in slices(len(numbers), 4096))
        return np.concatenate([region.margins(points) >= 0 for points in parts])


@dataclass(frozen=True)
class Recogniser:
    """It has one of the two."""

    by_column: ByColumn | None = None
    by_look: ByLook | None = None

    def holds(self, items: Items) -> Array:
        """Mark the items that are of its kind."""
        rule = self.by_column or self.by_look
        assert rule is not None
        return rule.holds(items)

    def counts(self, items: Items) -> list[tuple[int, int]]:
        """Return for each dataset how many items are of its kind, and of how many that can be told."""
        inside = self.holds(items)
        known = inside | (
            items.texts(rule.column) != "" if (rule := self.by_column) and "" not in rule.values else True
        )
        return list(zip(*(np.bincount(items.owners, own).astype(int).tolist() for own in (inside, known)), strict=True))


@dataclass(frozen=True)
class Cloud:
    """Where a finding's items lie. A recogniser knows only what sets them apart, and takes in all that lies beyond."""

    centre: list[float]
    spread: float
    """Their mean squared distance from it."""
    count: int

    @staticmethod
    def of(items: Items, numbers: Indices) -> "Cloud":
        rows = items.described("content", numbers[sample(len(numbers), _MOST_MEMBERS, np.random.default_rng(0))])
        return Cloud(rows.mean(axis=0, dtype=float).tolist(), float(rows.var(axis=0, dtype=float).sum()), len(rows))

    def surrounds(self, other: "Cloud") -> bool:
        gap = np.sum(np.subtract(self.centre, other.centre) ** 2)
        return bool(gap <= self.spread * (_OFF_CENTRE + 2 / self.count + 2 / other.count) + 1e-6)


def recogniser_of(finding: Finding, members: Indices, items: Items) -> Recogniser:
    """Learn from a finding between the first of some datasets and the rest."""
    inside, rng = np.isin(np.arange(len(items.owners)), members), np.random.default_rng(0)
    is_written = finding.kind in ("label", "metadata") or not items.datasets[0].has_images
    if finding.by and is_written and not finding.within:
        return Recogniser(by_column=_by_column(finding.by, inside, items))
    if is_broad := finding.kind == "overall":
        inside = items.owners > 0
    chosen = [(np.flatnonzero(inside), _MOST_MEMBERS), (np.flatnonzero(~inside), _MOST_OTHERS)]
    numbers = np.concatenate([own[sample(len(own), most, rng)] for own, most in chosen])
    aspects: list[Aspect] = ["content", "quality"] if items.datasets[0].has_images else ["content"]
    fits = [_by_look(aspect, items.described(aspect, numbers), inside[numbers], is_broad) for aspect in aspects]
    return Recogniser(by_look=max(fits, key=lambda fit: fit[1])[0])


def _by_column(column: str, inside: Array, items: Items) -> ByColumn:
    numbers, kind = items.numbers(column), items.datasets[0].columns.get(column_key(column))
    if column_key(column) == "label" or not kind or kind.type not in NUMBERS or np.isnan(numbers[inside]).any():
        return ByColumn(column, sorted(set(items.texts(column)[inside])))
    low, high = float(numbers[inside].min()), float(numbers[inside].max())
    return ByColumn(column, [], low if (numbers < low).any() else None, high if (numbers > high).any() else None)


def _by_look(aspect: Aspect, rows: Array, inside: Array, is_broad: bool) -> tuple[ByLook, float]:
    """Also returns how well the rule agrees with the items `inside`, each judged without itself."""
    spread = rows.std(axis=0, dtype=float) if aspect == "quality" else np.ones(rows.shape[1])
    scale = np.where(spread > 1e-9, spread, 1)
    region, scores = region_around(rows / scale, inside.astype(float))
    threshold, agreement = best_threshold(scores, inside)
    rule = ByLook(
        aspect, scale.tolist(), region.centre.tolist(), float(region.width), region.slopes.tolist(), threshold
    )
    if is_broad:
        rule = replace(rule, threshold=float(np.quantile(scores[~inside], 1 - _LIKE_A_BROAD_CHANGE)))
    return rule, agreement
