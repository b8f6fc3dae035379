"""Claims become findings: each gets its counts and its sentence, and the most important come first."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.contrasts import Contrast, baseline, in_time_order
from dmmd_dash.analysis.findings.finding import Change, Claim, Finding
from dmmd_dash.analysis.findings.spread import Spread
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.phrases import listed, plural_of, some_of, with_verb
from dmmd_dash.stats.rows import Indices, locate

_FAR = 4
"""From this ratio of shares, a change is called large."""
_BORNE_OUT, _NEARLY_ALL = 1.2, 0.8
_WEIGHTS = {"metadata": 0.7, "overall": 0.7}
"""What is written about items matters less than what they show, and a vague finding less than a definite one."""


def spread_of(claim: Claim, datasets: Sequence[Dataset]) -> Spread:
    sizes = [dataset.size for dataset in datasets]
    counts = np.bincount(locate(sizes, claim.members)[0], minlength=len(sizes))
    return Spread(counts, np.array(sizes) if claim.out_of is None else claim.out_of)


def ranked_findings(
    claims: Sequence[Claim], datasets: Sequence[Dataset], settings: Settings, first_id: int = 1
) -> tuple[list[Finding], list[Indices]]:
    """Return the findings, and the members of each."""
    wording = _Wording(datasets, settings)
    splits = [wording.split(claim) for claim in claims]

    def importance(i: int) -> float:
        claim = claims[i]
        return (claim.importance or spread_of(claim, datasets).importance(splits[i])) * _WEIGHTS.get(claim.kind, 1)

    order = sorted(range(len(claims)), key=importance, reverse=True)
    findings = [wording.finding(str(number), claims[i], splits[i]) for number, i in enumerate(order, first_id)]
    return findings, [claims[i].members for i in order]


class _Wording:
    def __init__(self, datasets: Sequence[Dataset], settings: Settings) -> None:
        self._datasets, self._names = datasets, [dataset.name for dataset in datasets]
        self._are_versions = bool(settings.reference) or not settings.is_split
        """The groups of a split, such as cameras, do not follow one another as training and production do."""
        self._generated = settings.generated
        self._order = in_time_order(datasets)
        self._reference = baseline(datasets, settings) if settings.reference or len(datasets) == 2 else None

    def split(self, claim: Claim) -> Contrast:
        if claim.statement:
            return claim.contrast
        spread, tested = spread_of(claim, self._datasets), claim.contrast
        split = spread.clearest_split(self._order, self._reference)
        # Members are fitted to the datasets that were tested. Others are named only if they bear the finding out.
        is_borne_out = abs(spread.evidence(split)) > _BORNE_OUT * abs(spread.evidence(tested))
        return split if is_borne_out or self._reference is not None or not tested.is_pair else tested

    def finding(self, id_: str, claim: Claim, split: Contrast) -> Finding:
        spread, names, topic = spread_of(claim, self._datasets), self._names, claim.topic
        if claim.kind == "quality":
            topic = topic.replace("images", plural_of(self._datasets[0].noun))
        if claim.among:
            topic = f"{topic or f'Some {plural_of(self._datasets[0].noun)}'} {claim.among.phrase}"
        if claim.statement:
            a, b, change, more_in, title, detail = split.a[0], split.b[-1], None, None, claim.topic, claim.statement
        else:
            (a, b), (change, degree) = spread.clearest_pair(split), _change(spread, split)
            if self._is_belied(change, spread, split):
                change = "more" if change == "new" else "less"
            more_in = names[b if change in ("new", "more") else a]
            heading, detail = self._heading(change, degree, split), self._counts(claim, spread, split)
            title = f"{topic}, {heading}" if topic else heading[0].upper() + heading[1:]
            if claim.kind == "overall":
                title = f"{topic} in {listed([names[t] for t in split.b])}"
        return Finding(
            id=id_,
            kind=claim.kind,
            a=names[min(a, b)],
            b=names[max(a, b)],
            more_in=more_in,
            title=title,
            text=f"{title}: {detail} {claim.remark}".rstrip(),
            p_adjusted=claim.p_adjusted and min(claim.p_adjusted, 1),
            counts=dict(zip(names, spread.counts.tolist(), strict=True)),
            out_of=dict(zip(names, spread.sizes.tolist(), strict=True)),
            change=change,
            began=names[split.b[0]] if change and self._is_stretch(split) else None,
            by=claim.by,
            label=claim.among.value if claim.among else claim.label,
            within=claim.among.column if claim.among else None,
            in_other_labels=claim.in_other_labels,
        )

    def _is_belied(self, change: Change, spread: Spread, split: Contrast) -> bool:
        """Nothing is “new” that an earlier dataset has too, or “gone” that a later one has."""
        if change not in ("new", "vanished") or not self._is_stretch(split):
            return False
        place = self._order.index(split.b[0])
        return bool(spread.counts[self._order[:place] if change == "new" else self._order[place:]].any())

    def _is_stretch(self, split: Contrast) -> bool:
        """Tell whether `b` is a run of datasets in time, with one of `a` before it."""
        if not {*split.a, *split.b} <= set(self._order):
            return False
        present = [t for t in self._order if t in split.a or t in split.b]
        own = [present.index(t) for t in split.b]
        return own[0] > 0 and own == list(range(own[0], own[0] + len(own)))

    def _heading(self, change: Change, degree: str, split: Contrast) -> str:
        names = [self._names[t] for t in split.b]
        if set(names) <= set(self._generated):
            made = {"new": "invented", "vanished": "never made", "more": f"made {degree}too often"}
            return f"{made.get(change, f'made {degree}too seldom')} by {listed(names)}"
        if len(names) > 1 and self._is_stretch(split) and self._reference is None:
            place = f"from {names[0]} " + ("on" if self._lasts(split) else f"to {names[-1]}")
        else:
            place = f"{'from' if change == 'vanished' else 'in'} {listed(names)}"
        follows = self._is_stretch(split) or (self._are_versions and self._reference is not None)
        words = {"new": "new" if follows else "only", "vanished": "gone" if follows else "missing"}
        return f"{(words | {'more': f'{degree}more common', 'less': f'{degree}rarer'})[change]} {place}"

    def _lasts(self, split: Contrast) -> bool:
        return all(self._order.index(t) < self._order.index(split.b[0]) for t in split.a)

    def _counts(self, claim: Claim, spread: Spread, split: Contrast) -> str:
        (inside, size), (other, other_size) = spread.totals(split.b), spread.totals(split.a)
        noun = plural_of(self._datasets[0].noun)
        if claim.among:
            noun = f"{noun} {claim.among.phrase}"
        elif size + other_size < sum(self._datasets[t].size for t in (*split.a, *split.b)):
            noun = f"labelled {noun}" if claim.kind == "label" else f"{noun} with a known {claim.by}"
        if len(split.a) > 2:
            earlier = self._is_stretch(split) and self._lasts(split)
            elsewhere = "before" if earlier else f"in the {len(split.a)} other datasets"
        else:
            elsewhere = f"in {listed([self._names[t] for t in split.a])}"
        here = f"{some_of(inside, size)} {'its' if len(split.b) == 1 else 'their'} {size:,} {noun}"
        there = f"{some_of(other, other_size)} the {other_size:,} {elsewhere}"
        is_all = claim.kind == "quality" and inside >= _NEARLY_ALL * size
        predicate = claim.predicate.replace("than the rest", "than usual") if is_all else claim.predicate
        return f"{here} {with_verb(predicate, inside)}, against {there}."


def _change(spread: Spread, split: Contrast) -> tuple[Change, str]:
    """Say how `b` differs from `a`, and give the word for how much."""
    here, there = (np.divide(*spread.totals(side)) for side in (split.b, split.a))
    degree = "far " if max(here, there) >= _FAR * min(here, there) else ""
    return "new" if not there else "vanished" if not here else "more" if here > there else "less", degree
