"""Findings as cards: a sentence, counts, and pictures beside their counterparts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dmmd_dash.analysis.findings import members
from dmmd_dash.analysis.findings.finding import Finding, class_phrase
from dmmd_dash.analysis.findings.traits import telling_columns
from dmmd_dash.analysis.findings.trends import time_axis
from dmmd_dash.analysis.models.predictions import Predictions, models_for
from dmmd_dash.analysis.models.scores import Accuracy, accuracy_within
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.phrases import counted, percent, plural_of
from dmmd_dash.render.presenter import Presenter

_ROWS, _COLUMNS = 20, 6


@dataclass(frozen=True)
class Strip:
    caption: str
    dataset: int | None
    """None if they are from several."""
    numbers: list[int]
    labelled: bool = False
    """Whether each shows its label."""


@dataclass(frozen=True)
class Share:
    dataset: int
    count: int
    size: int

    @property
    def share(self) -> float:
        return self.count / max(self.size, 1)


@dataclass(frozen=True)
class FindingCard:
    finding: Finding
    total: int
    shares: list[Share]
    other_labels: list[Share]
    """What a shortcut is set against."""
    strips: list[Strip]
    accuracies: list[tuple[str, int, Accuracy, Accuracy]]
    """A model's name, a dataset, and the accuracy there on the finding's items and on the others."""
    among: str
    """What the shares are of, if not of whole datasets."""
    columns: dict[str, bool]


def finding_cards(presenter: Presenter, models: Mapping[int, Predictions], pictures: int) -> list[FindingCard]:
    result = presenter.result
    dated = axis.datasets if (axis := time_axis(result)) else []
    order = [*dated, *(t for t in range(len(result.names)) if t not in dated)]
    return [_card(presenter, position, order, models, pictures) for position in range(len(result.findings))]


def columns_of(presenter: Presenter, finding: Finding) -> dict[str, bool]:
    """Return the `telling_columns` of a finding about the rows of a table; otherwise none."""
    result, items = presenter.result, presenter.items
    if not result.method.features or result.has_images:
        return {}
    numbers = items.members[result.findings.index(finding)]
    return telling_columns(result, finding, [items.item(number) for number in numbers[:_ROWS].tolist()], _COLUMNS)


def could_be_missed(result: Result, pairs: Sequence[Pair]) -> str:
    """Say how small a group the tests of these pairs could have missed; nothing, if they looked for none."""
    noun = result.noun
    least = [(pair.least_group[1], pair.b) for pair in pairs if pair.least_group]
    if not least:
        return ""
    if not min(least)[0]:
        return f"With so few {plural_of(noun)}, even a large difference could have been missed."
    count, name = max(least)
    share = percent(min(count / result.datasets[result.names.index(name)].size, 1))
    return (
        f"A group of fewer than about {counted(count, noun)} ({share} of {name}) could have been missed, "
        "and so could a larger one that looks much like the rest."
    )


def _card(
    presenter: Presenter, position: int, order: Sequence[int], models: Mapping[int, Predictions], pictures: int
) -> FindingCard:
    result, items = presenter.result, presenter.items
    finding, numbers = result.findings[position], items.members[position]
    among = class_phrase(finding.within, finding.label or "") if finding.within else ""
    here = result.names.index(finding.more_in or finding.b)
    there = result.names.index(finding.a if result.names[here] == finding.b else finding.b)
    if pairs := members.example_matches(items, finding, numbers, pictures):
        strips, here = _copies(presenter, finding, pairs), items.owner(numbers[0]) if finding.kind == "leak" else here
    elif finding.more_in or here == there:
        shown, is_alike = members.examples(items, numbers, here, pictures), members.in_class(items, finding, there)
        # A shortcut is set against the other classes, and a change within a class against the same class.
        nearest = members.counterparts(items, shown, numbers, items.numbers(there)[is_alike == (here != there)])
        first = f"{among[0].upper()}{among[1:]} in" if among else "In"
        second = "Their nearest with other labels in" if here == there else "Their nearest in"
        strips = [Strip(first, here, shown), Strip(second, there, nearest)]
    elif len(holding := [t for t in order if finding.counts[result.names[t]]]) > 2:
        some = [holding[i * len(holding) // pictures] for i in range(pictures)]
        strips = [Strip("", t, members.examples(items, numbers, t, 2)) for t in dict.fromkeys(some)]
    else:
        strips = [Strip("In", t, members.examples(items, numbers, t, pictures)) for t in (there, here)]
    scores = (
        (model.name, here, *accuracy_within(items, model, here, numbers))
        for model in models_for(models, result.names[result.reference]).values()
    )
    return FindingCard(
        finding,
        len(numbers),
        [Share(t, finding.counts[result.names[t]], finding.out_of[result.names[t]]) for t in order],
        [Share(here, *finding.in_other_labels)] if finding.in_other_labels else [],
        [strip for strip in strips if strip.numbers],
        [(name, t, inside, outside) for name, t, inside, outside in scores if inside and outside],
        among,
        columns_of(presenter, finding),
    )


def _copies(presenter: Presenter, finding: Finding, pairs: list[tuple[int, int]]) -> list[Strip]:
    """Put each copy above its match."""
    strips = list[Strip]()
    for caption, numbers in zip(("In", "The same pictures in"), zip(*pairs, strict=True), strict=True):
        owners = set(map(presenter.items.owner, numbers))
        dataset = owners.pop() if len(owners) == 1 else None
        said = caption if dataset is not None else "The same pictures" if strips else "Pictures"
        strips.append(Strip(said, dataset, list(numbers), labelled=finding.kind == "conflict"))
    return strips
