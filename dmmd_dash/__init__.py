"""See how your image datasets differ. What is named here is the public interface."""

from dmmd_dash.comparison import Comparison
from dmmd_dash.errors import CheckFailedError, InputError
from dmmd_dash.services.library import compare
from dmmd_dash.services.library import open_comparison as open
from dmmd_dash.stats.coresets.interface import coreset
from dmmd_dash.stats.fairness.interface import fair_representation
from dmmd_dash.stats.kernels.gaussian import GaussianKernel
from dmmd_dash.stats.two_sample.interface import two_sample_test
from dmmd_dash.stats.two_sample.several import hsic_test, k_sample_test

__all__ = [
    "CheckFailedError",
    "Comparison",
    "GaussianKernel",
    "InputError",
    "compare",
    "coreset",
    "fair_representation",
    "hsic_test",
    "k_sample_test",
    "open",
    "two_sample_test",
]
