"""Every hand-derived gradient against central differences, in float64."""

import numpy as np
import pytest

from dmmd_dash.progress import silent
from dmmd_dash.stats.fairness import adversarial, audit, by_power, ffvae
from dmmd_dash.stats.fairness.problem import FairnessProblem, Groups
from dmmd_dash.stats.learning.kernels import DeepKernel, LinearKernel
from dmmd_dash.stats.learning.network import Adam, Network, cross_entropy
from dmmd_dash.stats.learning.power import hsic_power, mmd_power
from dmmd_dash.stats.two_sample.learned.classifier_tests import Classifier
from dmmd_dash.stats.two_sample.learned.locations import Locations, me_features, scf_features
from dmmd_dash.stats.two_sample.learned.meta import best_mixture
from tests.helpers import naive_kernel

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(14, 3)), RNG.normal(0.5, size=(9, 3))
ROWS = RNG.normal(size=(60, 3))
TASK = FairnessProblem(ROWS, np.arange(60) % 2, [np.arange(60) // 30, np.arange(60) // 20], 0.7, True, RNG, silent)


def network(*widths, activation="leaky"):
    """Build a seeded network in float64."""
    made = Network.random(widths, np.random.default_rng(sum(widths)), activation)
    return Network([2 * parameter.astype(float) for parameter in made.parameters], activation)


def check(parameters, evaluate):
    """Compare the gradients with central differences, along a random direction in each parameter."""
    gradients, rng = evaluate()[1], np.random.default_rng(1)
    assert max(np.abs(analytic).max() for analytic in gradients) > 1e-4
    for values, gradient in zip(parameters, gradients, strict=True):
        direction, kept, ends = rng.normal(size=values.shape), values.copy(), []
        for step in (1e-6, -1e-6):
            values[...] = kept + step * direction
            ends.append(evaluate()[0])
        values[...] = kept
        assert np.vdot(gradient, direction) == pytest.approx((ends[0] - ends[1]) / 2e-6, rel=1e-4, abs=1e-7)


@pytest.mark.parametrize(
    "model",
    [
        DeepKernel(network(3, 5, 4, activation="softplus"), np.array([0.5, 1.5, -0.3])),
        LinearKernel(network(3, 5, 4)),
        Classifier(network(3, 5, 2)),
        Locations(me_features, RNG.normal(size=(3, 3)), np.array([1.0])),
        Locations(scf_features, RNG.normal(size=(2, 3)), np.array([1.0])),
    ],
)
def test_the_criteria_of_the_learned_tests(model):
    check(model.parameters, lambda: model.criterion(X, Y))


@pytest.mark.parametrize("by_hsic", [False, True])
def test_block_power(by_hsic):
    encoder, head, rng = network(3, 6, 2), network(2, 2), np.random.default_rng(0)
    draws = [[Groups(TASK.target).draw(24, rng)]]
    draws += [[Groups(values, TASK.target == t).draw(24, rng) for t in (0, 1)] for values in TASK.attributes]
    check([*encoder.parameters, *head.parameters], lambda: by_power.loss(encoder, head, TASK, draws, 9, by_hsic))


@pytest.mark.parametrize("miss", [adversarial.absolute_error, cross_entropy])
def test_both_sides_of_the_adversarial_game(miss):
    game = adversarial.AdversarialTraining(network(3, 6, 4), network(4, 2), [network(4, 5, 4), network(4, 5, 6)], miss)
    losses = lambda: game.losses(TASK, TASK.strata, np.arange(60))  # noqa: E731
    check([*game.encoder.parameters, *game.head.parameters], lambda: losses()[:2])
    check([parameter for adversary in game.adversaries for parameter in adversary.parameters], lambda: losses()[2:])


def test_the_autoencoder():
    latents = ffvae.LATENTS + 5
    model = ffvae.Autoencoder(network(3, 6, latents + ffvae.LATENTS), network(latents, 6, 3), network(latents, 4, 2))
    noise = np.random.default_rng(0).normal(size=(60, ffvae.LATENTS))
    check([*model.encoder.parameters, *model.decoder.parameters], lambda: model.loss(TASK, np.arange(60), noise)[:2])


def test_the_auditor():
    auditor = network(3, 5, 2)
    check(auditor.parameters, lambda: audit.audit_criterion(auditor, ROWS, TASK.attributes[1]))


def test_the_criteria_are_the_estimators_over_their_deviation():
    kernel, (m, n) = naive_kernel(*[np.vstack([X, Y])] * 2, [3]), (len(X), len(Y))
    apart = kernel - np.eye(m + n)
    mmd2 = apart[:m, :m].sum() / (m * (m - 1)) + apart[m:, m:].sum() / (n * (n - 1)) - 2 * apart[:m, m:].mean()
    witness = kernel[:, :m].mean(axis=1) - kernel[:, m:].mean(axis=1)
    variance = 8 * m * n / (m + n) * (witness[:m].var() / m + witness[m:].var() / n)
    assert mmd_power(kernel, m)[0] == pytest.approx(mmd2 / (variance + 1e-8) ** 0.5)
    groups, size = np.arange(m + n) % 3, m + n
    same = (groups[:, None] == groups) - np.eye(size)
    crossed = apart.sum() * same.sum() / (size - 1) - 2 * apart.sum(axis=0) @ same.sum(axis=0)
    hsic = (np.vdot(apart, same) + crossed / (size - 2)) / (size * (size - 3))
    assert hsic_power(kernel, groups, ridge=1e6)[0] == pytest.approx(hsic / 1e3)


def test_no_mixture_of_kernels_beats_the_one_solved_for():
    rows = np.vstack([X, Y + 0.5])
    matrices = [naive_kernel(rows[:, [i]], rows[:, [i]], [2]) for i in range(3)]
    powers = [
        mmd_power(np.tensordot(shares, matrices, 1), len(X))[0]
        for shares in [best_mixture(matrices, len(X)), *RNG.dirichlet(np.ones(3), 300)]
    ]
    assert powers[0] >= max(powers) - 1e-6


def test_adam_finds_a_minimum():
    values = np.zeros(3)
    optimiser = Adam([values], 0.1)
    for _ in range(400):
        optimiser.descend([2 * (values - [1, -2, 3])])
    assert values == pytest.approx([1, -2, 3], abs=1e-3)
