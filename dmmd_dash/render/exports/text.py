"""A result in plain text, on one screen of a terminal."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields

from dmmd_dash.analysis.findings import members
from dmmd_dash.analysis.findings.evidence import heaviest_exemplars, notable_duplicates, ranked_pairs
from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Fidelity, Pair, Result
from dmmd_dash.analysis.tasks.two_sample import PairTest, p_values
from dmmd_dash.data.datasets import rarest_first
from dmmd_dash.data.items import Item
from dmmd_dash.phrases import counted, listed, percent, understood
from dmmd_dash.render.audit import nothing_found, within_classes, within_tally
from dmmd_dash.render.cards import description
from dmmd_dash.render.findings import could_be_missed
from dmmd_dash.render.words import figure, tally
from dmmd_dash.stats.rows import Indices
from dmmd_dash.stats.two_sample.interface import METHODS

_SHOWN, _FINDINGS, _DATASETS, _EXAMPLES = 3, 5, 12, 2


def summary(result: Result, items: ItemTable, tests: Sequence[PairTest] = ()) -> str:
    sections = [
        list(_heading(result)),
        [*verdicts(result), *(_further(result, tests, test) for test in tests)],
        list(_generators(result)),
        list(_findings(result, items)),
        [] if result.pairs else list(_typical(result)),
        [
            *_duplicates(result),
            *_skipped(result),
            *(f"Note: {warning}" for warning in result.warnings),
            *basis(result),
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def verdicts(result: Result) -> Iterator[str]:
    """Give each pair's verdict, or for many pairs their tally."""
    pairs = ranked_pairs(result)
    if not pairs and not result.findings and (audit := nothing_found(result)):
        yield audit
    is_found = any(pair.differs or (pair.within and pair.within.differs) for pair in pairs)
    if not is_found and any(finding.is_drift and not finding.is_repeat for finding in result.findings):
        yield "No two datasets differ clearly by themselves, but taken together they show a change."
        return
    if len(pairs) > _SHOWN:
        untested = sum(pair.problem == "too little data" for pair in pairs)
        yield f"{tally(result.pairs)}." + f" {counted(untested, 'pair')} had too little data to tell." * bool(untested)
        if result.settings.within:
            yield within_tally(result)
    else:
        yield from (f"{_verdict(result, pair)} {within_classes(result, pair)}".rstrip() for pair in pairs)
    if not is_found and (missed := could_be_missed(result, pairs)):
        yield missed


def _heading(result: Result) -> Iterator[str]:
    read = understood([dataset.size for dataset in result.datasets], result.noun, result.method.labels_from)
    added = sum(exemplar.new for exemplar in result.exemplars)
    new = f", {added} of them new" if any(dataset.new for dataset in result.datasets) else ""
    exemplars = counted(len(result.exemplars), "exemplar")
    yield f"{read}, summed up by {exemplars}{new}."
    yield listed([f"{dataset.name} ({dataset.size:,})" for dataset in result.datasets], _DATASETS)


def _verdict(result: Result, pair: Pair) -> str:
    names = f"{pair.a} and {pair.b}"
    repeats = result.has_repeats(pair)
    if repeats and pair.problem == "too little data":
        return f"{names} differ by a picture that repeats. Too little else is left to test."
    if pair.problem:
        return f"{names} hold the same files." if pair.problem == "same files" else f"{names}: too little data to tell."
    numbers = f"p = {figure(pair.p_adjusted or 1)}, MMD² {figure(pair.mmd2)}"
    if pair.shared_files:
        numbers += f"; {counted(pair.shared_files, 'file')} in both, counted once"
    total = sum(dataset.size for dataset in result.datasets if dataset.name in (pair.a, pair.b))
    if (used := sum(pair.rows_used)) < 0.95 * total:
        numbers += f"; {used:,} of {total:,} tested"
    if pair.differs:
        return f"{names} differ ({numbers})."
    kinds = {finding.kind for finding in result.findings if {finding.a, finding.b} == {pair.a, pair.b}}
    where = " in the items themselves" if kinds & {"label", "metadata"} else " in what they show" * ("leak" in kinds)
    if repeats:
        where = " besides the repeats"
    where = " as a whole" if pair.within and pair.within.differs else where
    missed = "" if pair.least_group else f" An MMD² below {figure(pair.detectable or 0)} could be missed."
    return f"{names}: no difference found{where} ({numbers}).{missed}"


def _further(result: Result, tests: Sequence[PairTest], test: PairTest) -> str:
    a, b, title = test.parameters.a, test.parameters.b, METHODS[test.parameters.method].title
    p_value = p_values(result, tests, a, b)[test.parameters]
    finds = f"{title} finds {'a' if p_value.significant else 'no'} difference"
    numbers = f"p = {figure(p_value.plain)}, or {figure(p_value.adjusted)} adjusted"
    return f"{finds} between {result.names[a]} and {result.names[b]} ({numbers})."


def _findings(result: Result, items: ItemTable) -> Iterator[str]:
    for finding, numbers in zip(result.findings[:_FINDINGS], items.members, strict=False):
        yield f"{finding.id}. {finding.text} [{finding.kind}]"
        yield f"   Such as {'; '.join(_examples(result, items, finding, numbers))}"
    if result.findings:
        smaller = f"{counted(len(result.findings[_FINDINGS:]), 'smaller finding')}, and " * (
            len(result.findings) > _FINDINGS
        )
        yield f"The JSON (--json) lists {smaller}all the items of each finding."


def _examples(result: Result, items: ItemTable, finding: Finding, numbers: Indices) -> list[str]:
    def place(number: int) -> str:
        return _located(result, result.names[items.owner(number)], items.item(number))

    if pairs := members.example_matches(items, finding, numbers, _EXAMPLES):
        return [f"{place(one)} = {place(other)}" for one, other in pairs]
    return list(
        map(place, members.examples(items, numbers, result.names.index(finding.more_in or finding.b), _EXAMPLES))
    )


def _generators(result: Result) -> Iterator[str]:
    """Tabulate the generators' scores, each above that of held-out real items."""
    rows = [["", *(score.name for score in fields(Fidelity))]]
    for own in result.generators:
        title = f"{own.name} ({f'rank {own.rank}' if own.rank else 'copies, so not ranked'})"
        named = (title, own.fidelity), (f"  held-out {result.settings.reference}", own.held_out)
        rows += [[name, *(f"{value:.2f}" for value in astuple(scores))] for name, scores in named]
    width = max(len(row[0]) for row in rows)
    yield from (row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in rows if result.generators)


def _typical(result: Result) -> Iterator[str]:
    for i in heaviest_exemplars(result.weights[0], _SHOWN):
        exemplar = result.exemplars[i]
        name = f"; suggested name: {exemplar.suggested_name}" if exemplar.suggested_name else ""
        yield f"Typical: {_located(result, exemplar.dataset, exemplar)} (weight {percent(result.weights[0, i])}{name})"
    for outlier in result.datasets[0].outliers[:_SHOWN]:
        yield f"Unusual: {_located(result, result.names[0], outlier)}"


def _located(result: Result, dataset: str, item: Item) -> str:
    """Say where an item is. After a split, its dataset is no folder, and its path starts where it was read from."""
    place = item.path if item.digest else description(result, item)
    return place if result.settings.is_split else f"{dataset}/{place}"


def _duplicates(result: Result) -> Iterator[str]:
    cases = notable_duplicates(result, range(len(result.datasets)))
    for case in cases[:_SHOWN]:
        where = "repeat another" if case.a == case.b else f"are also in {case.a}"
        yield f"Duplicates: {case.exact + case.near:,} of the images of {case.b} {where} ({case.exact:,} exactly)."
    if cases[_SHOWN:]:
        yield f"Duplicates: {counted(len(cases[_SHOWN:]), 'more case')}, listed in the JSON."


def _skipped(result: Result) -> Iterator[str]:
    is_split = result.settings.is_split
    files = [
        ("" if is_split else f"{each.name}/", file) for each in result.datasets for file in rarest_first(each.skipped)
    ]
    yield from (f"Skipped {posixpath.normpath(folder + file.path)}: {file.reason}" for folder, file in files[:_SHOWN])
    if files[_SHOWN:]:
        yield f"Skipped {len(files[_SHOWN:]):,} more, listed in the JSON."


def basis(result: Result) -> Iterator[str]:
    if encoding := result.method.encoding:
        yield f"“Similar” means similar to the encoder ({encoding.encoder}), which has biases of its own."
    if result.settings.describe:
        yield "Words are a model’s suggestions (SigLIP). Where none was confirmed on further images, there are none."
    if features := result.method.features:
        yield f"Columns compared: {', '.join(feature.name for feature in features if not feature.left_out)}."
        yield "Row 1 is the first below the header."
        if left_out := [f"{feature.name} ({feature.left_out})" for feature in features if feature.left_out]:
            yield f"Left out: {', '.join(left_out)}."
