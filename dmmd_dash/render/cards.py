"""An item that is no image, drawn as one: a card that says what sets its row apart."""

import zlib
from urllib.parse import quote

from dmmd_dash.analysis.findings.traits import Trait, traits
from dmmd_dash.analysis.result import Result
from dmmd_dash.data.items import Item
from dmmd_dash.data.paths import printable
from dmmd_dash.render.templating import TEMPLATES

_TRAITS = 3
_HUES = (15, 45, 90, 150, 185, 215, 265, 320)


def description(result: Result, item: Item) -> str:
    said = ", ".join(f"{trait.column} {trait.value}" for trait in traits(result, item)[:_TRAITS])
    return f"{item.path}: {said}" if said else item.path


def gist(result: Result, item: Item) -> str:
    found = traits(result, item)
    words = [
        (f"{trait.column} {trait.value}" if len(trait.value) < 7 else trait.value)[:40] for trait in found[:_TRAITS]
    ]
    return ", ".join([*words, "…"] if len(found) > _TRAITS else words) or (
        f"row {item.path}" if item.path.isdigit() else item.path
    )


def card_url(result: Result, item: Item) -> str:
    """Draw a card as an inline image, to go wherever a thumbnail does. An SVG in an <img> can run no script."""
    shown = traits(result, item)[:_TRAITS]
    if result.method.features is None:
        shown = [Trait("row" if item.path.isdigit() else "", item.path.rpartition("/")[2]), *shown][:_TRAITS]
    hue = _HUES[zlib.crc32(shown[0].column.encode()) % len(_HUES)]
    drawing = TEMPLATES.get_template("card.svg").render(traits=shown, hue=hue)
    drawing = printable(" ".join(drawing.split()))  # XML has no place for some characters.
    return "data:image/svg+xml," + quote(drawing, safe=" =:/,")
