"""An item that is no image, drawn as one: a card that says what sets its row apart."""

import zlib
from dataclasses import dataclass
from urllib.parse import quote

from dmmd_dash.analysis.result import Feature, Result
from dmmd_dash.data.items import Item
from dmmd_dash.render.templating import TEMPLATES

_TRAITS = 3
_HUES = (15, 45, 90, 150, 185, 215, 265, 320)


@dataclass(frozen=True)
class Trait:
    column: str
    value: str
    surprise: float = 0
    """In standard deviations from the pooled rows."""
    direction: str = ""


def traits(result: Result, item: Item) -> list[Trait]:
    """What sets the datasets apart first, then the most unusual. A bare vector has only its metadata to show."""
    if result.method.features is None:
        return [Trait(result.method.columns.get(column, column), value) for column, value in item.fields.items()]
    found = [_trait(feature, item.column(feature.name)) for feature in result.method.features if not feature.left_out]
    return sorted(found, key=lambda trait: ((trait.column, trait.value) not in result.telling_values, -trait.surprise))


def description(result: Result, item: Item) -> str:
    said = ", ".join(f"{trait.column} {trait.value}" for trait in traits(result, item)[:_TRAITS])
    return f"{item.path}: {said}" if said else item.path


def gist(result: Result, item: Item) -> str:
    found = traits(result, item)
    words = [(f"{each.column} {each.value}" if len(each.value) < 7 else each.value)[:40] for each in found[:_TRAITS]]
    return ", ".join(words + ["…"] * (len(found) > _TRAITS)) or (
        f"row {item.path}" if item.path.isdigit() else item.path
    )


def card_url(result: Result, item: Item) -> str:
    """As an image, a card goes wherever a thumbnail does. An SVG in an <img> can run no script."""
    shown = traits(result, item)[:_TRAITS]
    if result.method.features is None:
        shown = [Trait("row" if item.path.isdigit() else "", item.path.rpartition("/")[2]), *shown][:_TRAITS]
    hue = _HUES[zlib.crc32(shown[0].column.encode()) % len(_HUES)]
    drawing = TEMPLATES.get_template("card.svg").render(traits=shown, hue=hue)
    return "data:image/svg+xml," + quote(" ".join(drawing.split()), safe=" =:/,")


def _trait(feature: Feature, value: str | None) -> Trait:
    if feature.shares is not None:
        # Capped, or one freak value would outshine all that the row has in common with those it stands for.
        share = max(feature.shares.get(value or "", 0), 0.1)
        return Trait(feature.name, value or "missing", ((1 - share) / share) ** 0.5)
    if value is None:
        return Trait(feature.name, "missing", 2)
    score = (float(value) - feature.mean) / feature.deviation
    shown = value if len(value) < 9 else f"{float(value):.5g}"
    return Trait(feature.name, shown, 1.3 * abs(score), "↑" if score > 0.5 else "↓" if score < -0.5 else "")
