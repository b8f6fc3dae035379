"""What a view is."""

from collections.abc import Callable
from dataclasses import dataclass

from dash.development.base_component import Component

from dmmd_dash.analysis.result import Result
from dmmd_dash.render.presenter import Block
from dmmd_dash.web.query import Query
from dmmd_dash.web.visit import Visit


@dataclass(frozen=True, kw_only=True)
class View:
    name: str
    """As in `?view=name`. Share links hold it, and the names of its controls, so neither may change."""
    title: str
    question: str
    """What it answers, in a newcomer's words."""
    draw: Callable[[Visit, Query], list[Block]]
    """Returns blocks of escaped HTML, or charts. They are cached, so they must not show a job's progress."""
    controls: Callable[[Visit, Query], list[Component]] = lambda visit, query: []
    applies: Callable[[Result], bool] = lambda result: True
    offer: Callable[[Visit, Query], list[Component]] = lambda visit, query: []
    """Follows the drawing and is never cached: work that can be asked for, and how far it is."""
    shows_pair: bool = True
    """If not, one drawing serves whichever pair of datasets the address carries along."""
    advanced: bool = False
    """Its tab is behind “More”, so that a newcomer meets the few that answer the first questions."""
    has_tab: bool = True
    offer_first: Callable[[Visit, Query], bool] = lambda visit, query: False
    """Whether the offer comes right after the drawing's first block."""
