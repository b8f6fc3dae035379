"""The main views as one HTML file that needs nothing else; and a summary for notebooks."""

import re
import time
from dataclasses import replace

import numpy as np
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from dmmd_dash.data.images import UnreadableError
from dmmd_dash.data.items import Read
from dmmd_dash.data.thumbnails import inline_thumbnail
from dmmd_dash.locations import ASSETS
from dmmd_dash.render import bubbles, criticisms, differences, model, overview, timeline
from dmmd_dash.render.evidence import featured_pair
from dmmd_dash.render.exports import text
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.stats.parallel import in_parallel

_SIDE, _NOTEBOOK_SIDE = 256, 128
_PER_DATASET = 8
_PLACEHOLDER = re.compile(r'<img src="picture:([0-9a-f]+)" alt="([^"]*)" loading="lazy"')


def report(scene: Scene, title: str, credit: str, read: Read, pair: tuple[int, int] | None = None) -> str:
    """A picture that is shown many times is held once, and put in its places by the page's script."""
    wanted: dict[str, None] = {}

    def placeholder(digest: str, size: str) -> str:
        wanted[digest] = None
        return f"picture:{digest}"

    scene = replace(scene, image_url=placeholder)
    sections = {
        name: [
            Markup(_PLACEHOLDER.sub(r'<img data-picture="\1" alt="\2"', each)) if isinstance(each, str) else each
            for each in blocks
        ]
        for name, blocks in _sections(scene, pair).items()
    }
    pictures = dict(zip(wanted, in_parallel(lambda digest: _embedded(read, digest, _SIDE), wanted), strict=True))
    has_charts = any(isinstance(block, dict) for blocks in sections.values() for block in blocks)
    return scene.html(
        "report.html",
        title=title,
        credit=credit,
        day=time.strftime("%Y-%m-%d"),
        sections=sections,
        pictures=pictures,
        styles=Markup("\n".join((ASSETS / name).read_text("utf-8") for name in ("base.css", "views.css", "model.css"))),
        plotly=Markup(get_plotlyjs() if has_charts else ""),
    )


def notebook_summary(scene: Scene, read: Read) -> str:
    """With inline styles and no script, as notebooks allow."""
    result = scene.result
    scene = replace(scene, image_url=lambda digest, size: _embedded(read, digest, _NOTEBOOK_SIDE))
    heaviest = [
        [i for i in np.argsort(-row, kind="stable")[:_PER_DATASET].tolist() if row[i]] for row in result.weights
    ]
    return scene.html("notebook.html", verdicts=list(text.verdicts(result)), heaviest=heaviest)


def _sections(scene: Scene, pair: tuple[int, int] | None) -> dict[str, list[Block]]:
    result, everything = scene.result, range(len(scene.result.datasets))
    a, b = pair or (featured_pair(result) if result.pairs else (0, 0))
    axis, chosen = timeline.time_axis(result), next(iter(scene.models_for(a)), None)
    sections = {
        "Overview": overview.draw(scene, a, b) if a != b else [],
        "Bubbles": bubbles.draw(scene, everything, large=False),
        "Timeline": timeline.draw(scene, axis, "peak") if axis else [],
        "Differences": differences.draw(scene, [a], [b], ratio=2) if a != b else [],
        "Model": model.draw(scene, a, b, chosen) if a != b and chosen is not None else [],
        "Criticisms": criticisms.draw(scene, everything, "missed") if result.settings.criticisms else [],
    }
    return {name: blocks for name, blocks in sections.items() if blocks}


def _embedded(read: Read, digest: str, side: int) -> str:
    try:
        return inline_thumbnail(read(digest), side)
    except (UnreadableError, OSError):
        return "data:,"  # Its name still shows.
