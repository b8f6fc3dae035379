"""`dmmd.compare`: the pipeline for Python and the command line."""

from dmmd_dash.api.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
