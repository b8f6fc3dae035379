"""A monitor in plain text."""

from collections.abc import Iterator, Mapping

from dmmd_dash.analysis.monitoring.courses import Course
from dmmd_dash.analysis.monitoring.records import Verdict
from dmmd_dash.analysis.result import Result
from dmmd_dash.data.datasets import skipped_note
from dmmd_dash.phrases import counted, listed
from dmmd_dash.render.exports.text import basis
from dmmd_dash.render.monitor_words import excuse, explanation, headline, verdict_word


def reference(name: str, result: Result) -> Iterator[str]:
    size, exemplars = counted(result.datasets[0].size, result.noun), counted(len(result.exemplars), "exemplar")
    yield f"The monitor “{name}” has a reference of {size}, summed up by {exemplars}."
    if result.method.labels_from:
        yield f"Labels come from {listed(result.method.labels_from)}, and their shares are compared too."
    yield from basis(result)
    yield from _remarks(result)


def batch(name: str, verdict: Verdict, result: Result, courses: Mapping[int, Course]) -> Iterator[str]:
    yield f"{headline(name, verdict)}. {explanation(verdict)}"
    for sighting in verdict.sightings:
        course = courses.get(sighting.followed)
        remarks = "; ".join(filter(None, [sighting.finding.kind, course.text if course else "", excuse(sighting)]))
        yield f"{sighting.followed}. {sighting.text} [{remarks}]"
    yield from _remarks(result)


def table(verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    width = max(map(len, verdicts), default=0)
    for name, verdict in verdicts.items():
        found = f"  finding no. {', '.join(map(str, sorted(verdict.sighted)))}" if verdict.sightings else ""
        yield f"  {name:{width}}  {counted(verdict.size, verdict.noun):>14}  {verdict_word(verdict):12}{found}".rstrip()


def followed(number: int, name: str, accepted: bool, course: Course) -> str:
    named = f"“{name}”. " if name else ""
    return f"{number}. {named}{course.sightings[course.last].text} [{course.text}{'; accepted' * accepted}]"


def _remarks(result: Result) -> Iterator[str]:
    if note := skipped_note(result.datasets[-1].skipped):
        yield f"Not every file was read{note}."
    yield from (f"Note: {warning}" for warning in result.warnings)
