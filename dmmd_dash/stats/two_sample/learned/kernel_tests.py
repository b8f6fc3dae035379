"""Kernels chosen for power (Liu et al. 2020)."""

import numpy as np
from scipy.special import logit

from dmmd_dash.stats.learning.kernels import SCALES, DeepKernel, LinearKernel, bandwidth_powers
from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.learning.power import distances_of, gaussian, mmd_power
from dmmd_dash.stats.learning.training import Curve, Schedule, train
from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.grams import squared_distances
from dmmd_dash.stats.two_sample.learned.splitting import Fit, Lesson, kernel_fit, learned

_GRID_ROWS = 1_000
_CLEAR_GAIN = 0.7
"""In √n·J, this is about the standard error."""
DEEP = Schedule(steps=900, rate=3e-3, batch=160, aside=0, decay=3), Schedule(steps=300, rate=1e-3)
LINEAR = Schedule(steps=1500, rate=3e-3, batch=192), Schedule(steps=400, rate=3e-4)
"""Each for narrow rows, and then for wide ones."""


def feature_network(dimensions: int, rng: np.random.Generator) -> Network:
    return Network.random([dimensions, 48, 48, 48, 24], rng, "softplus")


def _sharp_network(lesson: Lesson) -> Network:
    """Softplus starts out nearly linear, and is slow to find how coordinates interact."""
    return Network.random([lesson.x.shape[1], 64, 64, 64, 16], lesson.rng)


def best_breadth(x: Array, y: Array) -> tuple[float, float, Curve]:
    """The median squared distance, the multiple of it with the most power, and the power of each."""
    x, y = x[:_GRID_ROWS], y[:_GRID_ROWS]
    median, powers = bandwidth_powers(np.vstack([x, y]), len(x))
    curve: Curve = [(float(np.log2(scale)), float(power), None) for scale, power in zip(SCALES, powers, strict=True)]
    # Among so many, one would win by chance; the median is only given up for a clear gain.
    favoured = powers + (SCALES == 1) * _CLEAR_GAIN / min(len(x), len(y)) ** 0.5
    return median, float(SCALES[favoured.argmax()]), curve


def _optimised(lesson: Lesson) -> Fit:
    median, breadth, curve = best_breadth(lesson.x, lesson.y)
    return kernel_fit(lambda x, y: gaussian(squared_distances(x, y), median * breadth), lesson, curve)


def _deep(lesson: Lesson) -> Fit:
    """As the best of many checks on the rows set aside, it must clearly beat MMD-O's kernel; or it becomes that."""
    schedule = DEEP[lesson.is_wide]
    (x, x_aside), (y, y_aside) = schedule.split(lesson.x), schedule.split(lesson.y)
    median, breadth, _ = best_breadth(x, y)
    if lesson.is_wide:
        kernel = DeepKernel.around(feature_network(x.shape[1], lesson.rng), lesson.rows, breadth)
    else:
        kernel = DeepKernel.around(_sharp_network(lesson), lesson.rows, breadth)
        kernel.settings[1] += np.log(2)  # A broader q leaves it to the network to say what is near.
    curve = train(kernel, lesson.x, lesson.y, schedule, lesson.rng, lesson.progress)
    if aside := min(len(x_aside), len(y_aside)):
        plain = gaussian(distances_of(np.vstack([x_aside, y_aside])), median * breadth)
        if kernel.criterion(x_aside, y_aside)[0] < mmd_power(plain, len(x_aside))[0] + 2 * _CLEAR_GAIN / aside**0.5:
            kernel.settings[1:] = np.log(median * breadth), logit(1 - 1e-6)
    return kernel_fit(kernel, lesson, curve)


def _linear(lesson: Lesson) -> Fit:
    kernel = LinearKernel(_sharp_network(lesson))
    return kernel_fit(
        kernel, lesson, train(kernel, lesson.x, lesson.y, LINEAR[lesson.is_wide], lesson.rng, lesson.progress)
    )


METHODS = {
    "mmd-o": learned("MMD-O", "learns one scale; for differences in fine detail, in few dimensions", _optimised),
    "mmd-d": learned(
        "MMD-D", "learns a deep kernel; for subtle differences, given a thousand items a side or more", _deep
    ),
    "mmd-l": learned("MMD-L", "learns features for power, and compares only their means", _linear),
}
