"""When a monitor raises an alarm, and how it shares α out among its batches."""

from dataclasses import dataclass, fields, replace

from dmmd_dash import config
from dmmd_dash.analysis.settings import SETTINGS_KEYS, Settings
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema

POOLED = 4
"""The most batches that are tested together for slow drift."""
_POOLED_SHARE = 0.25
_AMONG_DATASETS = ("group_by", "candidates", "reference", "generated", "pairs")


@dataclass(frozen=True)
class Rules:
    settings: Settings
    horizon: int = 52
    """Any so many unchanged batches raise an alarm with a chance of at most `settings.alpha`."""
    min_share: float = 0
    """A change in a smaller share of a batch raises no alarm."""

    def __post_init__(self) -> None:
        if not 1 <= self.horizon <= config.HORIZON:
            raise InputError(f"The horizon is a number of batches from 1 to {config.HORIZON:,}, not {self.horizon}.")
        if not 0 <= self.min_share < 1:
            raise InputError(f"The least share runs from 0 to below 1, as 0.02 for 2%. It cannot be {self.min_share}.")
        if named := [name for name in _AMONG_DATASETS if getattr(self.settings, name)]:
            raise InputError(f"A monitor sets each batch against one reference, so it has no setting {named[0]}.")

    def level(self, *, pooled: bool) -> float:
        """Return the α of one test. Those of `horizon` batches add up to the monitor's, however they depend."""
        return self.settings.alpha / self.horizon * (_POOLED_SHARE if pooled else 1 - _POOLED_SHARE)


def for_one_reference(settings: Settings) -> Settings:
    """Clear those of a comparison's settings that a monitor has no use for."""
    return replace(settings, **{own.name: own.default for own in fields(Settings) if own.name in _AMONG_DATASETS})  # type: ignore[arg-type]


RULES = Schema(Rules, {Rules: "settings horizon min_share", **SETTINGS_KEYS})
