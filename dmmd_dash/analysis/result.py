"""The result of a comparison. `result_format` writes it as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Literal

import numpy as np

from dmmd_dash.analysis.contrasts import baseline
from dmmd_dash.analysis.copies.counts import Duplicates
from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.findings.profiles import Shift
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Skipped
from dmmd_dash.data.dates import Period
from dmmd_dash.data.items import Item
from dmmd_dash.data.pictures import Levels
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.encoders.base import Encoding, Precision
from dmmd_dash.stats.coresets.solve import Stop
from dmmd_dash.stats.rows import Array

Audit = Literal["leak", "conflict", "shortcut"]


@dataclass(frozen=True, kw_only=True)
class Exemplar(Item):
    dataset: str
    row: int
    weights: dict[str, float]
    intervals: dict[str, tuple[float, float] | None] | None = None
    """95% of the time, a fresh sample of the dataset would give a weight in this range. None for a tiny one."""
    position: tuple[float, float]
    """The centre of its bubble."""
    new: bool = False
    """Whether it was added for a dataset that joined an earlier comparison."""
    suggested_name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Criticism(Item):
    row: int
    witness: float
    nearest: int
    """The position of the most similar exemplar."""


@dataclass(frozen=True, kw_only=True)
class DatasetSummary:
    name: str
    size: int
    fingerprint: str | None = None
    """Changes with its items. None in results made before there was one."""
    copies: int = 0
    """Files that repeat another in this dataset. They count in its weights, but not in tests."""
    near_copies: int = 0
    """Other items that tests pass over, since each family of near-copies counts once."""
    period: Period | None
    mmd2: float
    mmd2_error: float
    spread: float
    """1 − C: the squared distance, in the kernel's terms, of a typical item from the dataset as a whole."""
    eps2: float | None
    """This dataset's own threshold; None if a number of exemplars was asked for."""
    history: list[float]
    """MMD² with the first 1, 2, … exemplars."""
    skipped: list[Skipped]
    criticisms: list[Criticism]
    outliers: list[Criticism]
    new: bool = False
    """Whether it joined an earlier comparison to make this one."""


@dataclass(frozen=True)
class Within:
    """Whether a pair differs among the items that have the same label, or the same value in another column."""

    column: str
    tested: int
    """The classes that had enough items on both sides."""
    untested: int
    """The items of all the others."""
    p_adjusted: float
    differs: bool
    in_most: bool
    """Whether most of the classes differ."""


@dataclass(frozen=True)
class Fidelity:
    """Generated items against real ones; see `stats.fidelity`."""

    precision: float
    recall: float
    density: float
    coverage: float
    copied: float


@dataclass(frozen=True, kw_only=True)
class Generator:
    name: str
    rank: int | None = None
    """From 1. None for one that copies."""
    fidelity: Fidelity
    held_out: Fidelity
    """What a part of the real items scores against the rest."""
    invented: list[int]
    """Some of its rows that are like nothing real, if plainly more are than among held-out ones."""
    missed: list[int]
    """Likewise, rows of the reference that nothing generated is like."""


@dataclass(frozen=True, kw_only=True)
class Pair:
    a: str
    b: str
    mmd2: float
    """Unbiased, under the comparison's kernel."""
    mmd2_before: float | None = None
    """In a comparison by fair features, that of the comparison they were learnt from."""
    p_value: float | None = None
    """None if the pair was not tested."""
    p_adjusted: float | None = None
    differs: bool = False
    confirmed: list[int] = field(default_factory=list)
    """The positions of the exemplars whose weights surely differ."""
    problem: Literal["too little data", "same files"] | None = None
    needed: int = 0
    """The items (or groups) a side with which a test could reject."""
    noise: float | None = None
    """The `mmd2` that two parts of one dataset, of these sizes, exceed one time in twenty."""
    detectable: float | None = None
    """The `mmd2` that the test would most likely have found."""
    least_group: tuple[int, int] | None = None
    """The items of `a`, or of `b`, that a distinct group would most likely be found from; 0 if none would do."""
    permutations: int = 0
    rows_used: tuple[int, int] = (0, 0)
    shared_files: int = 0
    shared_groups: int = 0
    within: Within | None = None
    fidelity: Fidelity | None = None


@dataclass(frozen=True, kw_only=True)
class Feature:
    """A column of a plain table: numbers with their pooled mean and deviation, or categories with their shares."""

    name: str
    mean: float = 0
    deviation: float = 1
    bounds: tuple[float, float] | None = None
    """The limits that wild values are clipped to, if there were any."""
    shares: dict[str, float] | None = None
    left_out: str | None = None
    """Why it is not compared."""


@dataclass(frozen=True, kw_only=True)
class Representation:
    """How items became vectors: by an encoder, from the columns of plain tables, or with neither as they were given."""

    encoding: Encoding | None = None
    levels: Levels | None = None
    """The values that are black and white in all deep images."""
    features: list[Feature] | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """The names, as they were written, of the keys in items' `fields`."""
    categories: list[Feature] = field(default_factory=list)
    """The columns of images' metadata in which shifts are looked for."""
    labels_from: list[str] = field(default_factory=list)
    """Such as "folders", "COCO" or the name of a table."""
    derivation: str | None = None
    """How the vectors were made from those of an earlier comparison, if they were."""


@dataclass(frozen=True, kw_only=True)
class Provenance(Representation):
    """How a result was computed: what the settings resolved to on this data, and the versions."""

    kernel_scales: tuple[float, ...]
    candidates: int
    stop: Stop
    versions: dict[str, str]

    @property
    def representation(self) -> Representation:
        return Representation(**{part.name: getattr(self, part.name) for part in fields(Representation)})


@dataclass(frozen=True, kw_only=True)
class Result:
    settings: Settings
    method: Provenance
    datasets: list[DatasetSummary]
    exemplars: list[Exemplar]
    pairs: list[Pair] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    shifts: list[Shift] = field(default_factory=list)
    duplicates: list[Duplicates] = field(default_factory=list)
    generators: list[Generator] = field(default_factory=list)
    audited: list[Audit] = field(default_factory=list)
    """What was looked for besides drift. Copies need images, and the other two labels as well."""
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def names(self) -> list[str]:
        return [dataset.name for dataset in self.datasets]

    @property
    def reference(self) -> int:
        """The position of the dataset that novelty is measured against."""
        return baseline(self.datasets, self.settings)

    @property
    def precision(self) -> Precision | None:
        """That of its encoder, if the encoder has more than one."""
        encoding = self.method.encoding
        encoder = BUILT_IN.get(encoding.encoder) if encoding else None
        return encoding.precision if encoding and encoder and encoder.load_int8 else None

    @property
    def has_images(self) -> bool:
        return self.exemplars[0].digest is not None

    @property
    def noun(self) -> str:
        """What to call one item."""
        return "box" if self.exemplars[0].region else "image" if self.has_images else "row"

    @cached_property
    def weights(self) -> Array:
        """The (datasets, exemplars) weights."""
        return np.array([[exemplar.weights[name] for exemplar in self.exemplars] for name in self.names])

    @cached_property
    def intervals(self) -> Array | None:
        """The (datasets, exemplars, 2) ends of the weights' 95% ranges."""
        known = [(exemplar.intervals, exemplar.weights) for exemplar in self.exemplars if exemplar.intervals]
        ranges = [[intervals[name] or (weights[name],) * 2 for intervals, weights in known] for name in self.names]
        return np.array(ranges) if known else None

    def pair(self, a: int, b: int) -> Pair:
        """Return the pair of two datasets, by their positions in either order."""
        return self._pairs[frozenset((self.names[a], self.names[b]))]

    @cached_property
    def _pairs(self) -> dict[frozenset[str], Pair]:
        return {frozenset((pair.a, pair.b)): pair for pair in self.pairs}

    def has_repeats(self, pair: Pair) -> bool:
        """Tell whether a finding says that one of the two is full of one picture."""
        return any(finding.is_repeat and finding.more_in in (pair.a, pair.b) for finding in self.findings)

    def shifts_between(self, a: int, b: int) -> list[Shift]:
        return [shift for shift in self.shifts if {shift.a, shift.b} == {self.names[a], self.names[b]}]

    @cached_property
    def telling_values(self) -> set[tuple[str, float | str]]:
        """Return the name and value of each pair's largest shift."""
        largest = {(shift.a, shift.b): shift for shift in reversed(self.shifts)}
        return {(shift.name, shift.value) for shift in largest.values()}

    def with_pairs(self, later: Sequence[Pair]) -> "Result":
        """Fill in pairs that were tested afterwards."""
        if not later:
            return self
        tested = {(pair.a, pair.b): pair for pair in later}
        pairs = [replace(tested.get((pair.a, pair.b), pair), mmd2_before=pair.mmd2_before) for pair in self.pairs]
        return replace(self, pairs=pairs)
