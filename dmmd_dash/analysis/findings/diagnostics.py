"""Plain causes of a difference: duplicates, and shifts in the properties of images or in single columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.findings.duplicates import Duplicates, count_duplicates, families
from dmmd_dash.analysis.findings.profiles import Profile, Shift, find_shifts, of_categories, of_numbers
from dmmd_dash.analysis.findings.properties import PROPERTIES, image_properties
from dmmd_dash.analysis.result import Feature, Representation
from dmmd_dash.analysis.sampling import groups_of
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.features import category_codes
from dmmd_dash.data.datasets import Dataset, stacked_columns
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Array, Indices, sample

MOST_ROWS = 20_000
"""Of each dataset. A shift that is large enough to matter shows in these."""


@dataclass(frozen=True)
class Diagnostics:
    profiles: list[Profile] = field(default_factory=list)
    duplicates: list[Duplicates] = field(default_factory=list)
    family: Indices | None = None
    properties: Array | None = None

    def shifts(self, names: Sequence[str]) -> list[Shift]:
        """Find the shifts. Metadata is judged apart, so that attaching some never hides a shift in a property."""
        families = ([profile for profile in self.profiles if profile.in_metadata == kind] for kind in (False, True))
        return [shift for profiles in families for shift in find_shifts(profiles, names)]


def diagnose(
    datasets: Sequence[Dataset], representation: Representation, settings: Settings, cache: Cache, progress: Progress
) -> Diagnostics:
    """Profile the columns of plain tables; or the properties, duplicates and metadata of images."""
    owners = np.repeat(np.arange(len(datasets)), [dataset.size for dataset in datasets])
    if representation.features:
        rows = _independent(datasets, None, settings)
        return Diagnostics(list(_of_columns(datasets, representation.features, owners, rows)))
    if not all(dataset.has_images for dataset in datasets):
        return Diagnostics()
    images = image_properties(datasets, cache, progress)
    files = np.unique([picture for dataset in datasets for picture in dataset.pictures()], return_inverse=True)[1]
    family = families(files, images, progress)
    rows = _independent(datasets, family, settings)
    profiles = [
        of_numbers(name, values, owners[rows], len(datasets), kind)
        if isinstance(kind, int | float)
        else of_categories(name, values, kind, owners[rows], len(datasets))
        for (name, kind), values in zip(PROPERTIES.items(), images.properties[rows].T, strict=True)
    ]
    profiles += _of_metadata(datasets, representation.categories, owners, rows)
    names = [dataset.name for dataset in datasets]
    return Diagnostics(profiles, count_duplicates(names, owners, files, family), family, images.properties)


def _independent(datasets: Sequence[Dataset], family: Indices | None, settings: Settings) -> Indices:
    """Pick one row of each duplicate family and group in a dataset.

    Related rows would make chance look like a shift.
    """
    rng, chosen, start = np.random.default_rng(settings.seed), [], 0
    for dataset in datasets:
        rows = rng.permutation(dataset.size)
        for kinds in (
            None if family is None else family[start:],
            groups_of(dataset, settings.test_groups) if settings.test_groups else None,
        ):
            rows = rows if kinds is None else rows[np.unique(kinds[rows], return_index=True)[1]]
        chosen.append(start + np.sort(rows[sample(len(rows), MOST_ROWS, rng)]))
        start += dataset.size
    return np.concatenate(chosen)


def _of_columns(
    datasets: Sequence[Dataset], features: Sequence[Feature], owners: Indices, rows: Indices
) -> Iterator[Profile]:
    columns, where = stacked_columns(datasets), (owners[rows], len(datasets))
    for feature in (feature for feature in features if not feature.left_out):
        column = columns[column_key(feature.name)].take(rows)
        if feature.shares is None:
            numbers = column.numbers()
            yield of_numbers(feature.name, numbers, *where)
            if np.isnan(numbers).any():
                yield of_categories(feature.name, np.isnan(numbers), ["given", "missing"], *where)
        else:
            names = [*(value or "missing" for value in feature.shares), "a rare value"]
            yield of_categories(feature.name, category_codes(column, feature.shares), names, *where)


def _of_metadata(
    datasets: Sequence[Dataset], categories: Sequence[Feature], owners: Indices, rows: Indices
) -> Iterator[Profile]:
    for feature, profile in zip(categories, _of_columns(datasets, categories, owners, rows), strict=True):
        counts, given = np.array(profile.counts), [*map(bool, feature.shares or ()), True]
        counts[~counts[:, given].any(axis=1)] = 0  # A dataset that has no such column has not shifted in it.
        if np.count_nonzero(counts, axis=1).max() > 1:  # Or it merely names the datasets.
            yield replace(profile, counts=counts.tolist(), in_metadata=True)
