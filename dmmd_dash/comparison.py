"""A finished comparison: the same object in Python, on the command line and behind the dashboard."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from dmmd_dash import config
from dmmd_dash.analysis.audit.keep_list import keep_list
from dmmd_dash.analysis.cache import Cache, no_cache
from dmmd_dash.analysis.findings import members
from dmmd_dash.analysis.findings.collect import completed
from dmmd_dash.analysis.findings.finding import ListedFinding
from dmmd_dash.analysis.findings.gate import failed_checks, parse_checks
from dmmd_dash.analysis.inputs.matching import without_outsiders
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.models.prediction_tables import read_predictions
from dmmd_dash.analysis.models.predictions import Predictions, current_models, latest
from dmmd_dash.analysis.per_item import per_item
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.analysis.tasks import ask, classifiers, describe, find_task, pair_verdict, two_sample
from dmmd_dash.analysis.tasks.base import Artifact, Context, Parameters, Task
from dmmd_dash.analysis.tasks.two_sample import PairTest, p_values
from dmmd_dash.analysis.words.describing import with_words
from dmmd_dash.analysis.words.questions import Answer
from dmmd_dash.atomic import output_file
from dmmd_dash.data.datasets import Contents, Read
from dmmd_dash.data.pictures import Picture
from dmmd_dash.data.sources import Location, Source
from dmmd_dash.data.thumbnails import data_url, thumbnail
from dmmd_dash.errors import ChangedError, InputError, UnreadableError
from dmmd_dash.progress_bar import progress_bar
from dmmd_dash.render.answers import listed_answer
from dmmd_dash.render.exports.spreadsheets import write_table
from dmmd_dash.render.exports.text import summary
from dmmd_dash.render.presenter import PictureUrl, Presenter
from dmmd_dash.render.words import versus
from dmmd_dash.serialisation import InMemory

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class TaskRun:
    """One finished run of a task on a comparison."""

    task: Task[Any, Any]
    parameters: Any
    load_artifact: Callable[[], Any]
    job: str | None = None
    """The job under which the artifact is stored; None if it is only in memory."""


class Comparison:
    """A finished comparison, as `compare` and `open` return it. Print it for a summary.

    Attributes
    ----------
    id : str or None
        Its id in the dashboard, if it was opened from there.
    title : str
        Its title in the dashboard, and by default in a report.

    Examples
    --------
    >>> import numpy as np, dmmd_dash as dmmd
    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> comparison = dmmd.compare({"train": rows[:60], "live": rows[60:] + 2})
    >>> comparison.title, comparison.drifted()
    ('train vs live', True)
    >>> comparison.test("mmd")["p_value"]
    0.001
    """

    def __init__(
        self,
        analysis: Analysis,
        save: Callable[["Comparison", str], str],
        *,
        id: str | None = None,
        title: str | None = None,
        credit: str = "",
        exemplar_names: Mapping[int, str] | None = None,
        runs: Sequence[TaskRun] = (),
        read_thumbnail: Callable[[str], bytes] | None = None,
        open_cache: Callable[[], AbstractContextManager[Cache]] | None = None,
        progress: bool = False,
    ) -> None:
        """Only services make one. `save` stores it under a title and returns its id."""
        self.analysis, self.runs = analysis, list(runs)
        self.id, self.title = id, title or versus(analysis.result.names)[: config.NAME_LENGTH]
        self.credit, self.exemplar_names = credit, exemplar_names or {}
        self._save, self._read_thumbnail, self._shows_progress = save, read_thumbnail, progress
        self._open_cache = open_cache or no_cache
        self._prediction_folders: dict[str, str] = {}
        self._hides_outsiders = False

    def to_dict(self) -> dict[str, Any]:
        """Return everything that was found, as plain JSON values. `docs/python-and-cli.md` lists the keys."""
        tests = [self._described(test) for test in self.tests]
        content = dump_result(self.result)
        for written, finding in zip(content["findings"], self.findings, strict=True):
            written["items"] = finding.items
        answers = [listed_answer(self.result, self.item_table, self.answers, own) for own in self.answers]
        return content | ({"tests": tests} if tests else {}) | ({"answers": answers} if answers else {})

    @property
    def findings(self) -> list[ListedFinding]:
        """What differs, the most important first. Each has the fields of a finding in the JSON."""
        pairs = zip(self.result.findings, self.item_table.members, strict=True)
        return [
            ListedFinding(**vars(finding), items=members.listed_with_matches(self.item_table, finding, own))
            for finding, own in pairs
        ]

    def items(self) -> pa.Table:
        """Return a row per item: its dataset, path, label, exemplar, novelty, findings, properties and metadata."""
        return per_item(self.result, self.item_table)

    def write_items(self, path: Location) -> None:
        """Write `items` to a file.

        Parameters
        ----------
        path
            It ends in .csv or .parquet.
        """
        write_table(self.items(), Path(path).expanduser())

    def keep_list(self) -> pa.Table:
        """Return the dataset, path and label of the images to keep, so that none is leaked or there twice.

        Of each picture's copies, the largest in the earliest dataset is kept. No file is changed.
        """
        return keep_list(self.result, self.item_table)

    def write_keep_list(self, path: Location) -> None:
        """Write `keep_list` to a file.

        Parameters
        ----------
        path
            It ends in .csv or .parquet.
        """
        write_table(self.keep_list(), Path(path).expanduser())

    def drifted(self, min_effect: float = 0) -> bool:
        """Tell whether the datasets differ in their items. Labels and metadata do not count.

        Parameters
        ----------
        min_effect
            The least MMD² that counts.

        Raises
        ------
        InputError
            If none differs but a dataset could not be tested, so that a pipeline never passes blind.
        """
        return bool(failed_checks(self.result, ["drift"], min_effect))

    def failures(self, checks: str | Sequence[str]) -> list[str]:
        """List those of some checks that fail, as `--fail-on` does.

        Parameters
        ----------
        checks
            Kinds of finding, "drift" or "skipped".

        Raises
        ------
        InputError
            If none fails but one could not be made.
        """
        return failed_checks(self.result, parse_checks(checks))

    def test(
        self, method: str, pair: Sequence[str] | None = None, *, tasks: str = "labels", related: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Run another two-sample test on a pair of datasets.

        Parameters
        ----------
        method
            Any method of `two_sample_test`.
        pair
            The names of two datasets; by default the first two.
        tasks
            For a meta-test, what is paired to make the related tasks: "labels" or "datasets".
        related
            For a meta-test, the other datasets that the tasks come from.

        Returns
        -------
        dict
            `a`, `b`, `method`, `p_value`, `p_adjusted` (for all the tests of the pair), `effect` and `rows_used`.
        """
        names = self.result.names
        chosen = list(names[:2] if pair is None else pair)
        if len(chosen) != 2 or len(set(chosen) & set(names)) != 2:
            raise InputError(f"A test needs two of the datasets: {', '.join(names)}.")
        if not set(related) <= set(names) - set(chosen) or tasks not in ("labels", "datasets"):
            raise InputError("Related tasks are pairs of labels or of datasets, from datasets other than those tested.")
        a, b, *others = map(names.index, [*chosen, *related])
        return self._described(self.run(two_sample.TASK.name, a=a, b=b, method=method, tasks=tasks, related=others))

    def describe(self, vocabulary: Sequence[str] = ()) -> None:
        """Name the findings and exemplars in words, as `compare(describe=True)` does. SigLIP is downloaded once.

        Parameters
        ----------
        vocabulary
            Your own words, which join the built-in ones.
        """
        self.run(describe.TASK.name, vocabulary=vocabulary, edition=len(self.artifacts(describe.TASK)))

    def ask(self, text: str) -> dict[str, Any]:
        """Find the images that some words fit, and test whether one dataset has more of them.

        Parameters
        ----------
        text
            A few words in English, such as "cut in half".

        Returns
        -------
        dict
            `text`; the `answer` in words; by dataset, how many were `searched`, the `matches` among them and the
            paths of the `best`; `more_in`, `p_value`, and `p_adjusted`, which allows for the earlier questions.
        """
        found = self.run(ask.TASK.name, text=text)
        return listed_answer(self.result, self.item_table, self.answers, found)

    def run(self, task: str, /, **parameters: Any) -> Any:
        """Run a task here and now, unless it has been run with these parameters, and return its artifact.

        Parameters
        ----------
        task
            The name of a task in `analysis/tasks`, such as "importance".
        **parameters
            The task's own. A dataset is given by its position, from 0.
        """
        found = find_task(task)
        checked = found.parse(self.analysis.result, parameters)
        if (artifact := self.artifact(found, checked)) is None:
            with progress_bar(self._shows_progress) as progress, self._open_cache() as cache:
                context = Context(self.analysis, cache, progress, lambda: self.artifacts(found))
                self._record(found, checked, artifact := found.run(context, checked))
        return artifact

    def add_predictions(self, path: Location) -> None:
        """Attach what one or more models say of the items, for the report and the dashboard.

        Parameters
        ----------
        path
            A table with a row per item; `docs/inputs.md` lists its columns.
        """
        table = Source(path).table()
        if self._prediction_folders.setdefault(table.name, table.folder) != table.folder:  # vit/out.csv, cnn/out.csv
            table = replace(table, name=f"{posixpath.basename(table.folder)}/{table.name}")
        self._record(classifiers.TASK, classifiers.TrainingParameters(), read_predictions(table, self.analysis.items))

    def figure(self, name: str) -> "Figure":
        """Draw a view as a Plotly figure that holds its own pictures.

        Parameters
        ----------
        name
            "bubbles", "timeline", "map", "differences" or "fit". The map is computed on first use.
        """
        from dmmd_dash.render.figures import standalone_figure  # Plotly's classes are slow to import.

        presenter = self.presenter(lambda picture, _: self._inline_picture(picture, 128))
        return standalone_figure(name, presenter, lambda: self.run("map"))

    def report(self, path: Location, title: str | None = None) -> None:
        """Write the main views as one HTML file that opens offline.

        Parameters
        ----------
        path
            The file to write.
        title
            Its heading; by default the comparison's title.
        """
        with output_file(Path(path).expanduser()) as file:
            file.write(self.report_html(title).encode())

    def save(self, title: str | None = None) -> str:
        """Copy the comparison and its data into the dashboard. Of an opened one, save what has been added since.

        Parameters
        ----------
        title
            Its title there.

        Returns
        -------
        str
            Its path in the dashboard, such as /c/1f2e, which `open` takes.
        """
        return f"/c/{self._save(self, title or self.title)}"

    def __repr__(self) -> str:
        return summary(self.result, self.item_table, self.tests)

    def _repr_html_(self) -> str:
        from dmmd_dash.render.exports.report import notebook_summary

        return notebook_summary(self.presenter(lambda picture, _: self._inline_picture(picture, 128)))

    # The rest serves the dashboard and the services, and may change between releases.

    @property
    def result(self) -> Result:
        """The result, with any pairs that were tested later."""
        return self._completed[0]

    @property
    def item_table(self) -> ItemTable:
        return self._completed[1]

    @cached_property
    def _completed(self) -> tuple[Result, ItemTable]:
        result, items = completed(
            self.analysis.result.with_pairs(self.artifacts(pair_verdict.TASK)), self.analysis.items
        )
        descriptions = self.artifacts(describe.TASK)
        return with_words(result, descriptions[-1]) if descriptions else result, items

    @cached_property
    def answers(self) -> list[Answer]:
        return self.artifacts(ask.TASK)

    @cached_property
    def predictions(self) -> list[Predictions]:
        """The models, withdrawn ones too, and any labels that were added by themselves."""
        return latest(model for models in self.artifacts(classifiers.TASK) for model in models)

    @cached_property
    def models(self) -> dict[int, Predictions]:
        models = current_models(self.predictions)
        if not self._hides_outsiders:
            return models
        return {number: replace(own, notes=list(map(without_outsiders, own.notes))) for number, own in models.items()}

    def hide_outsiders(self) -> None:
        """Keep the notes from naming what is not in the comparison, for those who were only given that."""
        result = self.analysis.result
        datasets = [
            replace(
                own,
                skipped=[replace(file, path="../…") if file.path.startswith("../") else file for file in own.skipped],
            )
            for own in result.datasets
        ]
        result = replace(result, datasets=datasets, warnings=list(map(without_outsiders, result.warnings)))
        self.analysis = replace(self.analysis, result=result)
        self._hides_outsiders = True

    def inherit_models(self, earlier: "Comparison") -> None:
        """Take over the user's predictions from the comparison that this one extends."""
        if own := [model for model in earlier.predictions if model.classes and not model.trained_on]:
            carried = [model.carried(earlier.analysis.items, self.analysis.items) for model in own]
            self._record(classifiers.TASK, classifiers.TrainingParameters(), carried)

    @cached_property
    def tests(self) -> list[PairTest]:
        return self.artifacts(two_sample.TASK)

    def artifacts(self, task: Task[Any, Artifact]) -> list[Artifact]:
        """List all that a task has made, oldest first."""
        return [run.load_artifact() for run in self.runs if run.task.name == task.name]

    def artifact(self, task: Task[Parameters, Artifact], parameters: Parameters) -> Artifact | None:
        """Return what a task has made with these parameters, if it has been run."""
        matching = (run for run in reversed(self.runs) if (run.task.name, run.parameters) == (task.name, parameters))
        return next((run.load_artifact() for run in matching), None)

    def presenter(self, picture_url: PictureUrl) -> Presenter:
        return Presenter(self.result, self.item_table, picture_url, self.exemplar_names)

    def report_html(
        self, title: str | None = None, pair: tuple[int, int] | None = None, model: int | None = None
    ) -> str:
        from dmmd_dash.render.exports.report import report

        presenter = self.presenter(lambda picture, _: self._inline_picture(picture, 256))
        return report(presenter, self.models, title or self.title, self.credit, pair, model)

    def _record(self, task: Task[Parameters, Artifact], parameters: Parameters, artifact: Artifact) -> None:
        self.runs.append(TaskRun(task, parameters, InMemory(artifact)))
        for derived in ("_completed", "predictions", "models", "tests", "answers"):
            vars(self).pop(derived, None)

    def _described(self, test: PairTest) -> dict[str, Any]:
        asked, names = test.parameters, self.result.names
        p_value = p_values(self.result, self.tests, asked.a, asked.b)[asked]
        return {
            "a": names[asked.a],
            "b": names[asked.b],
            "method": asked.method,
            "p_value": p_value.plain,
            "p_adjusted": p_value.adjusted,
            "effect": test.effect,
            "rows_used": list(test.rows_used),
        }

    def _inline_picture(self, picture: str, side: int) -> str:
        digest, region, levels = Picture.of_key(picture)
        try:
            if self._read_thumbnail:
                return data_url(thumbnail(self._read_thumbnail(picture), side))
            return data_url(thumbnail(self._read(digest), side, region, levels))
        except (ChangedError, UnreadableError, OSError):
            return "data:,"  # Its name still shows.

    @cached_property
    def _read(self) -> Read:
        return Contents(self.analysis.items.datasets)
