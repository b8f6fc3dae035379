"""What is known of every single item of a comparison. The result speaks only of a few."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from dmmd_dash.analysis.findings.profiles import Profile
from dmmd_dash.analysis.sampling import EligibleRows
from dmmd_dash.data.datasets import Dataset, stacked_items
from dmmd_dash.data.items import Item
from dmmd_dash.data.paths import natural_order
from dmmd_dash.data.tables.arrays import TEXT, text_array
from dmmd_dash.stats.rows import Array, Indices, locate, take


@dataclass(frozen=True, kw_only=True)
class ItemFacts:
    """What scoring found out about the items. Arrays go by item number."""

    notes: list[str]
    """What was assumed or left out while the datasets were put together."""
    classes: list[str]
    labels: Array
    """Each item's position in `classes`, or −1."""
    nearest: Array
    """The position of each item's most similar exemplar."""
    similarity: Array
    """Each item's similarity to that exemplar."""
    family: Array | None
    """Copies of a picture, or a real row and its generated copies, share a value. Not for the pool."""
    properties: Array | None
    """(images, `PROPERTIES`), for the same items as `family`. Those stored in format 1 have only the first seven."""
    profiles: list[Profile]
    near_copies: Array | None = None
    """Items that tests count once share a value. Not for the pool."""
    novelty: Array | None = None
    """How unlike the reference each item is, not for the pool. None if it was stored without; see `novelty_of`."""
    members: list[Array] = field(default_factory=list)
    """The numbers of each finding's items, the most typical first."""


@dataclass(frozen=True, kw_only=True)
class ItemTable(ItemFacts):
    """Every item with its facts. An item's *number* counts through `datasets`, and addresses hold it."""

    datasets: Sequence[Dataset]
    """With their vectors: those compared, and then the pool of candidates if there is one."""

    @cached_property
    def starts(self) -> list[int]:
        """The number of each dataset's first item, and then the count of all items."""
        return np.cumsum([0, *(dataset.size for dataset in self.datasets)]).tolist()

    def __len__(self) -> int:
        return self.starts[-1]

    def span(self, dataset: int) -> slice:
        """Return the part of each array that belongs to a dataset."""
        return slice(self.starts[dataset], self.starts[dataset + 1])

    def numbers(self, dataset: int) -> Indices:
        """Return the numbers of a dataset's items."""
        return np.arange(self.starts[dataset], self.starts[dataset + 1])

    def number(self, name: str, row: int) -> int:
        return self.starts[[dataset.name for dataset in self.datasets].index(name)] + row

    def owners(self, numbers: Indices) -> Indices:
        """Return the position of each item's dataset."""
        return locate([dataset.size for dataset in self.datasets], numbers)[0]

    def owner(self, number: int) -> int:
        return int(self.owners(np.array([number]))[0])

    def item(self, number: int) -> Item:
        return self.items_at(np.array([number]))[0]

    def items_at(self, numbers: Indices) -> list[Item]:
        owners, by_number = self.owners(numbers), dict[int, Item]()
        for owner in np.unique(owners):
            own = numbers[owners == owner]
            by_number.update(zip(own.tolist(), self.datasets[owner].items_at(own - self.starts[owner]), strict=True))
        return [by_number[number] for number in numbers.tolist()]

    def sides(self, column: str | None, datasets: Sequence[int]) -> list[EligibleRows]:
        """Return the rows of some datasets that tests may use. `column` holds groups that move together."""
        return [EligibleRows.of(self.datasets[t], column, self.starts[t], self.near_copies) for t in datasets]

    def vectors(self, numbers: Indices) -> Array:
        """Return some items' (n, d) vectors, as they were compared."""
        return take([dataset.rows for dataset in self.datasets], numbers)


def coded_labels(datasets: Sequence[Dataset]) -> tuple[list[str], Array]:
    """Return the distinct labels in order, and each item's position among them, or −1."""
    labels = stacked_items(datasets)["label"].cast(TEXT)
    classes = sorted(labels.drop_null().unique().to_pylist(), key=natural_order)
    return classes, pc.index_in(labels, text_array(classes)).fill_null(-1).to_numpy()
