"""A result together with what is needed to draw it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from plotly.colors import sample_colorscale

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.kinds import MAP, MODELS, TEST
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.reviving import revived
from dmmd_dash.analysis.tasks.layout import MapLayout
from dmmd_dash.analysis.tasks.tests import PairTest
from dmmd_dash.data.items import Item
from dmmd_dash.render import cards
from dmmd_dash.render.templating import TEMPLATES

Chart = dict[str, Any]
"""A Plotly figure as plain JSON."""
Block = str | Chart
"""A piece of a view: HTML, or a chart."""

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_DISTINCT = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb1c", "#8c8c8c"]


def dataset_colours(count: int) -> list[str]:
    """Many datasets are nearly always a sequence, and get a ramp that is as safe."""
    if count <= len(_DISTINCT):
        return _DISTINCT[:count]
    return list(sample_colorscale("Viridis", count, low=0.15, high=0.92))


def _no_atlas() -> ItemTable:
    raise LookupError("This scene shows the result alone.")


@dataclass(frozen=True)
class Scene:
    result: Result
    image_url: Callable[[str, str], str]
    """From a digest and a size, one of `SIDES`."""
    exemplar_names: Mapping[int, str] = field(default_factory=dict)
    attached: Callable[[str], list[Any]] = lambda kind: []
    """What the finished jobs of a kind have added to the comparison, oldest first."""
    load_atlas: Callable[[], ItemTable] = _no_atlas
    attachment: Callable[..., Any] = lambda kind, **parameters: None
    """What the job of a kind with these parameters has added, or None."""

    @cached_property
    def atlas(self) -> ItemTable:
        return self.load_atlas()

    @cached_property
    def models(self) -> dict[int, Predictions]:
        """By a number that share links hold, and that outlasts the removal of another model."""
        found: dict[tuple[str, str | None], Predictions] = {}
        for model in (Predictions(**each) for models in self.attached(MODELS) for each in models):
            key = model.name, model.trained_on
            found[key] = model.after(found[key]) if key in found else model
        return {i: model for i, model in enumerate(found.values()) if model.classes}

    @cached_property
    def tests(self) -> list[PairTest]:
        return [revived(PairTest, each) for each in self.attached(TEST)]

    @cached_property
    def layout(self) -> MapLayout | None:
        return next((MapLayout(**each) for each in self.attached(MAP)), None)

    @cached_property
    def exemplar_numbers(self) -> list[int]:
        return [self.atlas.number(each.dataset, each.row) for each in self.result.exemplars]

    def models_for(self, a: int) -> dict[int, Predictions]:
        """Of `models`, the user's own, and then ours that were trained on `a`."""
        fitting = [(i, each) for i, each in self.models.items() if each.trained_on in (None, self.result.names[a])]
        return dict(sorted(fitting, key=lambda each: each[1].trained_on is not None))

    def label(self, number: int) -> str | None:
        """The item's own, or else one that came with a model's predictions."""
        given = (each.classes[each.truth[number]] for each in self.models.values() if each.truth[number] >= 0)
        return self.atlas.classes[own] if (own := self.atlas.labels[number]) >= 0 else next(given, None)

    def number(self, dataset: int, row: int) -> int:
        return self.atlas.starts[dataset] + row

    @cached_property
    def colours(self) -> list[str]:
        return dataset_colours(len(self.result.datasets))

    @property
    def has_ramp(self) -> bool:
        return len(self.colours) > len(_DISTINCT)

    def caption(self, exemplar: int) -> str:
        return self.exemplar_names.get(exemplar) or self.describe(self.result.exemplars[exemplar])

    def gist(self, exemplar: int) -> str:
        return self.exemplar_names.get(exemplar) or cards.gist(self.result, self.result.exemplars[exemplar])

    def exemplar_url(self, exemplar: int) -> str:
        return self.url(self.result.exemplars[exemplar])

    def url(self, item: Item, size: str = "small") -> str:
        return self.image_url(item.digest, size) if item.digest else cards.card_url(self.result, item)

    def column_name(self, key: str) -> str:
        return self.result.method.columns.get(key, key)

    def describe(self, item: Item) -> str:
        return item.path if item.digest else cards.description(self.result, item)

    def html(self, template: str, **values: Any) -> str:
        nouns = (
            {"image": "image", "picture": "picture"} if self.result.has_images else {"image": "row", "picture": "row"}
        )
        return TEMPLATES.get_template(template).render(scene=self, result=self.result, **nouns, **values)
