"""See how your image datasets differ. What is named here is the public interface."""

from dmmd_dash.api import compare
from dmmd_dash.errors import InputError
from dmmd_dash.stats.coresets.interface import coreset
from dmmd_dash.stats.kernel import GaussianKernel

__all__ = ["GaussianKernel", "InputError", "compare", "coreset"]
