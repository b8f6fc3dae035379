"""Sentences on what was tested within classes, and on what an audit looked for."""

from dmmd_dash.analysis.findings.finding import LABEL
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.analysis.verdicts import LEAST_UNITS
from dmmd_dash.phrases import counted

_NOTABLE = 0.05
"""The share of a pair's items from which it is said that they were not tested."""


def within_classes(result: Result, pair: Pair) -> str:
    """Say what the tests within classes add to a pair's verdict, if anything."""
    within = pair.within
    if within is None or not (result.settings.within or within.differs or (pair.differs and _shares_moved(result))):
        return ""
    if not within.tested:
        return f"They cannot be compared within {within.column}: no value of it has {LEAST_UNITS} items in both."
    one, several = ("label", "labels") if within.column == LABEL else (within.column, f"values of {within.column}")
    total = sum(dataset.size for dataset in result.datasets if dataset.name in (pair.a, pair.b))
    if within.differs:
        which = "most" if within.in_most else "some"
        return f"They differ within {which} {several}, so it is not just their shares that moved."
    said = f"Within each {one} no difference was found"
    if pair.differs and not any(finding.is_drift for finding in result.findings):
        said += f": it is the shares of the {several} that moved"
    if within.untested >= _NOTABLE * total:
        return f"{said}. That leaves out {counted(within.untested, result.noun)}, whose {one} is rare or missing."
    return f"{said}."


def within_tally(result: Result) -> str:
    tested = [pair.within for pair in result.pairs if pair.within and pair.within.tested]
    if not tested:
        return f"No pair has enough in common to be compared within {result.settings.within}."
    differing, pairs = sum(within.differs for within in tested), counted(len(tested), "tested pair")
    return f"Apart from {tested[0].column}, a difference was found in {differing} of {pairs}."


def nothing_found(result: Result) -> str:
    """Say what the audit of a single dataset looked for in vain."""
    if "conflict" not in result.audited:
        return ""
    shortcuts = ", and no label was found to go with a size, a format, a flaw or a mark" * (
        "shortcut" in result.audited
    )
    return f"No picture was found under two labels{shortcuts}."


def _shares_moved(result: Result) -> bool:
    return any(finding.kind == "label" for finding in result.findings)
