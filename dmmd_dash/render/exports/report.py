"""The main views as one HTML file that needs nothing else; and a summary for notebooks."""

import re
import time
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from dmmd_dash.analysis.findings.evidence import featured_pair, heaviest_exemplars
from dmmd_dash.analysis.findings.trends import time_axis
from dmmd_dash.analysis.findings.weight_changes import USUAL_RATIO
from dmmd_dash.analysis.models.predictions import Predictions, models_for
from dmmd_dash.locations import ASSETS
from dmmd_dash.render import bubbles, criticisms, differences, model, overview, timeline
from dmmd_dash.render.exports import text
from dmmd_dash.render.findings import finding_cards
from dmmd_dash.render.presenter import Block, Presenter
from dmmd_dash.stats.parallel import in_parallel

_PER_DATASET, _PER_FINDING = 8, 5
_PLACEHOLDER = re.compile(r'<img src="picture:([-+0-9a-f@,.~]+)" alt="([^"]*)" loading="lazy"')


def report(
    presenter: Presenter,
    models: Mapping[int, Predictions],
    title: str,
    credit: str,
    pair: tuple[int, int] | None,
    chosen: int | None,
) -> str:
    """Render the report. The presenter's pictures must be inline; each is held once, however often it is shown."""
    wanted: dict[str, None] = {}

    def placeholder(picture: str, size: str) -> str:
        wanted[picture] = None
        return f"picture:{picture}"

    sections = {
        name: [
            Markup(_PLACEHOLDER.sub(r'<img data-picture="\1" alt="\2"', block)) if isinstance(block, str) else block
            for block in blocks
        ]
        for name, blocks in _sections(replace(presenter, picture_url=placeholder), models, pair, chosen).items()
    }
    inline = in_parallel(lambda picture: presenter.picture_url(picture, "small"), wanted)
    has_charts = any(isinstance(block, dict) for blocks in sections.values() for block in blocks)
    return presenter.html(
        "report.html",
        title=title,
        credit=credit,
        day=time.strftime("%Y-%m-%d"),
        sections=sections,
        pictures=dict(zip(wanted, inline, strict=True)),
        styles=Markup(_styles()),
        plotly=Markup(get_plotlyjs() if has_charts else ""),
    )


def _styles() -> str:
    """Return the dashboard's styles, with the fonts in them."""
    sheets = ((ASSETS / name).read_text("utf-8") for name in ("base.css", "views.css", "model.css", "findings.css"))
    return re.sub(
        r"fonts/[\w-]+\.woff2",
        lambda font: f"data:font/woff2;base64,{b64encode((ASSETS / font[0]).read_bytes()).decode()}",
        "\n".join(sheets),
    )


def notebook_summary(presenter: Presenter) -> str:
    """Render the findings, or else the heaviest exemplars, with inline styles and no script, as notebooks allow."""
    result, cards = presenter.result, finding_cards(presenter, {}, _PER_FINDING)
    heaviest = [] if cards else [heaviest_exemplars(weights, _PER_DATASET) for weights in result.weights]
    return presenter.html("notebook.html", verdicts=list(text.verdicts(result)), cards=cards, heaviest=heaviest)


def _sections(
    presenter: Presenter, every_model: Mapping[int, Predictions], pair: tuple[int, int] | None, chosen: int | None
) -> dict[str, list[Block]]:
    result, everything = presenter.result, range(len(presenter.result.datasets))
    a, b = pair or (featured_pair(result) if result.pairs else (0, 0))
    axis, models = time_axis(result), models_for(every_model, result.names[a])
    sections = {
        "Findings": overview.draw(presenter, every_model, a, b) if overview.applies(result) else [],
        "Bubbles": bubbles.draw(presenter, everything, large=False),
        "Timeline": timeline.draw(presenter, axis, "peak") if axis else [],
        "Differences": differences.draw(presenter, [a], [b], USUAL_RATIO) if a != b else [],
        "Model": model.draw(
            presenter, models, a, b, chosen if chosen is not None and chosen in models else next(iter(models))
        )
        if a != b and models
        else [],
        "Criticisms": criticisms.draw(presenter, everything, "missed") if result.settings.criticisms else [],
    }
    return {name: blocks for name, blocks in sections.items() if blocks}
