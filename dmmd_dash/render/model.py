"""Model: where will it fail on the new data? (The paper's Figures 13, 14 and 17 to 19.)"""

from collections.abc import Mapping

from dmmd_dash.analysis.findings.weight_changes import weight_changes, worth_showing
from dmmd_dash.analysis.models.errors import LEAST_SUPPORT, error_slices
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.models.scores import accuracy, commonest_mistake, confusion_matrices, label_shares
from dmmd_dash.render.presenter import Block, Presenter

_SLICES, _EXAMPLES, _CLASSES, _LABELS = 8, 6, 14, 20


def draw(presenter: Presenter, models: Mapping[int, Predictions], a: int, b: int, chosen: int | None) -> list[Block]:
    """`models` are those that apply to A, and `chosen` is the key of one."""
    if a == b:
        return [presenter.html("empty.html", message="Choose two different datasets.")]
    if chosen is None:
        blocks: list[Block] = [presenter.html("no_model.html", a=a, b=b)]
    else:
        blocks = [_diagnosis(presenter, models, a, b, chosen)]
    if labels := label_shares(presenter.result, presenter.items, None if chosen is None else models[chosen], a, b):
        largest = max(max(*label.shares, *label.weights) for label in labels)
        values = {"labels": labels[:_LABELS], "count": len(labels), "largest": largest}
        blocks.append(presenter.html("labels.html", a=a, b=b, **values))
    return blocks


def _diagnosis(presenter: Presenter, models: Mapping[int, Predictions], a: int, b: int, chosen: int) -> str:
    result, items, model = presenter.result, presenter.items, models[chosen]
    slices, changes = error_slices(items, model, a, b), weight_changes(result, [a], [b])
    failing = [errors for errors in slices if errors.wrong][:_SLICES]
    unknown = [errors for errors in slices if errors.judged_on is None]
    return presenter.html(
        "model.html",
        a=a,
        b=b,
        chosen=chosen,
        model=model,
        models=models,
        scores={i: [accuracy(items, own, t) for t in range(len(result.datasets))] for i, own in models.items()},
        failing=failing,
        mistakes=[commonest_mistake(items, model, errors) for errors in failing],
        has_chances=any((own.probabilities[:, 0] >= 0).any() for own in models.values()),
        unknown=unknown[:_SLICES],
        unknown_share=sum(errors.share for errors in unknown),
        least=LEAST_SUPPORT,
        typical=[
            [change.exemplar for change in worth_showing(leaning)[:_EXAMPLES]]
            for leaning in (changes.more_in_b, changes.more_in_a)
        ],
        criticisms=[presenter.number(b, criticism.row) for criticism in result.datasets[b].criticisms[:_EXAMPLES]],
        confusions=confusion_matrices(items, model, a, b, _CLASSES),
    )
