"""`compare` and what it returns."""

from typing import Any

from dmmd_dash.analysis.embedding import NoCache, VectorCache
from dmmd_dash.analysis.pipeline import Request, analyse
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.settings import checked_settings
from dmmd_dash.api.progress_bar import progress_bar
from dmmd_dash.api.sources import Location, Sources, read_sources
from dmmd_dash.errors import InputError
from dmmd_dash.figures.text import summary


class Comparison:
    """A finished comparison. Print it for a summary."""

    def __init__(self, result: Result) -> None:
        self._result = result

    def to_dict(self) -> dict[str, Any]:
        """Everything that was found, as plain JSON values."""
        return self._result.to_dict()

    def __repr__(self) -> str:
        return summary(self._result)


def compare(
    datasets: Sources,
    *,
    group_by: str | None = None,
    data_dir: Location | None = None,
    cache: bool = True,
    progress: bool = False,
    **settings: Any,
) -> Comparison:
    """Summarise datasets by one shared set of exemplars, and find what that summary misses.

    datasets: folders or (n, d) arrays by name; a list of folders; or one folder whose sub-folders are the datasets.
    group_by: "none" keeps a single folder whole.
    data_dir: where vectors are cached, unless `cache` is False.
    progress: show a progress bar.
    settings: as in `docs/python-and-cli.md`.
    """
    chosen = checked_settings(settings)
    if group_by not in (None, "none"):
        raise InputError(f"group_by can only be 'none', not {group_by!r}.")
    with progress_bar(progress) as report:
        found = read_sources(datasets, group_by is None, report)
        needs_cache = cache and any(dataset.vectors is None for dataset in found)
        result, _ = analyse(Request(found, chosen), _vector_cache(data_dir) if needs_cache else NoCache(), report)
    return Comparison(result)


def _vector_cache(data_dir: Location | None) -> VectorCache:
    from dmmd_dash.store import Store  # Arrays need no database, so `import dmmd_dash` does not load one.

    return Store(data_dir).vectors
