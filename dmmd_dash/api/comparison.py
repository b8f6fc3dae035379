"""`compare` and what it returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dmmd_dash import config
from dmmd_dash.analysis.cache import Cache, NoCache
from dmmd_dash.analysis.inputs.assembly import Source, assemble
from dmmd_dash.analysis.kinds import MODELS, TEST
from dmmd_dash.analysis.models.prediction_tables import read_predictions
from dmmd_dash.analysis.pipeline import Analysis, Request, analyse, settings_for_extension
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.settings import Settings, checked_settings
from dmmd_dash.analysis.tasks.tests import PairTest, Question, adjusted, examine
from dmmd_dash.api.progress_bar import progress_bar
from dmmd_dash.api.sources import Data, Location, Locations, read_attached, read_source, read_sources, with_labels
from dmmd_dash.data.items import Dataset, Read, readers_of
from dmmd_dash.data.paths import checked_name, distinct_names
from dmmd_dash.data.tables.files import read_table_file
from dmmd_dash.errors import InputError
from dmmd_dash.render.exports.text import summary
from dmmd_dash.render.scene import Scene
from dmmd_dash.render.words import versus


@dataclass(frozen=True)
class _Given:
    """What a comparison was made from."""

    sources: Sequence[Source]
    pool: Source | None
    settings: Settings
    data_dir: Location | None
    progress: bool


class Comparison:
    """A finished comparison. Print it for a summary."""

    def __init__(self, analysis: Analysis, given: _Given) -> None:
        self._analysis, self._given, self._result = analysis, given, analysis.result
        self._tests: list[PairTest] = []
        self._files: dict[str, str] = {}
        self._models: list[dict[str, Any]] = []

    def to_dict(self) -> dict[str, Any]:
        """Everything that was found, as plain JSON values."""
        tests = [self._described(test) for test in self._tests]
        return self._result.to_dict() | ({"tests": tests} if tests else {})

    def test(
        self, method: str, pair: Sequence[str] | None = None, *, tasks: str = "labels", related: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Run another test on a pair of datasets, by default the first two.

        tasks, related: for a meta-test, pairs of "labels" or of "datasets", and the other datasets that they come from.
        """
        result, names = self._result, self._result.names
        chosen = list(names[:2] if pair is None else pair)
        if len(chosen) != 2 or len(set(chosen) & set(names)) != 2:
            raise InputError(f"A test needs two of the datasets: {', '.join(names)}.")
        if not set(related) <= set(names) - set(chosen) or tasks not in ("labels", "datasets"):
            raise InputError("Related tasks are pairs of labels or of datasets, from datasets other than those tested.")
        question = Question.of(
            result, names.index(chosen[0]), names.index(chosen[1]), method, tasks, [*map(names.index, related)]
        )
        if question not in [each.question for each in self._tests]:
            with progress_bar(self._given.progress) as progress:
                self._tests.append(examine(result, self._analysis.atlas, question, self._tests, progress))
        return self._described(next(each for each in self._tests if each.question == question))

    def drifted(self, min_effect: float = 0) -> bool:
        """Whether any pair of datasets differs, and with an MMD² of at least `min_effect` if that is given.

        Raises `InputError` if none does but a dataset could not be tested, so that a pipeline never passes blind.
        """
        pairs = self._result.pairs
        if any(pair.differs and max(pair.mmd2, 0) >= min_effect for pair in pairs):
            return True
        if not pairs:
            raise InputError("Drift can only be told between two or more datasets.")
        for pair in pairs:
            if pair.problem == "too little data":
                raise InputError(
                    f"There is too little data to tell whether “{pair.a}” and “{pair.b}” differ. Each needs at least "
                    f"{pair.needed} distinct items (or groups) that the other lacks."
                )
        return False

    def add_predictions(self, path: Location) -> None:
        """A table of what one or more models say of the items, for the report and the dashboard."""
        table = read_table_file(Path(path).expanduser())
        if self._files.setdefault(table.name, table.folder) != table.folder:  # resnet/out.csv and vit/out.csv
            table = replace(table, name=f"{Path(table.folder).name}/{table.name}")
        self._models += [vars(model) for model in read_predictions(table, self._analysis.atlas)]

    def report(self, path: Location, title: str | None = None) -> None:
        """Write the main views as one HTML file that opens offline."""
        from dmmd_dash.render.exports.report import report

        Path(path).expanduser().write_text(report(self._scene(), title or self._title, "", self._reader()), "utf-8")

    def save(self, title: str | None = None) -> str:
        """Copy the comparison and its data into the data folder. Returns its path in the dashboard, such as /c/1f2e."""
        from dmmd_dash.jobs import saving
        from dmmd_dash.store import Store

        given, store, title = self._given, Store(self._given.data_dir), checked_name(title or self._title)
        with progress_bar(given.progress) as progress:
            id_ = saving.save(store, title, given.settings, self._analysis, given.sources, given.pool, progress)
        if self._models:
            saving.record(store, id_, MODELS, self._models)
        for test in self._tests:
            saving.record(store, id_, TEST, asdict(test), test.question.parameters)
        return f"/c/{id_}"

    def __repr__(self) -> str:
        return summary(self._result, self._tests)

    def _repr_html_(self) -> str:
        from dmmd_dash.render.exports.report import notebook_summary

        return notebook_summary(self._scene(), self._reader())

    @property
    def _title(self) -> str:
        return versus(self._result.names)[: config.NAME_LENGTH]

    def _described(self, test: PairTest) -> dict[str, Any]:
        question = test.question
        p_value, p_adjusted = adjusted(self._result, self._tests, question.a, question.b)[question]
        names = {"a": self._result.names[question.a], "b": self._result.names[question.b], "method": question.method}
        return names | {
            "p_value": p_value,
            "p_adjusted": p_adjusted,
            "effect": test.effect,
            "rows_used": list(test.rows_used),
        }

    def _scene(self) -> Scene:
        attached = {MODELS: [self._models]}
        return Scene(self._result, lambda *_: "", {}, lambda kind: attached.get(kind, []), lambda: self._analysis.atlas)

    def _reader(self) -> Read:
        readers = readers_of(self._analysis.atlas.sources)
        return lambda digest: readers[digest](digest)


def compare(
    datasets: Mapping[str, Data] | Locations,
    *,
    metadata: Locations = (),
    vectors: Locations = (),
    pool: Data | None = None,
    labels: Mapping[str, Sequence[object]] | None = None,
    extend: Comparison | Mapping[str, Any] | Location | None = None,
    data_dir: Location | None = None,
    cache: bool = True,
    progress: bool = False,
    **settings: Any,
) -> Comparison:
    """Summarise datasets by one shared set of exemplars, and find what that summary misses.

    datasets: folders, archives, tables or (n, d) arrays by name; a list of such paths; or one folder whose
        sub-folders are the datasets.
    metadata, vectors: tables whose rows name the images.
    pool: a folder or array that gives the exemplars, and is not itself compared.
    labels: for arrays, a label per row, by dataset name.
    extend: an earlier comparison of some of `datasets` (or its JSON), whose exemplars, kernel and settings are kept.
    data_dir: where vectors are cached, unless `cache` is False.
    progress: show a progress bar.
    settings: as in `docs/python-and-cli.md`.
    """
    earlier = None if extend is None else _earlier(extend)
    chosen = checked_settings(settings) if earlier is None else _continued(earlier, settings)
    with progress_bar(progress) as report:
        attached = read_attached(metadata or (), vectors or ())
        found, notes = read_sources(datasets, chosen.group_by is None, report)
        if attached and any(isinstance(each, Dataset) for each in found):
            found = [each for each in found if isinstance(each, Dataset)]  # The tables named replace those lying about.
        found = with_labels(found, labels or {})
        pool_name = distinct_names([*(each.name for each in found), "pool"])[-1]
        offered = None if pool is None else read_source(pool_name, pool, report)[0]
        data = assemble(found, chosen, offered, attached)
        request = Request(replace(data, notes=[*notes, *data.notes]), chosen, earlier, extend=earlier is not None)
        needs_cache = cache and any(dataset.size and dataset.item(0).digest for dataset in data.datasets)
        analysis = analyse(request, _stored_cache(data_dir) if needs_cache else NoCache(), report)
    return Comparison(analysis, _Given([*found, *attached], offered, chosen, data_dir, progress))


def _earlier(source: Comparison | Mapping[str, Any] | Location) -> Result:
    if isinstance(source, Comparison | Mapping):
        return Result.from_dict(source.to_dict() if isinstance(source, Comparison) else source)
    try:
        content = json.loads(Path(source).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{source} cannot be read as the JSON of a comparison: {error}") from error
    return Result.from_dict(content)


def _continued(earlier: Result, given: dict[str, Any]) -> Settings:
    """The same command may be run every week, so settings may be given again, but not changed."""
    repeated = checked_settings(asdict(earlier.settings) | given)
    # The encoder is checked by its revision, since a model file may have moved; and an extension has no fixed size.
    free = {"encoder", "pairs", *["exemplars", "eps2"] * any(dataset.new for dataset in earlier.datasets)}
    if changed := [name for name in given.keys() - free if getattr(repeated, name) != getattr(earlier.settings, name)]:
        raise InputError(f"An extended comparison keeps its settings, so {changed[0]} cannot change. Leave it out.")
    return replace(settings_for_extension(earlier), encoder=repeated.encoder, pairs=repeated.pairs)


def _stored_cache(data_dir: Location | None) -> Cache:
    from dmmd_dash.store import Store  # Arrays need no database, so `import dmmd_dash` does not load one.

    return Store(data_dir).cache
