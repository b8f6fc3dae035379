"""Can a classifier tell the samples apart? (Lopez-Paz and Oquab 2017; Cheng and Cloninger 2019.)"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.learning.kernels import DeepKernel
from dmmd_dash.stats.learning.network import Network, balancing, cross_entropy
from dmmd_dash.stats.learning.training import Curve, Schedule, train
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.learned.kernel_tests import best_breadth
from dmmd_dash.stats.two_sample.learned.splitting import Fit, TrainingSet, kernel_fit, learned, mean_gaps
from dmmd_dash.stats.two_sample.permutation import with_ties

CLASSIFIER = Schedule(steps=2000, rate=2e-3), Schedule(steps=400, rate=3e-4)
"""For narrow rows, and for wide ones."""
_BANDWIDTHS = Schedule(steps=100, rate=0.05, batch=256, aside=0)


@dataclass(frozen=True)
class Classifier:
    network: Network

    @property
    def parameters(self) -> list[Array]:
        return self.network.parameters

    def __call__(self, rows: Array) -> Array:
        """The logit of x."""
        return -np.diff(self.network(rows), axis=1)[:, 0]

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """How far the cross-entropy is below that of guessing."""
        logits, backward = self.network.traced(np.vstack([x, y]))
        sides = np.repeat([0, 1], [len(x), len(y)])
        loss, gradient = cross_entropy(logits, sides, balancing(sides))
        return float(np.log(2) - loss), backward(-gradient)[0]

    def separation(self, x: Array, y: Array) -> float:
        """What the test lives on. Cross-entropy turns bad from overconfidence long before this does."""
        first, second = self(x), self(y)
        return float((first.mean() - second.mean()) / (first.var() + second.var() + 1e-12) ** 0.5)


@dataclass(frozen=True)
class _Bandwidths:
    """A deep kernel whose network stays as it is."""

    kernel: DeepKernel

    @property
    def parameters(self) -> list[Array]:
        return [self.kernel.settings]

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        power, gradients = self.kernel.criterion(x, y)
        return power, gradients[-1:]


def _trained(training_set: TrainingSet) -> tuple[Classifier, Curve]:
    classifier = Classifier(Network.random([training_set.x.shape[1], 64, 64, 64, 16, 2], training_set.rng))
    return classifier, train(
        classifier,
        training_set.x,
        training_set.y,
        CLASSIFIER[training_set.is_wide],
        training_set.rng,
        training_set.progress,
        classifier.separation,
    )


def _by_scores(training_set: TrainingSet, signs: bool) -> Fit:
    classifier, curve = _trained(training_set)

    def statistics(rows: Array, unit: Indices, members: Array, progress: Progress) -> Array:
        scores = classifier(rows)[:, None]
        gaps = mean_gaps(scores > 0 if signs else scores, unit, members)[:, 0]
        return with_ties(0.5 + gaps / 2 if signs else gaps, 1)

    return Fit(statistics, classifier, curve)


def classifier_kernel(training_set: TrainingSet) -> tuple[DeepKernel, Curve]:
    """A deep kernel on the last hidden layer of a classifier, and that classifier's training curve."""
    classifier, curve = _trained(training_set)
    features = Network(classifier.parameters[:-2])
    kernel = DeepKernel.around(features, training_set.rows, best_breadth(training_set.x, training_set.y)[1])
    train(_Bandwidths(kernel), training_set.x, training_set.y, _BANDWIDTHS, training_set.rng)
    return kernel, curve


def _by_kernel(training_set: TrainingSet) -> Fit:
    kernel, curve = classifier_kernel(training_set)
    return kernel_fit(kernel, training_set, curve)


METHODS = {
    "c2st-s": learned(
        "C2ST-S", "a classifier’s accuracy; the easiest to explain, and the weakest", partial(_by_scores, signs=True)
    ),
    "c2st-l": learned(
        "C2ST-L",
        "a classifier’s confidence; good when whole kinds of item have moved",
        partial(_by_scores, signs=False),
    ),
    "c2st-d": learned("C2ST-D", "a deep kernel on a classifier’s features", _by_kernel),
}
