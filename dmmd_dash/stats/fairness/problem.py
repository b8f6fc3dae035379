"""The input of every fairness method, the description of a method, and balanced sampling of groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.rows import Array, Indices

STAGE = "Learning fair features"


@dataclass(frozen=True)
class FairnessProblem:
    """The training rows with their target and attributes, which are codes that count from 0."""

    rows: Array
    target: Indices
    attributes: Sequence[Indices]
    weight: float
    equalised_odds: bool
    rng: np.random.Generator
    progress: Progress

    @property
    def classes(self) -> int:
        """The number of classes of the target."""
        return int(self.target.max()) + 1

    @property
    def strata(self) -> Indices:
        """Each row's stratum, within which fairness is asked for: its class under equalised odds, otherwise 0."""
        return self.target if self.equalised_odds else np.zeros_like(self.target)

    def steps(self, most: int, batch: int) -> int:
        """Return the number of training steps: 60 for every `batch` rows, at least 200 and at most `most`.

        A small table gets fewer, since it would be overfitted.
        """
        return min(most, max(200, 60 * len(self.rows) // batch))


@dataclass(frozen=True)
class FairnessMethod:
    """A way to train fair representations, as listed in `METHODS`."""

    title: str
    hint: str
    train: Callable[[FairnessProblem], tuple[Network, Network]]
    """Returns the encoder, and a linear classifier of the target on its features."""
    weight: float
    """The fairness weight to use unless another is given."""
    heeds_criterion: bool = True
    """False for a method that always aims at the same fairness criterion."""


class Groups:
    """Rows grouped by a variable's value, for balanced sampling. A value with too few rows is passed over."""

    def __init__(self, values: Indices, among: Array | None = None, least: int = 4) -> None:
        rows = np.arange(len(values)) if among is None else np.flatnonzero(among)
        groups = (rows[values[rows] == value] for value in np.unique(values[rows]))
        self.members = [group for group in groups if len(group) >= least]

    def __bool__(self) -> bool:
        """Tell whether there are at least two groups to compare."""
        return len(self.members) > 1

    def draw(self, total: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Draw about `total` rows, evenly from the groups. Return them group after group, and each one's group."""
        drawn = [
            rng.choice(group, min(total // len(self.members), len(group)), replace=False) for group in self.members
        ]
        return np.concatenate(drawn), np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
