"""A comparison as a shell command."""

import shlex

from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.settings import Settings

_DECIDING = ("group_by", "encoder", "alpha", "test_groups", "seed")


def drift_check(result: Result, a: int, b: int) -> str:
    """With every setting that bears on the verdict. Only the user knows the paths."""
    settings = result.settings
    kernel = settings.kernel if isinstance(settings.kernel, str) else ",".join(map(str, settings.kernel))
    changed = [name for name in _DECIDING if getattr(settings, name) != getattr(Settings, name)]
    flags = [
        *(f"--{name.replace('_', '-')}={getattr(settings, name)}" for name in changed),
        *(f"--column={name}" for name in settings.columns),
        *(f"--column-type={name}={kind}" for name, kind in settings.column_types.items()),
        *["--fast"] * settings.fast,
        *[f"--kernel={kernel}"] * (kernel != Settings.kernel),
        *["--metadata=path/to/table"] * (result.has_images and any(each.fields for each in result.exemplars)),
        *["--vectors=path/to/vectors"] * (result.has_images and result.method.encoding is None),
    ]
    places = [result.names[a], result.names[b]] if settings.group_by in (None, "none") else ["data"]
    return shlex.join(["dmmd", "compare", *(f"path/to/{each}" for each in places), *flags, "--fail-on-drift"])
