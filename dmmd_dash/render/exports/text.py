"""A result in plain text, on one screen of a terminal."""

import posixpath
from collections.abc import Iterator, Sequence

import numpy as np

from dmmd_dash.analysis.findings import members
from dmmd_dash.analysis.findings.evidence import heaviest_exemplars, notable_duplicates, ranked_pairs
from dmmd_dash.analysis.findings.finding import OF_CONTENT
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.analysis.tasks.two_sample import PairTest, p_values
from dmmd_dash.data.datasets import rarest_first
from dmmd_dash.data.items import Item
from dmmd_dash.phrases import counted, listed, percent, understood
from dmmd_dash.render.cards import description
from dmmd_dash.render.findings import could_be_missed
from dmmd_dash.render.words import figure, tally
from dmmd_dash.stats.two_sample.interface import METHODS

_SHOWN, _FINDINGS, _DATASETS, _EXAMPLES = 3, 5, 12, 2


def summary(result: Result, items: ItemTable, tests: Sequence[PairTest] = ()) -> str:
    sections = [
        list(_heading(result)),
        [*verdicts(result), *(_further(result, tests, test) for test in tests)],
        list(_findings(result, items) if result.pairs else _typical(result)),
        [
            *_duplicates(result),
            *_skipped(result),
            *(f"Note: {warning}" for warning in result.warnings),
            *_basis(result),
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def verdicts(result: Result) -> Iterator[str]:
    """Give each pair's verdict, or for many pairs their tally."""
    pairs = ranked_pairs(result)
    if not any(pair.differs for pair in pairs) and any(finding.kind in OF_CONTENT for finding in result.findings):
        yield "No two datasets differ clearly by themselves, but taken together they show a change."
        return
    if len(pairs) > _SHOWN:
        untested = sum(pair.problem == "too little data" for pair in pairs)
        yield f"{tally(result.pairs)}." + f" {counted(untested, 'pair')} had too little data to tell." * bool(untested)
    else:
        yield from (_verdict(result, pair) for pair in pairs)
    if not any(pair.differs for pair in pairs) and (missed := could_be_missed(result, pairs)):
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
    is_written = any({finding.a, finding.b} == {pair.a, pair.b} and finding.by for finding in result.findings)
    missed = "" if pair.least_group else f" An MMD² below {figure(pair.detectable or 0)} could be missed."
    return f"{names}: no difference found{' in the items themselves' * is_written} ({numbers}).{missed}"


def _further(result: Result, tests: Sequence[PairTest], test: PairTest) -> str:
    a, b, title = test.parameters.a, test.parameters.b, METHODS[test.parameters.method].title
    p_value = p_values(result, tests, a, b)[test.parameters]
    finds = f"{title} finds {'a' if p_value.significant else 'no'} difference"
    numbers = f"p = {figure(p_value.plain)}, or {figure(p_value.adjusted)} adjusted"
    return f"{finds} between {result.names[a]} and {result.names[b]} ({numbers})."


def _findings(result: Result, items: ItemTable) -> Iterator[str]:
    for finding, numbers in zip(result.findings[:_FINDINGS], items.members, strict=False):
        name = finding.more_in or finding.b
        shown = items.items_at(np.array(members.examples(items, numbers, result.names.index(name), _EXAMPLES), np.intp))
        yield f"{finding.id}. {finding.text} [{finding.kind}]"
        yield f"   Such as {'; '.join(_located(result, name, item) for item in shown)}"
    if result.findings:
        smaller = f"{counted(len(result.findings[_FINDINGS:]), 'smaller finding')}, and " * (
            len(result.findings) > _FINDINGS
        )
        yield f"The JSON lists {smaller}all the items of each finding."


def _typical(result: Result) -> Iterator[str]:
    for i in heaviest_exemplars(result.weights[0], _SHOWN):
        exemplar = result.exemplars[i]
        yield f"Typical: {_located(result, exemplar.dataset, exemplar)} (weight {percent(result.weights[0, i])})"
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


def _basis(result: Result) -> Iterator[str]:
    if encoding := result.method.encoding:
        yield f"“Similar” means similar to the encoder ({encoding.encoder}), which has biases of its own."
    if features := result.method.features:
        yield f"Columns compared: {', '.join(feature.name for feature in features if not feature.left_out)}."
        if left_out := [f"{feature.name} ({feature.left_out})" for feature in features if feature.left_out]:
            yield f"Left out: {', '.join(left_out)}."
