"""Overview: do the datasets differ, by how much, and which few pictures show it?"""

from dmmd_dash.analysis.findings import evidence
from dmmd_dash.analysis.findings.diagnostics import MOST_ROWS
from dmmd_dash.analysis.findings.trends import time_axis
from dmmd_dash.analysis.findings.weight_changes import weight_changes, worth_showing
from dmmd_dash.render import diagnostics
from dmmd_dash.render.differences import side
from dmmd_dash.render.presenter import Block, Presenter

_SHOWN = 4


def draw(presenter: Presenter, a: int, b: int) -> list[Block]:
    result, pair = presenter.result, presenter.result.pair(a, b)
    changes, cards = weight_changes(result, [a], [b], ratio=1), diagnostics.shift_cards(presenter, a, b)
    grew, shrank = worth_showing(changes.more_in_b)[:_SHOWN], worth_showing(changes.more_in_a)[:_SHOWN]
    common = weight_changes(result, [a], [b]).alike[: 2 * _SHOWN] if pair.noise is not None and not pair.differs else []
    tiny, several = evidence.too_small(result), len(result.datasets) > 2
    return [
        presenter.html(
            "overview.html",
            several=several,
            pair=pair,
            a=a,
            b=b,
            sides=(side(presenter, [a], [b]), side(presenter, [b], [a])),
            grew=grew,
            shrank=shrank,
            common=common,
            largest=max((change.largest for change in common or grew + shrank), default=1),
            share=evidence.replaced_share(result, pair),
            before=evidence.distance_before(pair),
            against_noise=evidence.against_noise(pair),
            tiny=tiny,
            standouts=evidence.standouts(result, range(len(result.datasets))) if several else [],
            duplicates=diagnostics.duplicate_cards(presenter, evidence.notable_duplicates(result, [a, b])),
            shifted=[card for card in cards if not card.of_column],
            columns=[card for card in cards if card.of_column],
            is_sampled=any(result.datasets[t].size > MOST_ROWS for t in (a, b)),
            has_timeline=several and time_axis(result) is not None,
            farthest=max(1e-12, 0, *(other.mmd2 for other in result.pairs if not tiny & {other.a, other.b})),
        )
    ]
