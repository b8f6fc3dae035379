"""Profiles of the properties of images and of single columns, and the shifts in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.findings.profiles import Profile, Shift, find_shifts, of_categories, of_numbers
from dmmd_dash.analysis.result import Feature
from dmmd_dash.analysis.sampling import independent_items
from dmmd_dash.analysis.survey import Survey, column_measures
from dmmd_dash.analysis.vectors.properties import PROPERTIES
from dmmd_dash.stats.rows import Indices

MOST_ROWS = 20_000
"""Of each dataset. A shift that is large enough to matter shows in these."""
_PROFILED = 7
"""The other properties serve to find and name groups, and their histograms would say little."""


def profiles_of(survey: Survey) -> list[Profile]:
    """Profile the columns of plain tables; or the properties and metadata of images."""
    features, images = survey.representation.features, survey.images
    if not (features or images):
        return []
    numbers = independent_items(survey.sides, MOST_ROWS, survey.settings.seed)
    if images is None:
        return list(_of_columns(survey, features or [], numbers))
    where = survey.owners[numbers], len(survey.datasets)
    profiles = [
        of_numbers(name, values, *where, kind)
        if isinstance(kind, int | float)
        else of_categories(name, values, kind, *where)
        for (name, kind), values in zip(PROPERTIES.items(), images.properties[numbers, :_PROFILED].T, strict=False)
    ]
    return [*profiles, *_of_metadata(survey, numbers)]


def shifts_in(profiles: Sequence[Profile], names: Sequence[str]) -> list[Shift]:
    """Find the shifts. Metadata is judged apart, so that attaching some never hides a shift in a property."""
    families = ([profile for profile in profiles if profile.in_metadata == kind] for kind in (False, True))
    return [shift for family in families for shift in find_shifts(family, names)]


def _of_columns(survey: Survey, features: Sequence[Feature], numbers: Indices) -> Iterator[Profile]:
    where = survey.owners[numbers], len(survey.datasets)
    for measure in column_measures(survey.datasets, features):
        if measure.categories is None:
            yield of_numbers(measure.name, measure.read(numbers), *where)
        else:
            yield of_categories(measure.name, measure.read(numbers), measure.categories, *where)


def _of_metadata(survey: Survey, numbers: Indices) -> Iterator[Profile]:
    categories = survey.representation.categories
    for feature, profile in zip(categories, _of_columns(survey, categories, numbers), strict=True):
        counts, given = np.array(profile.counts), [*map(bool, feature.shares or ()), True]
        counts[~counts[:, given].any(axis=1)] = 0  # A dataset that has no such column has not shifted in it.
        if np.count_nonzero(counts, axis=1).max() > 1:  # Or it merely names the datasets.
            yield replace(profile, counts=counts.tolist(), in_metadata=True)
