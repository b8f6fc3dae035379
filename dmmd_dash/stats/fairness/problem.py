"""What every fairness method is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.rows import Array, Indices

STAGE = "Learning fair features"


@dataclass(frozen=True)
class FairnessProblem:
    """The training rows. Target and attributes are codes that count from 0."""

    rows: Array
    target: Indices
    attributes: Sequence[Indices]
    weight: float
    equalised_odds: bool
    rng: np.random.Generator
    progress: Progress

    @property
    def classes(self) -> int:
        return int(self.target.max()) + 1

    @property
    def strata(self) -> Indices:
        """Fairness is asked for within each of these."""
        return self.target if self.equalised_odds else np.zeros_like(self.target)

    def steps(self, most: int, batch: int) -> int:
        """Fewer for a small table, which would be learnt by heart: 60 for every `batch` rows, but at least 200."""
        return min(most, max(200, 60 * len(self.rows) // batch))


@dataclass(frozen=True)
class FairnessMethod:
    title: str
    hint: str
    train: Callable[[FairnessProblem], tuple[Network, Network]]
    """Returns the encoder, and a linear classifier of the target on its features."""
    weight: float
    """The fairness weight to use unless another is given."""
    heeds_criterion: bool = True


class Groups:
    """Draws equally many rows of each value. A value with too few rows is passed over."""

    def __init__(self, values: Indices, among: Array | None = None, least: int = 4) -> None:
        rows = np.arange(len(values)) if among is None else np.flatnonzero(among)
        every = (rows[values[rows] == value] for value in np.unique(values[rows]))
        self.members = [each for each in every if len(each) >= least]

    def __bool__(self) -> bool:
        return len(self.members) > 1

    def draw(self, total: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Rows, one group after another, and each one's group."""
        drawn = [rng.choice(each, min(total // len(self.members), len(each)), replace=False) for each in self.members]
        return np.concatenate(drawn), np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
