"""Kernels chosen for power (Liu et al. 2020)."""

import numpy as np
from scipy.special import logit

from dmmd_dash.stats.learning.kernels import SCALES, DeepKernel, LinearKernel, bandwidth_powers
from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.learning.power import distances_of, gaussian, mmd_power
from dmmd_dash.stats.learning.training import Curve, Schedule, train
from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.grams import squared_distances
from dmmd_dash.stats.two_sample.learned.splitting import Fit, TrainingSet, kernel_fit, learned

_GRID_ROWS = 1_000
_CLEAR_GAIN = 0.7
"""In √n·J, this is about the standard error."""
DEEP = Schedule(steps=900, rate=3e-3, batch=160, aside=0, decay=3), Schedule(steps=300, rate=1e-3)
LINEAR = Schedule(steps=1500, rate=3e-3, batch=192), Schedule(steps=400, rate=3e-4)
"""Each for narrow rows, and then for wide ones."""


def feature_network(dimensions: int, rng: np.random.Generator) -> Network:
    return Network.random([dimensions, 48, 48, 48, 24], rng, "softplus")


def _sharp_network(training_set: TrainingSet) -> Network:
    """Softplus starts out nearly linear, and is slow to find how coordinates interact."""
    return Network.random([training_set.x.shape[1], 64, 64, 64, 16], training_set.rng)


def best_breadth(x: Array, y: Array) -> tuple[float, float, Curve]:
    """The median squared distance, the multiple of it with the most power, and the power of each."""
    x, y = x[:_GRID_ROWS], y[:_GRID_ROWS]
    median, powers = bandwidth_powers(np.vstack([x, y]), len(x))
    curve: Curve = [(float(np.log2(scale)), float(power), None) for scale, power in zip(SCALES, powers, strict=True)]
    # Among so many, one would win by chance; the median is only given up for a clear gain.
    favoured = powers + (SCALES == 1) * _CLEAR_GAIN / min(len(x), len(y)) ** 0.5
    return median, float(SCALES[favoured.argmax()]), curve


def _optimised(training_set: TrainingSet) -> Fit:
    median, breadth, curve = best_breadth(training_set.x, training_set.y)
    return kernel_fit(lambda x, y: gaussian(squared_distances(x, y), median * breadth), training_set, curve)


def _deep(training_set: TrainingSet) -> Fit:
    """As the best of many checks on the rows set aside, it must clearly beat MMD-O's kernel; or it becomes that."""
    schedule = DEEP[training_set.is_wide]
    (x, x_aside), (y, y_aside) = schedule.split(training_set.x), schedule.split(training_set.y)
    median, breadth, _ = best_breadth(x, y)
    if training_set.is_wide:
        kernel = DeepKernel.around(feature_network(x.shape[1], training_set.rng), training_set.rows, breadth)
    else:
        kernel = DeepKernel.around(_sharp_network(training_set), training_set.rows, breadth)
        kernel.settings[1] += np.log(2)  # A broader q leaves it to the network to say what is near.
    curve = train(kernel, training_set.x, training_set.y, schedule, training_set.rng, training_set.progress)
    if aside := min(len(x_aside), len(y_aside)):
        plain = gaussian(distances_of(np.vstack([x_aside, y_aside])), median * breadth)
        if kernel.criterion(x_aside, y_aside)[0] < mmd_power(plain, len(x_aside))[0] + 2 * _CLEAR_GAIN / aside**0.5:
            kernel.settings[1:] = np.log(median * breadth), logit(1 - 1e-6)
    return kernel_fit(kernel, training_set, curve)


def _linear(training_set: TrainingSet) -> Fit:
    kernel = LinearKernel(_sharp_network(training_set))
    return kernel_fit(
        kernel,
        training_set,
        train(
            kernel,
            training_set.x,
            training_set.y,
            LINEAR[training_set.is_wide],
            training_set.rng,
            training_set.progress,
        ),
    )


METHODS = {
    "mmd-o": learned("MMD-O", "learns one scale; for differences in fine detail, in few dimensions", _optimised),
    "mmd-d": learned(
        "MMD-D", "learns a deep kernel; for subtle differences, given a thousand items a side or more", _deep
    ),
    "mmd-l": learned("MMD-L", "learns features for power, and compares only their means", _linear),
}
