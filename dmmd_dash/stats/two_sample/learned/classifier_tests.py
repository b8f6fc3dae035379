"""Classifier two-sample tests (Lopez-Paz and Oquab 2017; Cheng and Cloninger 2019)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.learning.kernels import DeepKernel
from dmmd_dash.stats.learning.network import Network, balanced_weights, cross_entropy
from dmmd_dash.stats.learning.training import Curve, Schedule, train
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.learned.kernel_tests import best_bandwidth
from dmmd_dash.stats.two_sample.learned.splitting import Fit, TrainingSet, kernel_fit, learned_method, mean_differences
from dmmd_dash.stats.two_sample.permutation import with_ties

CLASSIFIER = Schedule(steps=2000, rate=2e-3), Schedule(steps=400, rate=3e-4)
"""The training schedules for narrow rows, and for wide ones."""
_BANDWIDTHS = Schedule(steps=100, rate=0.05, batch=256, aside=0)


@dataclass(frozen=True)
class Classifier:
    """A network that is trained to tell the two samples apart."""

    network: Network

    @property
    def parameters(self) -> list[Array]:
        """The arrays that training changes."""
        return self.network.parameters

    def __call__(self, rows: Array) -> Array:
        """Return each row's log-odds of being from x."""
        return -np.diff(self.network(rows), axis=1)[:, 0]

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """Return how far the cross-entropy is below that of guessing, and the gradient of that in `parameters`."""
        logits, backward = self.network.forward(np.vstack([x, y]))
        labels = np.repeat([0, 1], [len(x), len(y)])
        loss, gradient = cross_entropy(logits, labels, balanced_weights(labels))
        return float(np.log(2) - loss), backward(-gradient)[0]

    def separation(self, x: Array, y: Array) -> float:
        """Return the standardised difference between the samples' mean scores, which the test's power depends on.

        Cross-entropy turns bad from overconfidence long before this does.
        """
        first, second = self(x), self(y)
        return float((first.mean() - second.mean()) / (first.var() + second.var() + 1e-12) ** 0.5)


@dataclass(frozen=True)
class _Bandwidths:
    """A deep kernel of which only the bandwidths and ε are trained; its network is frozen."""

    kernel: DeepKernel

    @property
    def parameters(self) -> list[Array]:
        """The kernel's `settings` alone."""
        return [self.kernel.settings]

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """Return the power criterion J, and its gradient in `settings`."""
        power, gradients = self.kernel.criterion(x, y)
        return power, gradients[-1:]


def _trained(training_set: TrainingSet) -> tuple[Classifier, Curve]:
    classifier = Classifier(Network.random([training_set.x.shape[1], 64, 64, 64, 16, 2], training_set.rng))
    return classifier, train(
        classifier,
        training_set.x,
        training_set.y,
        training_set.schedule(*CLASSIFIER),
        training_set.rng,
        training_set.progress,
        classifier.separation,
    )


def _by_scores(training_set: TrainingSet, signs: bool) -> Fit:
    classifier, curve = _trained(training_set)

    def statistics(rows: Array, unit: Indices, members: Array, progress: Progress) -> Array:
        scores = classifier(rows)[:, None]
        differences = mean_differences(scores > 0 if signs else scores, unit, members)[:, 0]
        return with_ties(0.5 + differences / 2 if signs else differences, 1)

    return Fit(statistics, classifier, curve)


def classifier_kernel(training_set: TrainingSet) -> tuple[DeepKernel, Curve]:
    """Train a classifier, and return a deep kernel on its last hidden layer, with the classifier's training curve."""
    classifier, curve = _trained(training_set)
    features = Network(classifier.parameters[:-2])
    kernel = DeepKernel.around(features, training_set.rows, best_bandwidth(training_set.x, training_set.y)[1])
    train(_Bandwidths(kernel), training_set.x, training_set.y, _BANDWIDTHS, training_set.rng)
    return kernel, curve


def _by_kernel(training_set: TrainingSet) -> Fit:
    kernel, curve = classifier_kernel(training_set)
    return kernel_fit(kernel, training_set, curve)


METHODS = {
    "c2st-s": learned_method(
        "C2ST-S", "a classifier’s accuracy; the easiest to explain, and the weakest", partial(_by_scores, signs=True)
    ),
    "c2st-l": learned_method(
        "C2ST-L",
        "a classifier’s confidence; good when whole kinds of item have moved",
        partial(_by_scores, signs=False),
    ),
    "c2st-d": learned_method("C2ST-D", "a deep kernel on a classifier’s features", _by_kernel),
}
