"""What the services return, for the layers above to name without importing the store."""

from dmmd_dash.store.catalogue import is_full
from dmmd_dash.store.comparisons import ComparisonInput, ComparisonRecord
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.store.jobs import Job
from dmmd_dash.store.shares import Link

__all__ = ["ComparisonInput", "ComparisonRecord", "Job", "Link", "StoredDataset", "is_full"]
