"""What is known of every single item of a comparison. The result speaks only of a few."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dmmd_dash.analysis.findings.profiles import Profile
from dmmd_dash.data.items import Dataset, Item
from dmmd_dash.data.paths import natural_order
from dmmd_dash.stats.rows import Array, Indices, locate, take


@dataclass(frozen=True, kw_only=True)
class ItemTable:
    """An item's *number* counts through `sources`, and is its place in each array here."""

    sources: Sequence[Dataset]
    """With their vectors: the datasets, then the pool of candidates if there is one."""
    notes: Sequence[str]
    classes: list[str]
    labels: Array
    """Positions in `classes`, or −1."""
    nearest: Array
    """The position of the most similar exemplar."""
    likeness: Array
    """To that exemplar."""
    family: Array | None
    """Copies and near-copies of a picture share a value. Like `properties`, for images only, and not for the pool."""
    properties: Array | None
    profiles: list[Profile]

    @cached_property
    def starts(self) -> list[int]:
        return np.cumsum([0, *(source.size for source in self.sources)]).tolist()

    def __len__(self) -> int:
        return self.starts[-1]

    def span(self, source: int) -> slice:
        return slice(self.starts[source], self.starts[source + 1])

    def numbers(self, source: int) -> Indices:
        return np.arange(self.starts[source], self.starts[source + 1])

    def number(self, name: str, row: int) -> int:
        return self.starts[[source.name for source in self.sources].index(name)] + row

    def owners(self, numbers: Indices) -> Indices:
        return locate([source.size for source in self.sources], numbers)[0]

    def owner(self, number: int) -> int:
        return int(self.owners(np.array([number]))[0])

    def item(self, number: int) -> Item:
        owner = self.owner(number)
        return self.sources[owner].item(int(number) - self.starts[owner])

    def vectors(self, numbers: Indices) -> Array:
        return take([source.rows for source in self.sources], numbers)


def coded_labels(sources: Sequence[Dataset]) -> tuple[list[str], Array]:
    classes = sorted({item.label for source in sources for item in source.items if item.label}, key=natural_order)
    places: dict[str | None, int] = {name: place for place, name in enumerate(classes)}
    codes = [[places.get(item.label, -1) for item in each.items] or np.full(each.size, -1) for each in sources]
    return classes, np.concatenate(codes, dtype=np.int32)
