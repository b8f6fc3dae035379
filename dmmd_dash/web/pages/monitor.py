"""A monitor: its batches by verdict, and what it follows through them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from dash import Input, Output, State, dcc, html
from dash.development.base_component import Component

from dmmd_dash.analysis.findings import members
from dmmd_dash.analysis.models.scores import accuracy
from dmmd_dash.analysis.monitoring.courses import Course
from dmmd_dash.analysis.monitoring.records import Sighting
from dmmd_dash.errors import NotFoundError
from dmmd_dash.render.monitor import Bar, count_bars, weight_curves
from dmmd_dash.render.words import time_left
from dmmd_dash.services.records import Batch, FollowedRecord
from dmmd_dash.web import access
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.replies import redraw
from dmmd_dash.web.visit import MonitorVisit, Visit
from dmmd_dash.web.wiring import callback

_CHARTED, _PICTURES, _CARDS = 52, 7, 30


@dataclass(frozen=True)
class FollowedCard:
    record: FollowedRecord
    course: Course
    source: Visit
    """The comparison in which it was last found."""
    pictures: list[int]
    bars: list[Bar]


def layout(path: str) -> list[Component] | None:
    """Returns None if the path is no monitor's. The drop zone lies between what is redrawn, so an upload goes on."""
    if (visit := access.monitor_visit(path)) is None:
        return None
    zone = fragment("dropzone.html", more=True, batches_of=visit.monitor.id, import_roots=access.policy().import_roots)
    main = [
        fragment("monitor_title.html", visit=visit, monitor=visit.monitor),
        html.Div(id="monitor-jobs"),
        html.Div(id="batches"),
        *([zone] if visit.as_owner else []),
        html.Div(id="followed"),
        dcc.Interval(id="monitor-clock", interval=700, disabled=True),
        dcc.Store(id="monitor-seen"),
    ]
    return [fragment("masthead.html", viewer=not visit.as_owner), html.Main(main, className="monitor")]


@callback(
    Output("monitor-jobs", "children"),
    Output("monitor-clock", "disabled"),
    Output("monitor-seen", "data"),
    Input("query", "data"),
    Input("monitor-clock", "n_intervals"),
    State("monitor-seen", "data"),
    State("path", "data"),
)
def show_jobs(_: str, __: int, seen: object, path: str) -> tuple[Component, bool, object]:
    """Show the work under way, and have the rest drawn again whenever that has added something."""
    jobs, history = (visit := _visit(path)).jobs(), visit.history
    state = [len(history.versions), len(history.batches)]
    if seen not in (None, state):
        redraw()
    job = min((job for job in jobs if job.active), key=lambda job: job.state != "running", default=None)
    stranded = job is not None and visit.is_stranded(job)
    shown = fragment(
        "monitor_jobs.html", visit=visit, history=history, jobs=jobs, job=job, stranded=stranded, time_left=time_left
    )
    return shown, job is None, state


@callback(Output("batches", "children"), Input("query", "data"), State("path", "data"))
def show_batches(text: str, path: str) -> Component | None:
    history = (visit := _visit(path)).history
    if not history.versions:
        return None
    count, reference = len(history.batches), visit.visit(history.versions[-1].comparison_id)
    chosen = history.batches[int(Query(text).number("batch", count, 1, count)) - 1] if count else None
    names = {own.followed.number: own.name for own in history.followed}
    return fragment(
        "batches.html",
        visit=visit,
        history=history,
        chosen=chosen,
        reference=reference,
        names=names,
        examples=partial(_examples, visit),
    )


@callback(Output("followed", "children"), Input("query", "data"), State("path", "data"))
def show_followed(_: str, path: str) -> Component | None:
    history = (visit := _visit(path)).history
    if not history.batches:
        return None
    order = {batch.name: batch.number for batch in history.batches}
    courses = [(record, history.course(record)) for record in history.followed]
    courses.sort(key=lambda entry: (-order[entry[1].last], entry[0].accepted))
    cards = [_card(visit, record, course) for record, course in courses[:_CARDS]]
    version = history.batches[-1].version
    charted = [batch for batch in history.batches[-_CHARTED:] if batch.version == version]
    latest = visit.visit(charted[-1].comparison_id)
    return fragment(
        "followed.html",
        visit=visit,
        current=[card for card in cards if card.record.version == history.versions[-1].number],
        earlier=[card for card in cards if card.record.version != history.versions[-1].number],
        unshown=len(courses) - len(cards),
        accuracies=dict(_accuracies(visit, history.batches[-_CHARTED:])),
        latest=latest,
        charted=charted,
        curves=weight_curves(latest.result.weights[0].tolist(), {batch.name: batch.verdict for batch in charted}),
    )


def _visit(path: str) -> MonitorVisit:
    if (visit := access.monitor_visit(path)) is None:
        raise NotFoundError("There is no such monitor.")
    return visit


def _card(visit: MonitorVisit, record: FollowedRecord, course: Course) -> FollowedCard:
    batches = [batch for batch in visit.history.batches if batch.version == record.version]
    last = next(batch for batch in batches if batch.name == course.last)
    bars = count_bars(record.followed, course, [batch.name for batch in batches[-_CHARTED:]])
    return FollowedCard(record, course, *_examples(visit, last, course.sightings[course.last]), bars)


def _examples(visit: MonitorVisit, batch: Batch, sighting: Sighting) -> tuple[Visit, list[int]]:
    """Return the comparison that a finding is in, and a few of its items from the side that has more."""
    source, finding = visit.visit(batch.source(sighting)), sighting.finding
    items, count = source.comparison.item_table, _PICTURES if source.result.has_images else 5
    return source, members.examples(items, items.members[int(finding.id) - 1], int(finding.more_in != finding.a), count)


def _accuracies(visit: MonitorVisit, batches: Sequence[Batch]) -> Iterator[tuple[str, list[Bar]]]:
    """Yield each model's bars. Where batches have one model each, it is the same one, whatever its files' names."""

    def scores(id_: str, dataset: int) -> dict[str, tuple[int, int]]:
        if not visit.has_models(id_):
            return {}
        comparison = visit.visit(id_).comparison
        models = [model for model in comparison.models.values() if not model.trained_on]
        found = {
            model.name if len(models) > 1 else "": accuracy(comparison.item_table, model, dataset) for model in models
        }
        return {name: (own.right, own.scored) for name, own in found.items() if own}

    usual = scores(visit.history.versions[batches[-1].version - 1].comparison_id, 0)
    found = [(batch, scores(batch.comparison_id, 1)) for batch in batches]
    for name in dict.fromkeys(name for _, own in found for name in own):
        bars = (Bar(batch.name, own.get(name), "confirmed" * batch.verdict.alarm) for batch, own in found)
        yield name, [*([Bar("reference", usual[name], "usual")] if name in usual else []), *bars]
