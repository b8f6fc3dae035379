"""Words for the findings and exemplars of a finished comparison."""

from dataclasses import dataclass

from pydantic import NonNegativeInt

from dmmd_dash.analysis.findings.collect import completed
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.settings import OwnWords
from dmmd_dash.analysis.tasks.base import Context, Task
from dmmd_dash.analysis.words.describing import Description, describe
from dmmd_dash.analysis.words.vectors import check_has_images
from dmmd_dash.serialisation import Schema


@dataclass(frozen=True)
class DescribeParameters:
    vocabulary: OwnWords = ()
    edition: NonNegativeInt = 0
    """The newest description is shown, so going back to an earlier vocabulary takes a new number."""


def _checked(result: Result, parameters: DescribeParameters) -> DescribeParameters:
    check_has_images(result.has_images)
    return parameters


def _run(context: Context[Description], parameters: DescribeParameters) -> Description:
    result, items = completed(context.result, context.items)
    return describe(result, items, parameters.vocabulary, context.cache, context.progress)


TASK = Task(
    name="describe",
    parameters=Schema(DescribeParameters, {DescribeParameters: "vocabulary edition"}),
    artifact=Schema(Description, {Description: "findings exemplars own_words"}),
    run=_run,
    normalise=_checked,
)
