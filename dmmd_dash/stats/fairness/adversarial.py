"""Baselines that train against a classifier: LAFTR (Madras et al. 2018) and CFAIR (Zhao et al. 2020)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from dmmd_dash.stats.fairness.problem import STAGE, FairnessMethod, FairnessProblem
from dmmd_dash.stats.learning.network import Adam, Network, balanced_weights, cross_entropy
from dmmd_dash.stats.rows import Array, Indices, sample

_STEPS, _BATCH, _RATE, _WIDTH = 1_500, 512, 1e-3, 60
# An overconfident adversary gives the encoder no gradient.
_ADVERSARY_RATE, _DECAY = 3e-3, 3

AdversaryLoss = Callable[[Array, Indices, Array], tuple[float, Array]]


def absolute_error(logits: Array, classes: Indices, weights: Array) -> tuple[float, Array]:
    """Return the weighted probability given to wrong classes (with two, |a − s|), and its gradient in the logits."""
    probabilities, rows = softmax(logits, axis=1), np.arange(len(logits))
    correct = probabilities[rows, classes]
    probabilities[rows, classes] -= 1
    return float(weights @ (1 - correct)), probabilities * (weights * correct)[:, None]


@dataclass(frozen=True)
class AdversarialTraining:
    """An encoder and a classifier head, with adversaries that predict the attributes from the features."""

    encoder: Network
    head: Network
    adversaries: Sequence[Network]
    """One per attribute, with a set of outputs for each stratum."""
    miss: AdversaryLoss
    """The adversaries' loss function."""

    def losses(
        self, task: FairnessProblem, strata: Indices, rows: Indices
    ) -> tuple[float, list[Array], float, list[Array]]:
        """Return the loss of encoder and head with its gradients, then the adversaries' loss with theirs."""
        features, backward = self.encoder.forward(task.rows[rows])
        logits, head_backward = self.head.forward(features)
        entropy, logits_grad = cross_entropy(logits, task.target[rows], balanced_weights(task.target[rows]))
        head_grads, features_grad = head_backward(logits_grad)
        adversary_loss = 0.0
        adversary_grads: list[Array] = []
        for adversary, values in zip(self.adversaries, task.attributes, strict=True):
            outputs, adversary_backward = adversary.forward(features)
            count, outputs_grad = values.max() + 1, np.zeros_like(outputs)
            stratum_outputs = np.arange(len(rows))[:, None], count * strata[rows, None] + np.arange(count)
            weights = balanced_weights(count * strata[rows] + values[rows]) / len(self.adversaries)
            loss, outputs_grad[stratum_outputs] = self.miss(outputs[stratum_outputs], values[rows], weights)
            grads, adversary_features_grad = adversary_backward(outputs_grad)
            adversary_loss, adversary_grads = adversary_loss + loss, adversary_grads + grads
            features_grad -= task.weight * adversary_features_grad  # The encoder maximises the adversary's loss.
        return (
            entropy - task.weight * adversary_loss,
            [*backward(features_grad)[0], *head_grads],
            adversary_loss,
            adversary_grads,
        )


def _train(task: FairnessProblem, miss: AdversaryLoss, always_by_class: bool) -> tuple[Network, Network]:
    rng, strata = task.rng, task.target if always_by_class else task.strata
    model = AdversarialTraining(
        Network.random([task.rows.shape[1], _WIDTH, _WIDTH], rng),
        Network.random([_WIDTH, task.classes], rng),
        [Network.random([_WIDTH, 50, (values.max() + 1) * (strata.max() + 1)], rng) for values in task.attributes],
        miss,
    )
    optimiser = Adam([*model.encoder.parameters, *model.head.parameters], _RATE)
    adversary_optimiser = Adam(
        [parameter for adversary in model.adversaries for parameter in adversary.parameters], _ADVERSARY_RATE, _DECAY
    )
    steps = task.steps(_STEPS, _BATCH // 4)
    for step in range(steps):
        task.progress(STAGE, step, steps)
        optimiser.rate = _RATE * min(1, 2 * (1 - step / steps))
        _, grads, _, adversary_grads = model.losses(task, strata, sample(len(task.rows), _BATCH, rng))
        optimiser.descend(grads)
        adversary_optimiser.descend(adversary_grads)
    return model.encoder, model.head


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
