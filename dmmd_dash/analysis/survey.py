"""What is measured of every item before any test: its properties, its near-copies, and the views that scans take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.contrasts import baseline
from dmmd_dash.analysis.copies.counts import Duplicates, count_duplicates
from dmmd_dash.analysis.copies.search import originals
from dmmd_dash.analysis.findings.frames import frames
from dmmd_dash.analysis.result import Feature, Representation
from dmmd_dash.analysis.sampling import EligibleRows
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.features import category_codes
from dmmd_dash.analysis.vectors.properties import PROPERTIES, ImageProperties, image_properties
from dmmd_dash.analysis.vectors.representation import EmbeddedInputs
from dmmd_dash.data.datasets import Dataset, stacked_columns
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.progress import Progress
from dmmd_dash.stats.fidelity import copied_from
from dmmd_dash.stats.near_copies import families_of_rows
from dmmd_dash.stats.rows import Array, Indices, equal_means_copied, take
from dmmd_dash.stats.two_sample.scan.views import Features, Measure, Read, View, of_vectors

CONTENT, QUALITY = "content", "quality"
_MOST_REPEATS_OF_A_ROW = 10


@dataclass(frozen=True)
class Survey:
    """Arrays go by item number, and leave out the pool."""

    datasets: Sequence[Dataset]
    representation: Representation
    settings: Settings
    images: ImageProperties | None
    files: Indices | None
    """Images with the same content share a value."""
    copies: Indices | None
    """So do all copies of a picture: the number of the one that stands for them."""
    near_copies: Indices | None
    """So do the frames of a burst, and rows that are next to equal. None if every item stands alone."""

    @cached_property
    def owners(self) -> Indices:
        """The position of each item's dataset."""
        return np.repeat(np.arange(len(self.datasets)), [dataset.size for dataset in self.datasets])

    @cached_property
    def sides(self) -> list[EligibleRows]:
        starts = np.cumsum([0, *(dataset.size for dataset in self.datasets)]).tolist()
        column, family = self.settings.test_groups, self.near_copies
        return [EligibleRows.of(dataset, column, starts[t], family) for t, dataset in enumerate(self.datasets)]

    @property
    def duplicates(self) -> list[Duplicates]:
        if self.files is None or self.copies is None:
            return []
        return count_duplicates([dataset.name for dataset in self.datasets], self.owners, self.files, self.copies)

    @cached_property
    def views(self) -> list[View]:
        """The content view, and then one of images' quality or of a table's single columns."""
        vectors, features = partial(take, [dataset.rows for dataset in self.datasets]), self.representation.features
        if self.representation.derivation:  # Learned features are compared as they are, or what they hide would show.
            return [View(CONTENT, [of_vectors(vectors, embedding=False)])]
        if features:
            columns = View("columns", measures=column_measures(self.datasets, features))
            return [View(CONTENT, [of_vectors(vectors, embedding=False)]), columns]
        return _of_images(vectors, self.images) if self.images else [View(CONTENT, [of_vectors(vectors)])]


def survey(data: EmbeddedInputs, settings: Settings, cache: Cache, progress: Progress) -> Survey:
    datasets, rng = data.datasets, np.random.default_rng(settings.seed)
    rows, images, files, copies, family = [dataset.rows for dataset in datasets], None, None, None, None
    if all(dataset.has_images for dataset in datasets):
        images = image_properties(datasets, cache, progress)
        files = np.unique([picture for dataset in datasets for picture in dataset.pictures()], return_inverse=True)[1]
        copies = originals(datasets, files, images, cache, progress)
        of_pixels = (encoding := data.representation.encoding) is not None and encoding.encoder == "pixels"
        family = frames(rows, images, files, copies, of_pixels, settings.seed)
    elif not data.representation.features:
        family = families_of_rows(rows, rng)
    elif all(map(equal_means_copied, rows)):
        family = families_of_rows(rows, rng, largest=_MOST_REPEATS_OF_A_ROW)
    if images is None and settings.generated:
        copies = _copied_rows(datasets, settings)
    if family is not None and len(np.unique(family)) == len(family):
        family = None
    return Survey(datasets, data.representation, settings, images, files, copies, family)


def _copied_rows(datasets: Sequence[Dataset], settings: Settings) -> Indices:
    """Give each generated row that copies a real one that row's number, and any other its own."""
    starts, real = np.cumsum([0, *(dataset.size for dataset in datasets)]), baseline(datasets, settings)
    found = np.arange(starts[-1])
    for start, dataset in zip(starts, datasets, strict=False):
        if dataset.name in settings.generated:
            sources = copied_from(datasets[real].rows, dataset.rows)
            found[start + np.flatnonzero(sources >= 0)] = starts[real] + sources[sources >= 0]
    return found


def _of_images(vectors: Read, images: ImageProperties) -> list[View]:
    """Add colour and grain to the vectors, which alone confuse look-alikes of other colours. See `docs/methods.md`."""
    colours, grain = _reader(images.colours, images.palettes), _reader(images.grain)
    content = [
        of_vectors(vectors),
        Features(colours, components=32, whitening=0.25, floor=10, weight=0.45, standardise=True),
        Features(grain, components=32, whitening=0.25, floor=10, weight=0.4, standardise=True),
    ]
    quality = Features(_reader(images.grain, images.colours), components=64, whitening=0.5, floor=30, standardise=True)
    measures = [
        Measure(name, values.take, kind if isinstance(kind, Sequence) else None)
        for (name, kind), values in zip(PROPERTIES.items(), np.ascontiguousarray(images.properties.T), strict=True)
        if name != "file format"  # It may name a group, but the same pixels in another format are no change.
    ]
    return [View(CONTENT, content), View(QUALITY, [quality], measures)]


def _reader(*arrays: Array) -> Read:
    return lambda numbers: np.hstack([array[numbers] for array in arrays])


def column_measures(datasets: Sequence[Dataset], features: Sequence[Feature]) -> list[Measure]:
    """Read each compared column. Whether a number is missing is a measure of its own."""
    columns, measures = stacked_columns(datasets), []
    for feature in (feature for feature in features if not feature.left_out):
        column = columns[column_key(feature.name)]
        if feature.shares is not None:
            names = [*(value or "missing" for value in feature.shares), "a rare value"]
            measures.append(Measure(feature.name, category_codes(column, feature.shares).take, names))
            continue
        measures.append(Measure(feature.name, (numbers := column.numbers()).take))
        if np.isnan(numbers).any():
            measures.append(Measure(feature.name, np.isnan(numbers).astype(np.int8).take, ["given", "missing"]))
    return measures
