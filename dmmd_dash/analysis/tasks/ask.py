"""A question in words, such as “cut in half”."""

from dataclasses import dataclass

from dmmd_dash import config
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks.base import Context, Task
from dmmd_dash.analysis.words.questions import Answer, answer
from dmmd_dash.analysis.words.vectors import check_has_images
from dmmd_dash.data.paths import printable
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema


@dataclass(frozen=True)
class Question:
    text: str


def _spelt(result: Result, question: Question) -> Question:
    """The model knows no capitals."""
    check_has_images(result.has_images)
    text = printable(" ".join(question.text.lower().split()))
    if not any(map(str.isalnum, text)) or len(text) > config.PHRASE_LENGTH:
        raise InputError(f"Ask in a few words, such as “cut in half”, of at most {config.PHRASE_LENGTH} characters.")
    return Question(text)


def _run(context: Context[Answer], question: Question) -> Answer:
    return answer(context.result, context.items, question.text, context.cache, context.progress)


TASK = Task(
    name="ask",
    parameters=Schema(Question, {Question: "text"}),
    artifact=Schema(Answer, {Answer: "text searched matches best more_in p_value"}),
    run=_run,
    normalise=_spelt,
)
