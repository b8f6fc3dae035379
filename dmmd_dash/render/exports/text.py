"""A result in plain text, for terminals."""

from collections.abc import Iterator, Sequence

from dmmd_dash.analysis.findings.evidence import featured_pair, notable_duplicates, ranked_pairs, typical_exemplars
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.analysis.tasks.two_sample import PairTest, p_values
from dmmd_dash.data.items import Item
from dmmd_dash.render.cards import description
from dmmd_dash.render.diagnostics import sentence
from dmmd_dash.render.words import counted, figure, percent, tally
from dmmd_dash.stats.two_sample.interface import METHODS

_SHOWN, _SHOWN_PAIRS = 3, 10


def summary(result: Result, tests: Sequence[PairTest] = ()) -> str:
    noun = "image" if result.has_images else "row"
    total = counted(sum(dataset.size for dataset in result.datasets), noun)
    heading = f"{total} in {counted(len(result.datasets), 'dataset')}, summed up by "
    added = sum(exemplar.new for exemplar in result.exemplars)
    sections = [
        [
            heading
            + counted(len(result.exemplars), "exemplar")
            + (f", {added} of them new." if any(dataset.new for dataset in result.datasets) else ".")
        ],
        _table(result, noun),
        list(verdicts(result)),
        [_further(result, tests, test) for test in tests],
        list(_diagnostics(result)),
        *([name, *lines] for t, name in enumerate(result.names) if (lines := list(_highlights(result, t)))),
        [f"Note: {warning}" for warning in result.warnings],
    ]
    if encoding := result.method.encoding:
        sections.append([f"“Similar” means similar to the encoder ({encoding.encoder}), which has biases of its own."])
    if features := result.method.features:
        left_out = [f"{feature.name} ({feature.left_out})" for feature in features if feature.left_out]
        used = f"Columns compared: {', '.join(feature.name for feature in features if not feature.left_out)}."
        sections.append([used, f"Left out: {', '.join(left_out)}."] if left_out else [used])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _table(result: Result, noun: str) -> list[str]:
    rows: list[Sequence[str]] = [("Dataset", f"{noun.title()}s", "Skipped", "Copies", "Fit (MMD²)", "Threshold")]
    for dataset in result.datasets:
        error = f" ± {dataset.mmd2_error:.1g}" if dataset.mmd2_error else ""
        threshold = f"{dataset.eps2:.3g}" if dataset.eps2 else "none"
        rows.append(
            (
                dataset.name,
                f"{dataset.size:,}",
                f"{len(dataset.skipped):,}",
                f"{dataset.copies:,}",
                f"{dataset.mmd2:.3g}{error}",
                threshold,
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]


def verdicts(result: Result) -> Iterator[str]:
    several = len(result.pairs) > 1
    if several:
        yield f"{tally(result.pairs)}. The largest distances:"
    for pair in ranked_pairs(result)[:_SHOWN_PAIRS]:
        yield ("  " if several else "") + _verdict(result, pair)


def _further(result: Result, tests: Sequence[PairTest], test: PairTest) -> str:
    a, b, title = test.parameters.a, test.parameters.b, METHODS[test.parameters.method].title
    p_value = p_values(result, tests, a, b)[test.parameters]
    finds = f"{title} finds {'a' if p_value.significant else 'no'} difference"
    numbers = f"p = {figure(p_value.plain)}, or {figure(p_value.adjusted)} adjusted"
    return f"{finds} between {result.names[a]} and {result.names[b]} ({numbers})."


def _diagnostics(result: Result) -> Iterator[str]:
    for duplicates in notable_duplicates(result, range(len(result.datasets)))[:_SHOWN_PAIRS]:
        where = "repeat another" if duplicates.a == duplicates.b else f"are also in {duplicates.a}"
        count = duplicates.exact + duplicates.near
        yield f"Duplicates: {count:,} of the images of {duplicates.b} {where} ({duplicates.exact:,} exactly)."
    if result.pairs:
        a, b = featured_pair(result)
        for shift in result.shifts_between(a, b):
            where = f"{result.names[a]} and {result.names[b]}: " if len(result.pairs) > 1 else ""
            yield f"{where}{sentence(result, shift)}."


def _verdict(result: Result, pair: Pair) -> str:
    names = f"{pair.a} and {pair.b}"
    if pair.problem:
        return f"{names} hold the same files." if pair.problem == "same files" else f"{names}: too little data to tell."
    numbers = f"MMD² {figure(pair.mmd2)}, noise {figure(pair.noise or 0)}, p = {figure(pair.p_adjusted or 1)}"
    if pair.shared_files:
        numbers += f"; {counted(pair.shared_files, 'file')} in both, counted once"
    if (used := sum(pair.rows_used)) < (
        total := sum(dataset.size for dataset in result.datasets if dataset.name in (pair.a, pair.b))
    ):
        numbers += f"; {used:,} of {total:,} tested"
    if pair.differs:
        return f"{names} differ ({numbers})."
    chance = " Chance can make the estimate negative." if pair.mmd2 < 0 else ""
    return (
        f"{names}: no difference found ({numbers}). One below {figure(pair.detectable or 0)} could be missed.{chance}"
    )


def _named(result: Result, item: Item) -> str:
    return item.path if item.digest else description(result, item)


def _highlights(result: Result, t: int) -> Iterator[str]:
    dataset, several = result.datasets[t], len(result.datasets) > 1
    for typical in typical_exemplars(result, t)[:_SHOWN]:
        exemplar = result.exemplars[typical.exemplar]
        shares = percent(typical.here) + (f" here, {percent(typical.elsewhere)} elsewhere" if several else "")
        yield f"  {'more of' if several else 'typical'}  {exemplar.dataset}/{_named(result, exemplar)}  ({shares})"
    for criticism in dataset.criticisms[:1]:
        yield f"  missed   {dataset.name}/{_named(result, criticism)}  (no exemplar covers its kind)"
    for skipped in dataset.skipped[:_SHOWN]:
        yield f"  skipped  {skipped.path}: {skipped.reason}"
    if len(dataset.skipped) > _SHOWN:
        yield f"  skipped  {len(dataset.skipped) - _SHOWN:,} more, listed in the JSON"
