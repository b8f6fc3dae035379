"""The answer to a question that was asked in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dmmd_dash.analysis.findings.members import listed
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.words.questions import Answer
from dmmd_dash.phrases import plural_of
from dmmd_dash.render.presenter import Block, Presenter


def draw(presenter: Presenter, answers: Sequence[Answer], answer: Answer) -> list[Block]:
    result, earlier = presenter.result, answers.index(answer)
    return [
        presenter.html(
            "answer.html",
            answer=answer,
            earlier=earlier,
            headline=_headline(result, answer, earlier),
            shares=_shares(answer),
            is_sampled=sum(answer.searched) < sum(dataset.size for dataset in result.datasets),
        )
    ]


def listed_answer(result: Result, items: ItemTable, answers: Sequence[Answer], answer: Answer) -> dict[str, Any]:
    """Return an answer as plain JSON values."""
    names, earlier = result.names, answers.index(answer)
    more_in = answer.confirmed(earlier, result.settings.alpha)
    best = [[item["path"] for item in listed(items, np.array(numbers, int))] for numbers in answer.best]
    return {
        "text": answer.text,
        "answer": f"{_headline(result, answer, earlier)}.",
        "searched": dict(zip(names, answer.searched, strict=True)),
        "matches": dict(zip(names, answer.matches, strict=True)),
        "best": dict(zip(names, best, strict=True)),
        "more_in": None if more_in is None else names[more_in],
        "p_value": answer.p_value,
        "p_adjusted": answer.p_adjusted(earlier),
    }


def _headline(result: Result, answer: Answer, earlier: int) -> str:
    images, more_in = plural_of(result.noun), answer.confirmed(earlier, result.settings.alpha)
    if more_in is not None:
        name, shares = result.names[more_in], _shares(answer)
        if shares[more_in] > np.mean(shares):
            return f"{name} has more {images} that fit “{answer.text}”"
        return f"{name} has more {images} that come near “{answer.text}”, but not more that clearly fit"
    if len(result.datasets) == 1 or not any(answer.matches):
        count = f"{sum(answer.matches):,}" if any(answer.matches) else "none"
        return f"“{answer.text}” clearly fits {count} of the {sum(answer.searched):,} {images} that were searched"
    return f"No dataset is shown to have more {images} that fit “{answer.text}”"


def _shares(answer: Answer) -> list[float]:
    return [count / max(size, 1) for count, size in zip(answer.matches, answer.searched, strict=True)]
