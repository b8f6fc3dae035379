"""The first view: the findings, and then how far apart a pair of datasets is."""

from collections.abc import Mapping

from dmmd_dash.analysis.findings import evidence
from dmmd_dash.analysis.findings.diagnostics import MOST_ROWS
from dmmd_dash.analysis.findings.weight_changes import weight_changes
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.result import Result
from dmmd_dash.render import audit, diagnostics
from dmmd_dash.render.differences import side
from dmmd_dash.render.findings import could_be_missed, finding_cards
from dmmd_dash.render.presenter import Block, Presenter

_PICTURES, _CARDS = 7, 5
_COMMON = 8


def applies(result: Result) -> bool:
    """Tell whether there could be findings: with several datasets, or with one of labelled images."""
    return bool(result.pairs) or "conflict" in result.audited


def draw(presenter: Presenter, models: Mapping[int, Predictions], a: int, b: int, address: str = "") -> list[Block]:
    """Draw the view. With the comparison's `address`, findings open to their files."""
    if not presenter.result.pairs:
        return [_of_one_dataset(presenter, models, address)]
    result, pair, tiny = presenter.result, presenter.result.pair(a, b), evidence.too_small(presenter.result)
    # Shifts are no findings: they only describe a difference that a test has confirmed.
    shifts = diagnostics.shift_cards(presenter, a, b) if pair.differs or pair.mmd2_before else []
    common = [] if result.findings or pair.noise is None else weight_changes(result, [a], [b]).alike[:_COMMON]
    return [
        presenter.html(
            "overview.html",
            cards=finding_cards(presenter, models, _PICTURES if result.has_images else _CARDS),
            address=address,
            missed_anywhere=could_be_missed(result, result.pairs),
            missed=could_be_missed(result, [pair]),
            several=len(result.datasets) > 2,
            pair=pair,
            within=audit.within_classes(result, pair),
            within_tally=audit.within_tally(result) if result.settings.within else "",
            a=a,
            b=b,
            sides=(side(presenter, [a], [b]), side(presenter, [b], [a])),
            common=common,
            largest=max((change.largest for change in common), default=1),
            share=evidence.replaced_share(result, pair),
            before=evidence.distance_before(pair),
            against_noise=evidence.against_noise(pair),
            tiny=tiny,
            duplicates=diagnostics.duplicate_cards(presenter, evidence.notable_duplicates(result, [a, b])),
            shifts=shifts,
            is_sampled=any(result.datasets[t].size > MOST_ROWS for t in (a, b)),
            farthest=evidence.clear_distance([other for other in result.pairs if not tiny & {other.a, other.b}]),
        )
    ]


def _of_one_dataset(presenter: Presenter, models: Mapping[int, Predictions], address: str) -> Block:
    return presenter.html(
        "audit.html",
        cards=finding_cards(presenter, models, _PICTURES),
        address=address,
        nothing=audit.nothing_found(presenter.result),
        duplicates=diagnostics.duplicate_cards(presenter, presenter.result.duplicates),
    )
