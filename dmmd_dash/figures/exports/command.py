"""A comparison as a shell command."""

import shlex

from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.settings import Settings

_DECIDING = ("group_by", "encoder", "alpha", "test_groups", "seed")


def drift_check(result: Result, a: int, b: int) -> str:
    """With every setting that bears on the verdict. Only the user knows the paths."""
    settings = result.settings
    changed = [name for name in _DECIDING if getattr(settings, name) != getattr(Settings, name)]
    flags = [
        *(f"--{name.replace('_', '-')}={getattr(settings, name)}" for name in changed),
        *(f"--column={name}" for name in settings.columns),
        *(f"--column-type={name}={kind}" for name, kind in settings.column_types.items()),
        *["--fast"] * settings.fast,
    ]
    places = ["data"] if settings.group_by else [result.names[a], result.names[b]]
    return shlex.join(["dmmd", "compare", *(f"path/to/{each}" for each in places), *flags, "--fail-on-drift"])
