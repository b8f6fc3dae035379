"""Model: where will it fail on the new data? (The paper's Figures 13, 14 and 17 to 19.)"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.models.regions import LEAST_SUPPORT, ErrorSlice, regions
from dmmd_dash.render.differences import galleries
from dmmd_dash.render.scene import Block, Scene

_REGIONS, _PROBES, _CLASSES, _LABELS = 8, 6, 14, 20


@dataclass(frozen=True)
class Score:
    scored: int
    accuracy: float


@dataclass(frozen=True)
class LabelShare:
    name: str
    counts: list[int]
    """In A and B, like the two below."""
    shares: list[float]
    weights: list[float]


def draw(scene: Scene, a: int, b: int, chosen: int | None) -> list[Block]:
    """`chosen` is a key of `scene.models`."""
    if a == b:
        return [scene.html("empty.html", message="Choose two different datasets.")]
    blocks: list[Block] = (
        [scene.html("no_model.html", a=a, b=b)] if chosen is None else [_diagnosis(scene, a, b, chosen)]
    )
    if labels := label_shares(scene, a, b, chosen):
        largest = max(max(*each.shares, *each.weights) for each in labels)
        blocks.append(scene.html("labels.html", a=a, b=b, labels=labels[:_LABELS], count=len(labels), largest=largest))
    return blocks


def score(scene: Scene, model: Predictions, dataset: int) -> Score | None:
    span = scene.atlas.span(dataset)
    scored = int(model.scored[span].sum())
    return Score(scored, 1 - int(model.wrong[span].sum()) / scored) if scored else None


def label_shares(scene: Scene, a: int, b: int, chosen: int | None) -> list[LabelShare]:
    """The largest first. Labels are the items' own, unless more came with the model."""
    atlas, classes, labels = scene.atlas, scene.atlas.classes, scene.atlas.labels
    if chosen is not None and (scene.models[chosen].truth >= 0).sum() > (labels >= 0).sum():
        classes, labels = scene.models[chosen].classes, scene.models[chosen].truth
    counts = np.array([np.bincount(labels[atlas.span(t)] + 1, minlength=len(classes) + 1) for t in (a, b)])
    of_exemplars = labels[scene.exemplar_numbers] + 1
    weights = np.array([np.bincount(of_exemplars, scene.result.weights[t], len(classes) + 1) for t in (a, b)])
    shares, names = counts / counts.sum(axis=1, keepdims=True), ["no label", *classes]
    order = [i for i in np.argsort(-shares.max(axis=0), kind="stable") if counts[:, i].any() or weights[:, i].any()]
    found = [LabelShare(names[i], counts[:, i].tolist(), shares[:, i].tolist(), weights[:, i].tolist()) for i in order]
    return found if counts[:, 1:].any() else []


def _diagnosis(scene: Scene, a: int, b: int, chosen: int) -> str:
    model, models = scene.models[chosen], scene.models_for(a)
    found, leaning = regions(scene.atlas, model, a, b), galleries(scene.result, [a], [b], ratio=2)
    typical = [
        [shift.exemplar for shift in sorted(each, key=lambda shift: not shift.confirmed)[:_PROBES]]
        for each in (leaning.more_in_b, leaning.more_in_a)
    ]
    failing = [region for region in found if region.wrong][:_REGIONS]
    unknown = [region for region in found if region.judged_on is None]
    return scene.html(
        "model.html",
        a=a,
        b=b,
        chosen=chosen,
        model=model,
        models=models,
        scores={i: [score(scene, each, t) for t in range(len(scene.result.datasets))] for i, each in models.items()},
        failing=failing,
        mistakes=[_commonest_mistake(scene, model, region) for region in failing],
        has_chances=any((each.probabilities[:, 0] >= 0).any() for each in models.values()),
        unknown=unknown[:_REGIONS],
        unknown_share=sum(region.share for region in unknown),
        least=LEAST_SUPPORT,
        typical=typical,
        criticisms=[scene.number(b, each.row) for each in scene.result.datasets[b].criticisms[:_PROBES]],
        confusions=_confusions(scene, model, a, b),
    )


def _commonest_mistake(scene: Scene, model: Predictions, region: ErrorSlice) -> tuple[str, str, int]:
    """The true class, what it is taken for, and how often."""
    span = scene.atlas.span(region.judged_on or 0)
    wrong = model.wrong[span] & (scene.atlas.nearest[span] == region.exemplar)
    ((truth, guess), count), *_ = Counter(
        zip(model.truth[span][wrong], model.guesses[span, 0][wrong], strict=True)
    ).most_common(1)
    return model.classes[truth], model.classes[guess], count


def _confusions(scene: Scene, model: Predictions, a: int, b: int) -> tuple[list[int], dict[int, list[list[int]]]]:
    """The classes shown, which of many are those most confused; and per dataset, counts by true and predicted class."""
    scored = {t: scene.atlas.numbers(t)[model.scored[scene.atlas.span(t)]] for t in (a, b)}
    numbers = np.concatenate(list(scored.values()))
    involved = np.concatenate([model.truth[numbers], model.guesses[numbers, 0]])
    trouble = np.bincount(involved, np.tile(model.wrong[numbers], 2) + 1e-9, len(model.classes))
    shown = np.sort([i for i in np.argsort(-trouble, kind="stable")[:_CLASSES] if trouble[i]]).astype(int)
    tables = {
        t: [
            np.bincount(model.guesses[own[model.truth[own] == i], 0], minlength=len(trouble))[shown].tolist()
            for i in shown
        ]
        for t, own in scored.items()
        if len(own)
    }
    return shown.tolist(), tables
