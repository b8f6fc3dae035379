"""`dmmd.compare` and `dmmd.open`, which the command line calls too.

The store is imported where it is needed: arrays need no database, so `import dmmd_dash` loads none.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dmmd_dash import cluster
from dmmd_dash.analysis.cache import Cache, RunCache
from dmmd_dash.analysis.findings.gate import parse_checks
from dmmd_dash.analysis.inputs.assembly import Inputs, assemble
from dmmd_dash.analysis.reference import settings_for_extension
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.result_format import load_result
from dmmd_dash.analysis.settings import SETTINGS, Settings, checked_settings
from dmmd_dash.analysis.vectors.first_reading import Parts, read_through
from dmmd_dash.comparison import Comparison
from dmmd_dash.data import scratch
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.downloads import Downloads
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.data.sources import Location
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import CheckFailedError, InputError
from dmmd_dash.locations import DOWNLOADS, data_folder
from dmmd_dash.progress_bar import progress_bar
from dmmd_dash.render.exports.spreadsheets import check_table_name
from dmmd_dash.services import recipes
from dmmd_dash.services.reading import Data, Locations, Reader, beside, with_labels


def compare(
    datasets: Mapping[str, Data] | Locations,
    *,
    metadata: Locations = (),
    vectors: Locations = (),
    pool: Data | None = None,
    labels: Mapping[str, Sequence[object]] | None = None,
    extend: Comparison | Mapping[str, Any] | Location | None = None,
    items: Location | None = None,
    keep_list: Location | None = None,
    fail_on: str | Sequence[str] = (),
    data_dir: Location | None = None,
    cache: bool = True,
    progress: bool = False,
    scheduler: str | None = None,
    **settings: Any,
) -> Comparison:
    """Find how datasets differ, and summarise them by one shared set of exemplars.

    Parameters
    ----------
    datasets
        By name: folders, archives, tables, data frames, (rows, features) arrays or sequences of images. Or a list
        of paths or URLs; or one folder whose sub-folders are the datasets.
    metadata
        One or more tables whose rows describe the items.
    vectors
        One or more tables of your own vectors for the images, in place of an encoder.
    pool
        A folder or array that gives the exemplars, and is not itself compared.
    labels
        For arrays: a label per row, by dataset name.
    extend
        An earlier comparison of some of `datasets`, or its JSON. Its exemplars, kernel and settings are kept.
    items
        A .csv or .parquet file to write a row per item to.
    keep_list
        A .csv or .parquet file to list the images in that are left without leaks and duplicates.
    fail_on
        Kinds of finding, "drift" or "skipped", on which to raise `CheckFailedError`.
    data_dir
        The data folder, for the cache and for `save`. By default `DMMD_DATA_DIR`, or the user's own.
    cache
        Whether images' vectors, p-values and downloads are kept there for next time.
    progress
        Whether to show a progress bar.
    scheduler
        The address of a Dask scheduler, whose workers then look at the images. By default `DMMD_SCHEDULER`.
    **settings
        Such as `reference`, `encoder`, `group_by`, `alpha` and `seed`; `docs/python-and-cli.md` lists them all.

    Returns
    -------
    Comparison

    Raises
    ------
    InputError
        If the data or settings cannot be used. The message names the cause.
    CheckFailedError
        If a check in `fail_on` fails. It holds the `comparison`.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> pair, = compare({"train": rows[:60], "live": rows[60:] + 2}).to_dict()["pairs"]
    >>> pair["a"], pair["b"], pair["differs"]
    ('train', 'live', True)
    """
    checks = parse_checks(fail_on)
    for table in (Path(path).expanduser() for path in (items, keep_list) if path is not None):
        check_writable(table)
        check_table_name(table)
    earlier = None if extend is None else _earlier_result(extend)
    chosen = checked_settings(settings) if earlier is None else _continued(earlier, settings)
    with progress_bar(progress) as report, cluster.using(scheduler), scratch.offered():
        downloads = Downloads(data_folder(data_dir) / DOWNLOADS if cache else None, report)
        # Whoever picks columns, or extends a comparison of tables, means the tables and not the images they name.
        follows_paths = earlier.has_images if earlier else not (chosen.columns or vectors)
        reader = Reader(report, downloads, follows_paths, hashes=False)
        attached = reader.attached(metadata or (), vectors or ())
        parts, notes = reader.datasets(datasets, chosen.group_by is None)
        parts = with_labels(beside(attached, parts), labels or {})
        pool_name = distinct_names([*(part.name for part in parts), "pool"])[-1]
        given = parts if pool is None else [*parts, reader.dataset(pool_name, pool)[0]]

        def assembled(own: Parts) -> Inputs:
            return assemble(own[: len(parts)], chosen, None if pool is None else own[-1], attached)

        has_images = any(isinstance(part, Dataset) and part.has_images for part in given)
        open_cache = partial(_cache, data_dir, cache and has_images)
        with open_cache() as kept:
            given = read_through(given, assembled, chosen, earlier.method if earlier else None, kept, report)
            parts, inputs = given[: len(parts)], assembled(given)  # The unhashed parts would only take up memory.
            inputs = replace(inputs, notes=[*notes, *inputs.notes])
            if earlier is None:
                analysis = recipes.fresh(inputs, chosen, kept, report)
            else:
                analysis = recipes.extended(earlier, inputs, chosen, kept, report)

    candidates = None if pool is None else given[-1]
    save = partial(_save_new, chosen, [*parts, *attached], candidates, data_dir, progress)
    comparison = Comparison(analysis, save, open_cache=open_cache, progress=progress)
    if isinstance(extend, Comparison):
        comparison.inherit_models(extend)
    if items is not None:
        comparison.write_items(items)
    if keep_list is not None:
        comparison.write_keep_list(keep_list)
    if failed := comparison.failures(checks):
        raise CheckFailedError(f"The comparison failed on: {', '.join(failed)}.\n\n{comparison}", comparison)
    return comparison


def check_writable(path: Path) -> None:
    """Refuse an output file now, and not after an hour's work."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")


def _save_new(
    settings: Settings,
    parts: Sequence[Dataset | Table],
    pool: Dataset | Table | None,
    data_dir: Location | None,
    progress: bool,
    comparison: Comparison,
    title: str,
) -> str:
    from dmmd_dash.services.workspace import Workspace

    with progress_bar(progress) as report:
        return Workspace.at(data_dir).saving.save_new(comparison, title, settings, parts, pool, report)


def open_comparison(path_or_id: str, *, data_dir: Location | None = None, progress: bool = False) -> Comparison:
    """Open a comparison that is in the dashboard, with all that has been computed and attached there.

    Parameters
    ----------
    path_or_id
        What `Comparison.save` returned, its id alone, or its address or share link in the dashboard.
    data_dir
        The data folder that holds it. By default `DMMD_DATA_DIR`, or the user's own.
    progress
        Whether later work on it shows a progress bar.

    Returns
    -------
    Comparison

    Raises
    ------
    InputError
        If there is no such comparison, or it is not finished.

    Examples
    --------
    >>> import tempfile, numpy as np, dmmd_dash as dmmd
    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = dmmd.compare({"a": rows[:60], "b": rows[60:]}, data_dir=folder).save("Two halves")
    ...     dmmd.open(path, data_dir=folder).title
    'Two halves'
    """
    from dmmd_dash.services.workspace import Workspace

    return Workspace.at(data_dir, must_exist=True).open(str(path_or_id), progress)


@contextmanager
def _cache(data_dir: Location | None, wanted: bool) -> Iterator[Cache]:
    if not wanted:
        yield RunCache()
        return
    from dmmd_dash.store import Store, upkeep

    store = Store(data_dir)
    yield store.cache
    if store.cache.has_grown:  # There may never be a worker to do it.
        upkeep.prune_caches(store)


def _earlier_result(given: Comparison | Mapping[str, Any] | Location) -> Result:
    if isinstance(given, Comparison | Mapping):
        return given.result if isinstance(given, Comparison) else load_result(dict(given))
    try:
        content = json.loads(Path(given).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{given} cannot be read as the JSON of a comparison: {error}") from error
    return load_result(content)


def _continued(earlier: Result, given: dict[str, Any]) -> Settings:
    """Return an extension's settings. The same command may run every week, so they may be repeated, but not changed."""
    before = SETTINGS.dump(earlier.settings)
    repeated = checked_settings(before | given)
    # The encoder and its precision are checked against the earlier vectors, since a model file may have moved.
    free = {"encoder", "precision", "pairs", "generated", "describe", "vocabulary"}
    if any(dataset.new for dataset in earlier.datasets):
        free |= {"exemplars", "eps2"}  # An extension has no fixed size.
    if changed := [key for key, value in SETTINGS.dump(repeated).items() if key not in free and value != before[key]]:
        raise InputError(f"An extended comparison keeps its settings, so {changed[0]} cannot change. Leave it out.")
    if repeated.generated and not earlier.settings.reference:
        raise InputError("Generators are scored against a reference, and the earlier comparison has none.")
    generated = tuple(dict.fromkeys([*earlier.settings.generated, *repeated.generated]))
    taken = {name: getattr(repeated, name) for name in ("encoder", "precision", "pairs", "describe", "vocabulary")}
    return replace(settings_for_extension(earlier), generated=generated, **taken)
