"""What a task is. Each module beside this one defines one, as `TASK`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, ValidationError, ValidationInfo

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result import Result
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.serialisation import Schema

Parameters = TypeVar("Parameters")
Artifact = TypeVar("Artifact")


def _names_a_dataset(position: int, info: ValidationInfo) -> int:
    if info.context and not 0 <= position < info.context["datasets"]:
        raise ValueError(f"datasets are numbered from 0 to {info.context['datasets'] - 1}")
    return position


DatasetPosition = Annotated[int, AfterValidator(_names_a_dataset)]
"""A parameter that is a position in `result.datasets`. It is checked when the task is asked for."""


@dataclass(frozen=True)
class NoParameters:
    """For a task that takes none."""


@dataclass(frozen=True)
class PairParameters:
    a: DatasetPosition
    b: DatasetPosition


NO_PARAMETERS = Schema(NoParameters, {NoParameters: ""})
PAIR_PARAMETERS = Schema(PairParameters, {PairParameters: "a b"})


@dataclass(frozen=True)
class Context(Generic[Artifact]):
    """What a task works on."""

    analysis: Analysis
    cache: Cache
    progress: Progress
    earlier: Callable[[], Sequence[Artifact]]
    """Returns what the same task has made of this comparison so far."""

    @property
    def result(self) -> Result:
        return self.analysis.result

    @property
    def items(self) -> ItemTable:
        return self.analysis.items


@dataclass(frozen=True, kw_only=True)
class Task(Generic[Parameters, Artifact]):
    """Later work on a finished comparison. It runs once for each set of parameters, and its artifact is kept."""

    name: str
    """Stored data and addresses hold it, so it never changes."""
    parameters: Schema[Parameters]
    artifact: Schema[Artifact]
    run: Callable[[Context[Artifact], Parameters], Artifact]
    """Computes the artifact, and raises `InputError` for what the user can mend. After a crash it is run again."""
    is_long: Callable[[Parameters], bool] = lambda parameters: False
    """Whether it may take minutes, so that short jobs should pass it."""
    normalise: Callable[[Result, Parameters], Parameters] = lambda result, parameters: parameters
    """Brings parameters to one spelling, so that the same work is never done twice, and refuses senseless ones."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Go to another process by name."""
        from dmmd_dash.analysis.tasks import find_task  # That package imports this module.

        return find_task, (self.name,)

    def parse(self, result: Result, given: Mapping[str, Any]) -> Parameters:
        """Check parameters that a caller gave by their keys."""
        if unknown := [key for key in given if key not in self.parameters.keys]:
            known = ", ".join(self.parameters.keys) or "none"
            raise InputError(f"The task “{self.name}” has no parameter “{unknown[0]}”. It takes: {known}.")
        try:
            return self.normalise(result, self.parameters.load(given, context={"datasets": len(result.datasets)}))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"The task “{self.name}” needs a valid “{first['loc'][1]}”: {first['msg']}.") from error


def distinct_pair(result: Result, pair: PairParameters) -> PairParameters:
    """Refuse a pair that names one dataset twice."""
    if pair.a == pair.b:
        raise InputError("Choose two different datasets.")
    return pair
