"""Tests with a kernel that is trained for power: MMD-O, MMD-D and MMD-L (Liu et al. 2020)."""

import numpy as np
from scipy.special import logit

from dmmd_dash.stats.learning.kernels import SCALES, DeepKernel, LinearKernel, bandwidth_powers
from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.learning.power import gaussian, mmd_power, squared_distance_matrix
from dmmd_dash.stats.learning.training import Curve, Schedule, train
from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.grams import squared_distances
from dmmd_dash.stats.two_sample.learned.splitting import Fit, TrainingSet, kernel_fit, learned_method

_GRID_ROWS = 1_000
_CLEAR_GAIN = 0.7
"""The gain in √n·J that counts as more than chance: about one standard error."""
DEEP = Schedule(steps=900, rate=3e-3, batch=160, aside=0, decay=3), Schedule(steps=300, rate=1e-3)
LINEAR = Schedule(steps=1500, rate=3e-3, batch=192), Schedule(steps=400, rate=3e-4)
"""The training schedules of MMD-D and MMD-L: each for narrow rows, and then for wide ones."""


def feature_network(dimensions: int, rng: np.random.Generator) -> Network:
    """Build an untrained softplus network for a deep kernel on rows of `dimensions` features."""
    return Network.random([dimensions, 48, 48, 48, 24], rng, "softplus")


def _leaky_network(training_set: TrainingSet) -> Network:
    """Build a leaky ReLU network. Softplus starts out nearly linear, and is slow to find how coordinates interact."""
    return Network.random([training_set.x.shape[1], 64, 64, 64, 16], training_set.rng)


def best_bandwidth(x: Array, y: Array) -> tuple[float, float, Curve]:
    """Return the median squared distance, the multiple of it with the most power, and the power of each multiple."""
    x, y = x[:_GRID_ROWS], y[:_GRID_ROWS]
    median, powers = bandwidth_powers(np.vstack([x, y]), len(x))
    curve: Curve = [(float(np.log2(scale)), float(power), None) for scale, power in zip(SCALES, powers, strict=True)]
    # Among so many, one would win by chance; the median is only given up for a clear gain.
    favoured = powers + np.where(SCALES == 1, _CLEAR_GAIN / min(len(x), len(y)) ** 0.5, 0)
    return median, float(SCALES[favoured.argmax()]), curve


def _optimised(training_set: TrainingSet) -> Fit:
    median, factor, curve = best_bandwidth(training_set.x, training_set.y)
    return kernel_fit(lambda x, y: gaussian(squared_distances(x, y), median * factor), training_set, curve)


def _deep(training_set: TrainingSet) -> Fit:
    """Train MMD-D's deep kernel.

    Where there are validation rows, it is the best of many checkpoints on them. So it must clearly beat MMD-O's kernel
    there, or it becomes that kernel.
    """
    schedule = training_set.schedule(*DEEP)
    (x, x_validation), (y, y_validation) = schedule.split(training_set.x), schedule.split(training_set.y)
    median, factor, _ = best_bandwidth(x, y)
    if training_set.is_wide:
        kernel = DeepKernel.around(feature_network(x.shape[1], training_set.rng), training_set.rows, factor)
    else:
        kernel = DeepKernel.around(_leaky_network(training_set), training_set.rows, factor)
        kernel.settings[1] += np.log(2)  # A broader q leaves it to the network to say what is near.
    curve = train(kernel, training_set.x, training_set.y, schedule, training_set.rng, training_set.progress)
    if validation_size := min(len(x_validation), len(y_validation)):
        baseline = gaussian(squared_distance_matrix(np.vstack([x_validation, y_validation])), median * factor)
        required_power = mmd_power(baseline, len(x_validation))[0] + 2 * _CLEAR_GAIN / validation_size**0.5
        if kernel.criterion(x_validation, y_validation)[0] < required_power:
            kernel.settings[1:] = np.log(median * factor), logit(1 - 1e-6)
    return kernel_fit(kernel, training_set, curve)


def _linear(training_set: TrainingSet) -> Fit:
    kernel = LinearKernel(_leaky_network(training_set))
    return kernel_fit(
        kernel,
        training_set,
        train(
            kernel,
            training_set.x,
            training_set.y,
            training_set.schedule(*LINEAR),
            training_set.rng,
            training_set.progress,
        ),
    )


METHODS = {
    "mmd-o": learned_method("MMD-O", "learns one scale; for differences in fine detail, in few dimensions", _optimised),
    "mmd-d": learned_method(
        "MMD-D", "learns a deep kernel; for subtle differences, given a thousand items a side or more", _deep
    ),
    "mmd-l": learned_method("MMD-L", "learns features for power, and compares only their means", _linear),
}
