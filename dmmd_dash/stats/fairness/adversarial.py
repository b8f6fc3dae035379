"""Baselines that train against a classifier: LAFTR (Madras et al. 2018) and CFAIR (Zhao et al. 2020)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from dmmd_dash.stats.fairness.problem import STAGE, FairnessMethod, FairnessProblem
from dmmd_dash.stats.learning.network import Adam, Network, balancing, cross_entropy
from dmmd_dash.stats.rows import Array, Indices, sample

_STEPS, _BATCH, _RATE, _WIDTH = 1_500, 512, 1e-3, 60
# An adversary that is too sure of itself gives the encoder nothing to go by.
_OPPONENT_RATE, _DECAY = 3e-3, 3

Miss = Callable[[Array, Indices, Array], tuple[float, Array]]


def absolute_error(logits: Array, classes: Indices, weights: Array) -> tuple[float, Array]:
    """The weighted chance that is not put on the right class: with two, |a − s|."""
    chances, rows = softmax(logits, axis=1), np.arange(len(logits))
    right = chances[rows, classes]
    chances[rows, classes] -= 1
    return float(weights @ (1 - right)), chances * (weights * right)[:, None]


@dataclass(frozen=True)
class AdversarialTraining:
    encoder: Network
    head: Network
    adversaries: Sequence[Network]
    """One per attribute, with a set of outputs for each stratum."""
    miss: Miss

    def losses(
        self, task: FairnessProblem, strata: Indices, rows: Indices
    ) -> tuple[float, list[Array], float, list[Array]]:
        """The encoder's and head's, with its gradient; then the adversaries'."""
        features, backward = self.encoder.traced(task.rows[rows])
        logits, head_backward = self.head.traced(features)
        entropy, in_logits = cross_entropy(logits, task.target[rows], balancing(task.target[rows]))
        of_head, in_features = head_backward(in_logits)
        missed = 0.0
        of_adversaries: list[Array] = []
        for adversary, values in zip(self.adversaries, task.attributes, strict=True):
            outputs, adversary_backward = adversary.traced(features)
            count, in_outputs = values.max() + 1, np.zeros_like(outputs)
            own = np.arange(len(rows))[:, None], count * strata[rows, None] + np.arange(count)
            weights = balancing(count * strata[rows] + values[rows]) / len(self.adversaries)
            miss, in_outputs[own] = self.miss(outputs[own], values[rows], weights)
            found, pull = adversary_backward(in_outputs)
            missed, of_adversaries = missed + miss, of_adversaries + found
            in_features -= task.weight * pull  # The encoder wants the adversary to miss.
        return entropy - task.weight * missed, [*backward(in_features)[0], *of_head], missed, of_adversaries


def _train(task: FairnessProblem, miss: Miss, always_by_class: bool) -> tuple[Network, Network]:
    rng, strata = task.rng, task.target if always_by_class else task.strata
    game = AdversarialTraining(
        Network.random([task.rows.shape[1], _WIDTH, _WIDTH], rng),
        Network.random([_WIDTH, task.classes], rng),
        [Network.random([_WIDTH, 50, (values.max() + 1) * (strata.max() + 1)], rng) for values in task.attributes],
        miss,
    )
    player = Adam([*game.encoder.parameters, *game.head.parameters], _RATE)
    opponent = Adam([each for adversary in game.adversaries for each in adversary.parameters], _OPPONENT_RATE, _DECAY)
    steps = task.steps(_STEPS, _BATCH // 4)
    for step in range(steps):
        task.progress(STAGE, step, steps)
        player.rate = _RATE * min(1, 2 * (1 - step / steps))
        _, of_player, _, of_opponent = game.losses(task, strata, sample(len(task.rows), _BATCH, rng))
        player.descend(of_player)
        opponent.descend(of_opponent)
    return game.encoder, game.head


LAFTR = FairnessMethod(
    "LAFTR",
    "a baseline that trains against a classifier",
    partial(_train, miss=absolute_error, always_by_class=False),
    3,
)
CFAIR = FairnessMethod(
    "CFAIR",
    "a baseline that trains against a classifier per class",
    partial(_train, miss=cross_entropy, always_by_class=True),
    3,
    heeds_criterion=False,
)
