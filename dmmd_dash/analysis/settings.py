"""Everything a user can choose about a comparison."""

import re
import reprlib
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError

from dmmd_dash import config
from dmmd_dash.data.paths import printable
from dmmd_dash.data.tables.columns import ColumnType
from dmmd_dash.encoders.base import Precision
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Keys, Schema
from dmmd_dash.stats.coresets.solve import check_algorithm
from dmmd_dash.stats.kernels.gaussian import GaussianKernel

_LEAST_ALPHA = 0.005


def _as_phrases(given: object) -> object:
    """Take a list, or text with commas or line ends between the phrases."""
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return given
    phrases = (printable(" ".join(part.split())) for text in texts for part in re.split("[,\r\n]", text))
    return list(dict.fromkeys(filter(None, phrases)))


OwnWords = Annotated[
    tuple[Annotated[str, Field(max_length=config.PHRASE_LENGTH)], ...],
    Field(max_length=config.OWN_WORDS),
    BeforeValidator(_as_phrases),
]


@dataclass(frozen=True, kw_only=True)
class Settings:
    group_by: str | None = None
    """`COLUMN` or `COLUMN:UNIT`, to split all the items anew."""
    column_types: dict[str, ColumnType] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    """Of plain tables, those to compare; by default all that are fit for it."""
    boxes: bool = False
    """Whether the items are the annotated boxes, and not the whole images."""
    encoder: str = "resnet18"
    fast: bool = False
    precision: Precision | None = None
    """Of the encoder's arithmetic. By default int8, where that is quicker and nearly as good."""
    eps2: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.01
    exemplars: Annotated[int, Field(ge=1, le=config.EXEMPLARS)] | None = None
    """A number of exemplars to stop at, in place of `eps2`."""
    noise_aware: bool = True
    algorithm: str = "compact"
    kernel: Literal["dataset", "label"] | tuple[float, ...] = "dataset"
    """What gets a median scale of its own, or the scales themselves."""
    candidates: tuple[str, ...] = ()
    """The datasets that exemplars may come from; by default all."""
    criticisms: Annotated[int, Field(ge=0, le=config.CRITICISMS)] = 8
    test: Literal["scan", "quick"] = "scan"
    """The test behind the verdicts. "quick" is MMD alone, and finds no groups."""
    reference: str | None = None
    """The dataset that each other is tested against, in place of every pair."""
    generated: tuple[str, ...] = ()
    """The datasets that a generator made, which are scored against the reference."""
    within: str | None = None
    """A column, such as the camera, apart from which the datasets are compared. By default, the label is tried."""
    alpha: Annotated[float, Field(gt=0, le=0.5)] = 0.05
    """Users give at least `_LEAST_ALPHA`. A monitor shares theirs out among its batches."""
    test_groups: str | None = None
    """A column, such as the patient or video, whose rows move together in tests."""
    pairs: tuple[tuple[str, str], ...] = ()
    """To be tested too, where there are too many datasets to test every pair."""
    describe: bool = False
    """Whether findings and exemplars are named in words."""
    vocabulary: OwnWords = ()
    """The user's own words for that. Giving some asks for `describe`."""
    seed: Annotated[int, Field(ge=0)] = 0

    @property
    def is_split(self) -> bool:
        """Whether the items are split anew, so that a dataset is a group and no folder."""
        return self.group_by not in (None, "none")


SETTINGS_KEYS: Keys = {
    Settings: "group_by column_types columns boxes encoder fast precision eps2 exemplars noise_aware algorithm "
    "kernel candidates criticisms test reference generated within alpha test_groups pairs describe vocabulary seed"
}
SETTINGS = Schema(Settings, SETTINGS_KEYS)
"""Its keys are also the keywords of `compare`."""


def checked_settings(options: dict[str, Any]) -> Settings:
    """Build settings from keywords, or say what is wrong with one."""
    known = SETTINGS.keys
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no setting {unknown[0]!r}. The settings are: {', '.join(known)}.")
    if isinstance(options.get("generated"), str):
        options = options | {"generated": [options["generated"]]}
    kernel = options.get("kernel", "dataset")
    if not isinstance(kernel, str):
        options = options | {
            "kernel": (kernel if isinstance(kernel, GaussianKernel) else GaussianKernel(kernel)).scales
        }
    try:
        settings = SETTINGS.load(options)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"The setting {first['loc'][1]} cannot be {reprlib.repr(first['input'])}. {first['msg']}."
        ) from error
    check_algorithm(settings.algorithm)
    if settings.alpha < _LEAST_ALPHA:
        raise InputError(f"The setting alpha cannot be {settings.alpha!r}. It should be at least {_LEAST_ALPHA}.")
    if settings.within and settings.test != "scan":
        raise InputError("The quick test cannot compare within classes. Leave out either setting.")
    return replace(settings, describe=True) if settings.vocabulary else settings
