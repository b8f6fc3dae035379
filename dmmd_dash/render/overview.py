"""Overview: do the datasets differ, by how much, and which few pictures show it?"""

from dmmd_dash.analysis.findings.diagnostics import MOST_ROWS
from dmmd_dash.analysis.pair_tests import LEAST_UNITS
from dmmd_dash.render import causes
from dmmd_dash.render.differences import WeightChange, galleries, side
from dmmd_dash.render.evidence import replaced_share, standouts
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.render.timeline import time_axis

_SHOWN, _NOTICEABLE = 4, 1.1


def draw(scene: Scene, a: int, b: int) -> list[Block]:
    result, pair = scene.result, scene.result.pair(a, b)
    found, cards = galleries(result, [a], [b], ratio=1), causes.shift_cards(scene, a, b)
    grew, shrank = _movers(found.more_in_b), _movers(found.more_in_a)
    common = galleries(result, [a], [b], ratio=2).alike if pair.noise is not None and not pair.differs else []
    # The distance to a handful of items is mostly chance, and would outshine every real one.
    tiny = {dataset.name for dataset in result.datasets if dataset.size < LEAST_UNITS}
    several = len(result.datasets) > 2
    return [
        scene.html(
            "overview.html",
            several=several,
            pair=pair,
            a=a,
            b=b,
            sides=(side(scene, [a], [b]), side(scene, [b], [a])),
            grew=grew,
            shrank=shrank,
            common=common[: 2 * _SHOWN],
            largest=max((shift.reach for shift in common[: 2 * _SHOWN] or grew + shrank), default=1),
            share=replaced_share(result, pair),
            tiny=tiny,
            standouts=standouts(result, range(len(result.datasets))) if several else [],
            duplicates=causes.duplicate_cards(scene, causes.notable_duplicates(result, [a, b])),
            shifted=[card for card in cards if not card.of_column],
            columns=[card for card in cards if card.of_column],
            is_sampled=any(result.datasets[t].size > MOST_ROWS for t in (a, b)),
            has_timeline=several and time_axis(result) is not None,
            farthest=max(1e-12, 0, *(each.mmd2 for each in result.pairs if not tiny & {each.a, each.b})),
        )
    ]


def _movers(shifts: list[WeightChange]) -> list[WeightChange]:
    """The confirmed first. Sorting is stable, so within each kind the largest gaps stay first."""
    worthwhile = (each for each in shifts if each.confirmed or each.ratio is None or each.ratio >= _NOTICEABLE)
    return sorted(worthwhile, key=lambda each: not each.confirmed)[:_SHOWN]
