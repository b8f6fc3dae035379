"""Which datasets have more of something, and which less."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.contrasts import Contrast
from dmmd_dash.stats.proportions import evidence
from dmmd_dash.stats.rows import Array

_TELLING = 2
_TIDY = 0.65
"""A stretch of time is easier to read than a list, so it is preferred if it has this much of the evidence."""

UNEQUAL = 2
"""The log-likelihood ratio that a group's own counts must reach. Copies are counted though not tested, and a further
group may stand out only among what the earlier ones left."""


@dataclass(frozen=True)
class Spread:
    """A count in each dataset, out of its size."""

    counts: Array
    sizes: Array

    def totals(self, datasets: Sequence[int]) -> tuple[int, int]:
        return int(self.counts[list(datasets)].sum()), int(self.sizes[list(datasets)].sum())

    def evidence(self, contrast: Contrast) -> float:
        """Return the log-likelihood ratio for the two sides' shares being unequal, negative if `b`'s is the smaller."""
        return float(evidence(*self.totals(contrast.b), *self.totals(contrast.a)))

    def importance(self, contrast: Contrast) -> float:
        """Measure the gap between the shares on a scale where 0% to 5% is as much as 40% to 62%.

        It is less one standard error, and less where one side is a small part of the data.
        """
        (inside, m), (other, n) = self.totals(contrast.a), self.totals(contrast.b)
        gap = abs(np.arcsin((inside / m) ** 0.5) - np.arcsin((other / n) ** 0.5)) - (1 / m + 1 / n) ** 0.5 / 2
        return float(max(gap, 0) * (2 * min(m, n) / self.sizes.sum()) ** 0.25)

    def clearest_split(self, order: Sequence[int], reference: int | None) -> Contrast:
        """Part the datasets into those that stand out (`b`) and those that they are set against (`a`).

        `order` lists the dated ones in time. Against a `reference`, `a` is that one alone.
        """
        present = np.flatnonzero(self.sizes)
        ranked = present[np.argsort(self.counts[present] / self.sizes[present], kind="stable")].tolist()
        if reference is not None and reference in ranked:
            place = ranked.index(reference)
            ends = [ranked[:k] for k in range(1, place + 1)] + [ranked[k:] for k in range(place + 1, len(ranked))]
            return max((Contrast((reference,), tuple(sorted(end))) for end in ends), key=self._strength)
        # The fewer datasets are the ones to name; of equally many, those that come later.
        sides = (sorted(map(sorted, (ranked[:k], ranked[k:])), key=_usual_first) for k in range(1, len(ranked)))
        best = max((Contrast(tuple(a), tuple(b)) for a, b in sides), key=self._strength)
        # A small dataset lands on either side by chance, and is not named for that.
        named = [t for t in best.b if self._strength(Contrast(best.a, (t,))) >= _TELLING] or list(best.b)
        best = Contrast(tuple(t for t in present.tolist() if t not in named), tuple(named))
        stretch = max(_stretches([t for t in order if self.sizes[t]]), key=self._strength, default=None)
        if not stretch or self._strength(stretch) < _TIDY * self._strength(best):
            return best
        only_first_has_it = len(stretch.a) == 1 < len(stretch.b) and self.evidence(stretch) < 0
        return Contrast(stretch.b, stretch.a) if only_first_has_it else stretch

    def clearest_pair(self, split: Contrast) -> tuple[int, int]:
        """Pick the dataset from each side of a split that shows its difference best."""
        a, b = np.array(split.a)[:, None], np.array(split.b)
        found = evidence(self.counts[b], self.sizes[b], self.counts[a], self.sizes[a]) * self.evidence(split)
        row, column = np.unravel_index(found.argmax(), found.shape)
        return split.a[row], split.b[column]

    def _strength(self, contrast: Contrast) -> float:
        return abs(self.evidence(contrast))


def _usual_first(side: list[int]) -> tuple[int, int]:
    return -len(side), side[0]


def _stretches(order: Sequence[int]) -> Iterator[Contrast]:
    """Yield every run of datasets after the first, against those around it."""
    for start in range(1, len(order)):
        for stop in range(len(order), start, -1):
            yield Contrast((*order[:start], *order[stop:]), tuple(order[start:stop]))
