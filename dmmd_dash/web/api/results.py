"""Reading what a finished comparison has found."""

from typing import Annotated

from apiflask import APIBlueprint
from pydantic import Field, RootModel

from dmmd_dash.analysis.findings.finding import Kind
from dmmd_dash.analysis.findings.gate import parse_checks
from dmmd_dash.render.exports.gate import outcomes
from dmmd_dash.web import access
from dmmd_dash.web.api.base import Answer, Body, Json, Page, Paging

blueprint = APIBlueprint("results", __name__, url_prefix="/comparisons/<id_>")


class Checks(Body):
    fail_on: Annotated[str, Field(min_length=1)] = "drift"
    """As `--fail-on`: kinds of finding, “drift” or “skipped”, between commas."""


class Result(RootModel[Json]):
    """The same as `dmmd compare --json` writes."""


class Member(Answer, extra="allow"):
    dataset: str
    path: str


class Finding(Answer, extra="allow"):
    id: str
    kind: Kind
    a: str
    b: str
    more_in: str | None
    text: str
    p_adjusted: float | None
    counts: dict[str, int]
    label: str | None
    words: list[str]
    items: list[Member]


class Findings(Page[Finding]):
    pass


class Items(Page[Member]):
    """Each has the columns of `--items`."""


class Outcome(Answer):
    passed: bool
    failed: list[str]
    lines: list[str]
    """What was checked, in words."""


@blueprint.get("/result")
@blueprint.output(Result)
def result(id_: str) -> Json:
    """Read the whole result."""
    return access.owner().open(id_).to_dict()


@blueprint.get("/findings")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Findings)
def findings(id_: str, paging: Paging) -> Json:
    """List the findings with their items, the most important first."""
    found = access.owner().open(id_).findings
    return paging.page(lambda count, offset: found[offset : offset + count], vars)


@blueprint.get("/items")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Items)
def items(id_: str, paging: Paging) -> Json:
    """List every item, with its exemplar, novelty and findings."""
    table = access.owner().open(id_).items()
    return paging.page(lambda count, offset: table.slice(offset, count).to_pylist())


@blueprint.get("/check")
@blueprint.input(Checks, "query", "asked")
@blueprint.output(Outcome)
def check(id_: str, asked: Checks) -> Json:
    """Gate a pipeline. A check that could not be made is an error, and never a pass."""
    comparison, checks = access.owner().open(id_), parse_checks(asked.fail_on)
    failed = comparison.failures(checks)
    return {"passed": not failed, "failed": failed, "lines": outcomes(comparison.result, checks, failed, 0)}
