"""What the services return, for the layers above to name without importing the store."""

from dmmd_dash.store.batches import Batch, FollowedRecord
from dmmd_dash.store.catalogue import is_full
from dmmd_dash.store.comparisons import ComparisonInput, ComparisonRecord
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.store.jobs import Job, State
from dmmd_dash.store.monitors import Monitor, Version
from dmmd_dash.store.shares import Link
from dmmd_dash.store.tokens import TOKEN_PREFIX, Token

__all__ = [
    "TOKEN_PREFIX",
    "Batch",
    "ComparisonInput",
    "ComparisonRecord",
    "FollowedRecord",
    "Job",
    "Link",
    "Monitor",
    "State",
    "StoredDataset",
    "Token",
    "Version",
    "is_full",
]
