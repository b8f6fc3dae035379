from dataclasses import dataclass

from dash.development.base_component import Component

from dmmd_dash.analysis.inputs.metadata import LABEL_COLUMNS
from dmmd_dash.analysis.kinds import FAIRNESS
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.reviving import revived
from dmmd_dash.analysis.tasks.fairness import MULTIPLES, Sweep, variables
from dmmd_dash.data.tables.cells import looks_numeric
from dmmd_dash.render import fairness
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.stats.fairness.interface import METHODS
from dmmd_dash.web import job_status, urls
from dmmd_dash.web.access import Visit
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View

_CRITERIA = {"parity": "Parity", "equalised-odds": "Equalised odds"}
_OFTEN_SENSITIVE = ("sex", "gender", "race", "ethnicity")


@dataclass(frozen=True)
class Choice:
    """Columns are positions among `variables`."""

    target: int
    sensitive: list[int]
    method: str
    criterion: str
    asked_level: int | None

    @staticmethod
    def of(result: Result, query: Query) -> "Choice":
        keys = list(variables(result))
        usual = keys.index(_usual_target(result, keys))
        target = query.positions("target", len(keys), [usual])[0] if query.values.get("target") else usual
        hidden = next(keys.index(key) for key in (*_OFTEN_SENSITIVE, *keys) if key in keys and key != keys[target])
        sensitive = [i for i in query.positions("sensitive", len(keys), [hidden]) if i != target]
        level = next(iter(query.positions("level", len(MULTIPLES))), None)
        return Choice(target, sensitive, query.choice("method", METHODS), query.choice("criterion", _CRITERIA), level)

    @property
    def parameters(self) -> dict[str, str]:
        columns = {"target": str(self.target), "sensitive": ",".join(map(str, self.sensitive))}
        return columns | {"method": self.method, "criterion": self.criterion}

    def level(self, sweep: Sweep | None) -> int:
        return self.asked_level if self.asked_level is not None else sweep.suggested if sweep else 0

    def sweep(self, scene: Scene) -> Sweep | None:
        found = scene.attachment(FAIRNESS, **self.parameters)
        return None if found is None else revived(Sweep, found)


def _usual_target(result: Result, keys: list[str]) -> str:
    """The label; or else a column of words that is more than another name for the datasets."""

    def is_telling(key: str) -> bool:
        cells = {(each.dataset, each.fields[key]) for each in result.exemplars if key in each.fields}
        return len(cells) > len(dict(cells)) and not any(looks_numeric(value) for _, value in cells)

    telling = (key for key in keys if key not in _OFTEN_SENSITIVE and is_telling(key))
    return next(key for key in (*LABEL_COLUMNS, *telling, *keys) if key in keys)


def _controls(visit: Visit, query: Query) -> list[Component]:
    choice, names = Choice.of(visit.result, query), dict(enumerate(variables(visit.result).values()))
    found = [
        controls.select("target", "Keep", {str(i): name for i, name in names.items()}, str(choice.target)),
        controls.several(
            "sensitive", "Hide", {i: name for i, name in names.items() if i != choice.target}, choice.sensitive
        ),
        controls.select("method", "Method", {name: each.title for name, each in METHODS.items()}, choice.method),
    ]
    if METHODS[choice.method].heeds_criterion:
        found.append(controls.switch("criterion", "Aim for", _CRITERIA, query))
    if sweep := choice.sweep(visit.scene):
        weights = {str(level): f"{each.weight:g}" for level, each in enumerate(sweep.representations)}
        found.append(controls.switch("level", "Strength", weights, Query(f"level={choice.level(sweep)}")))
    return found


def _draw(scene: Scene, query: Query) -> list[Block]:
    choice, names = Choice.of(scene.result, query), list(variables(scene.result).values())
    sweep, hidden = choice.sweep(scene), [names[i] for i in choice.sensitive]
    return fairness.draw(scene, names[choice.target], hidden, choice.method, sweep, choice.level(sweep))


def _offer(visit: Visit, query: Query) -> list[Component]:
    choice = Choice.of(visit.result, query)
    job = visit.job(FAIRNESS, **choice.parameters)
    if job and job.state == "done":
        level = choice.level(choice.sweep(visit.scene))
        csv = urls.with_query(f"{visit.address}/features.csv", level=str(level), **choice.parameters)
        return [fragment("use_features.html", visit=visit, job=job, level=level, csv=csv)]
    return job_status.offer(visit, FAIRNESS, "Learn the features", **choice.parameters) if choice.sensitive else []


def _applies(result: Result) -> bool:
    """What was learnt from a table's columns cannot be rid of the target."""
    return len(variables(result)) > 1 and not (result.method.features and result.method.derivation)


VIEW = View(
    name="fairness",
    title="Fairness",
    question="Can a difference be hidden?",
    draw=_draw,
    controls=_controls,
    applies=_applies,
    offer=_offer,
    advanced=True,
    offer_first=lambda visit, query: True,
)
