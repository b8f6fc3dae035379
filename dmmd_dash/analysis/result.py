"""The result of a comparison. As JSON, it is both the stored format and the public one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.dates import Period
from dmmd_dash.ingest.items import Item, Skipped
from dmmd_dash.stats.coresets.solve import Stop
from dmmd_dash.stats.rows import Array

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Exemplar(Item):
    dataset: str
    row: int
    weights: dict[str, float]
    position: tuple[float, float]
    """The centre of its bubble."""
    new: bool = False
    """Whether it was added for a dataset that joined an earlier comparison."""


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
    period: Period | None
    mmd2: float
    mmd2_error: float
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
class Encoding:
    encoder: str
    revision: str
    input_size: int
    decoder_version: int

    @property
    def cache_key(self) -> str:
        return f"{self.revision}/{self.input_size}/{self.decoder_version}"


@dataclass(frozen=True, kw_only=True)
class Method:
    """What the settings came to on this data."""

    encoding: Encoding | None
    kernel_scales: tuple[float, ...]
    candidates: int
    stop: Stop
    versions: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Result:
    format: int = FORMAT
    settings: Settings
    method: Method
    datasets: list[DatasetSummary]
    exemplars: list[Exemplar]
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def names(self) -> list[str]:
        return [dataset.name for dataset in self.datasets]

    @cached_property
    def weights(self) -> Array:
        """(datasets, exemplars)"""
        return np.array([[exemplar.weights[name] for exemplar in self.exemplars] for name in self.names])

    def to_dict(self) -> dict[str, Any]:
        return dict(_RESULT.dump_python(self, mode="json"))

    @staticmethod
    def from_dict(content: object) -> "Result":
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            raise InputError(f"This result has format {content['format']}, which needs a newer dmmd-dash.")
        try:
            return _RESULT.validate_python(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise InputError(f"This is not the result of a comparison ({place}: {first['msg']}).") from error


_RESULT = TypeAdapter(Result)
