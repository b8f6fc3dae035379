"""How a comparison's items and datasets are shown: their pictures, captions and colours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from plotly.colors import sample_colorscale

from dmmd_dash.analysis.findings.members import exemplar_findings
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.data.items import Item
from dmmd_dash.phrases import plural_of, telling_ends
from dmmd_dash.render import cards
from dmmd_dash.render.templating import TEMPLATES
from dmmd_dash.stats.rows import Array

Chart = dict[str, Any]
"""A Plotly figure as plain JSON."""
Block = str | Chart
"""A piece of a view: HTML, or a chart."""
PictureUrl = Callable[[str, str], str]
"""Returns a picture's address, from its key and one of the sizes in `SIDES`."""

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_DISTINCT = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb1c", "#8c8c8c"]


def dataset_colours(count: int) -> list[str]:
    """Return a colour per dataset. Many datasets are nearly always a sequence, and get a ramp that is as safe."""
    if count <= len(_DISTINCT):
        return _DISTINCT[:count]
    return list(sample_colorscale("Viridis", count, low=0.3, high=0.95))


def item_url(result: Result, item: Item, picture_url: PictureUrl, size: str = "small") -> str:
    """Return the address of an item's picture, or of its card if it is no image."""
    return picture_url(item.picture, size) if item.picture else cards.card_url(result, item)


@dataclass(frozen=True)
class Presenter:
    """What every template needs. Whatever else a view shows, its `draw` function is given and passes on."""

    result: Result
    items: ItemTable
    picture_url: PictureUrl
    exemplar_names: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def exemplar_numbers(self) -> list[int]:
        return [self.items.number(exemplar.dataset, exemplar.row) for exemplar in self.result.exemplars]

    @cached_property
    def counts(self) -> Array:
        """The (datasets, exemplars) numbers of items that are nearest to each exemplar."""
        own = (self.items.nearest[self.items.span(t)] for t in range(len(self.result.datasets)))
        return np.array([np.bincount(nearest, minlength=len(self.result.exemplars)) for nearest in own])

    @cached_property
    def marks(self) -> dict[int, str]:
        """The id of the finding that an exemplar belongs to, if any."""
        return exemplar_findings(self.result, self.items)

    def number(self, dataset: int, row: int) -> int:
        return self.items.starts[dataset] + row

    @cached_property
    def colours(self) -> list[str]:
        return dataset_colours(len(self.result.datasets))

    @property
    def has_ramp(self) -> bool:
        return len(self.colours) > len(_DISTINCT)

    def caption(self, exemplar: int) -> str:
        own = self.result.exemplars[exemplar]
        suggested = own.suggested_name and f"{own.suggested_name} (suggested)"
        return self.exemplar_names.get(exemplar) or suggested or self.describe(own)

    def gist(self, exemplar: int) -> str:
        """Return an exemplar's name, or a few words on it."""
        return self.exemplar_names.get(exemplar) or cards.gist(self.result, self.result.exemplars[exemplar])

    def exemplar_url(self, exemplar: int) -> str:
        return self.url(self.result.exemplars[exemplar])

    def url(self, item: Item, size: str = "small") -> str:
        return item_url(self.result, item, self.picture_url, size)

    @cached_property
    def short_names(self) -> list[str]:
        return telling_ends(self.result.names)

    @cached_property
    def path_columns(self) -> set[str]:
        """The keys of the columns that named the images. Their own cells are not kept."""
        return {key for own in self.items.datasets for key, column in own.columns.items() if column.type == "path"}

    def column_name(self, key: str) -> str:
        return self.result.method.columns.get(key, key)

    def describe(self, item: Item) -> str:
        return item.path if item.digest else cards.description(self.result, item)

    def html(self, template: str, **values: Any) -> str:
        """Render a template. Its `image`, `images` and `picture` are the nouns for items, such as "row"."""
        noun, picture = self.result.noun, "picture" if self.result.has_images else "row"
        shared = {
            "presenter": self,
            "result": self.result,
            "image": noun,
            "images": plural_of(noun),
            "picture": picture,
        }
        return TEMPLATES.get_template(template).render(**shared, **values)
