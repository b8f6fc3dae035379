from dash.development.base_component import Component
from pydantic import TypeAdapter

from dmmd_dash.analysis.further.tests import PairTest
from dmmd_dash.analysis.kinds import TEST
from dmmd_dash.figures import tests
from dmmd_dash.figures.scene import Block, Scene
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.web import job_status
from dmmd_dash.web.access import Visit
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View

_TESTS = TypeAdapter(list[PairTest])


def _controls(visit: Visit, query: Query) -> list[Component]:
    pair = controls.pair(visit.result, query) * (len(visit.result.datasets) > 2)
    titles = {name: method.title for name, method in METHODS.items()}
    return [*pair, controls.select("method", "Method", titles, query.choice("method", METHODS))]


def _draw(scene: Scene, query: Query) -> list[Block]:
    a, b = controls.chosen_pair(scene.result, query)
    names = {scene.result.names[a], scene.result.names[b]}
    done = {test.method: test for test in _TESTS.validate_python(scene.attached(TEST)) if {test.a, test.b} == names}
    return tests.draw(scene, a, b, query.choice("method", METHODS), list(done.values()))


def _offer(visit: Visit, query: Query) -> list[Component]:
    a, b = sorted(controls.chosen_pair(visit.result, query))
    parameters = {"a": str(a), "b": str(b), "method": query.choice("method", METHODS)}
    return job_status.offer(visit, TEST, "Run the test", **parameters) if a != b else []


VIEW = View("tests", "Tests", _controls, _draw, lambda result: bool(result.pairs), _offer, advanced=True)
