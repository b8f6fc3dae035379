"""A comparison as a shell command."""

import shlex

from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.annotations.boxes import FORMATS

_DECIDING = ("group_by", "encoder", "alpha", "test_groups", "within", "seed")


def drift_check(result: Result) -> str:
    """Return the command that repeats the verdicts, with every dataset and setting that bears on them."""
    settings = result.settings
    kernel = settings.kernel if isinstance(settings.kernel, str) else ",".join(map(str, settings.kernel))
    changed = [name for name in _DECIDING if getattr(settings, name) != getattr(Settings, name)]
    flags = [
        *(f"--{name.replace('_', '-')}={getattr(settings, name)}" for name in changed),
        *(f"--column={name}" for name in settings.columns),
        *(f"--column-type={name}={kind}" for name, kind in settings.column_types.items()),
    ]
    flags += [word for pair in settings.pairs for word in ("--pair", *pair)]
    if settings.reference:
        flags.append(f"--reference={settings.reference}")
    flags += [f"--generated={name}" for name in settings.generated]
    if settings.boxes:
        flags.append("--boxes")
    if settings.fast:
        flags.append("--fast")
    if result.precision == "full":
        flags.append("--precision=full")
    if kernel != Settings.kernel:
        flags.append(f"--kernel={kernel}")
    is_annotated = not {*FORMATS, "side files"}.isdisjoint(result.method.labels_from)
    if result.has_images and not is_annotated and any(exemplar.fields for exemplar in result.exemplars):
        flags.append("--metadata=path/to/table")
    if result.has_images and result.method.encoding is None:
        flags.append("--vectors=path/to/vectors")
    places = result.names if not settings.is_split else ["data"]
    return shlex.join(["dmmd", "compare", *(f"path/to/{place}" for place in places), *flags, "--fail-on-drift"])
