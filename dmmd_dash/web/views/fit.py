from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import ALGORITHMS
from dmmd_dash.analysis.tasks.contrasts import Trial
from dmmd_dash.render import fit
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.web import job_status
from dmmd_dash.web.access import Visit
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View


def _draw(scene: Scene, query: Query) -> list[Block]:
    return fit.draw(scene, [Trial(**trial) for trials in scene.attached(ALGORITHMS)[:1] for trial in trials])


def _offer(visit: Visit, query: Query) -> list[Component]:
    return job_status.offer(visit, ALGORITHMS, "Try all four")


VIEW = View(
    name="fit",
    title="Fit",
    question="How good is the summary?",
    draw=_draw,
    controls=lambda visit, query: controls.resize(visit),
    offer=_offer,
    advanced=True,
)
