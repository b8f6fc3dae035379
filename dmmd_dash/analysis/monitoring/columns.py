"""Which columns a monitor compares, and how a plain table's are encoded for each version of its reference."""

from collections.abc import Collection
from dataclasses import replace

from dmmd_dash.analysis.result import Representation
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.features import TIMES, choose_features, encode_rows
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.tables.columns import as_arrow
from dmmd_dash.data.tables.table import column_key


def ignoring(dataset: Dataset, keys: Collection[str]) -> Dataset:
    columns = {key: replace(own, type="ignore") if key in keys else own for key, own in dataset.columns.items()}
    return replace(dataset, metadata=as_arrow(columns))


def as_reference(dataset: Dataset, like: Representation, settings: Settings) -> tuple[Dataset, Representation]:
    """Encode a plain table by its own values. Times differ in every batch, so they are left out unless asked for."""
    if like.features:
        asked = set(map(column_key, [*settings.columns, *settings.column_types]))
        dataset = ignoring(dataset, TIMES - asked)
        like = replace(like, features=choose_features([dataset], settings))
    return _encoded(dataset, like, settings), like


def as_batch(dataset: Dataset, reference: Dataset, like: Representation, settings: Settings) -> Dataset:
    """Treat a batch's columns as the reference's are."""
    ignored = [key for key, column in reference.columns.items() if column.type == "ignore"]
    return _encoded(ignoring(dataset, ignored), like, settings)


def _encoded(dataset: Dataset, like: Representation, settings: Settings) -> Dataset:
    if not like.features:
        return dataset
    encoded = replace(dataset, vectors=encode_rows(dataset, like.features))
    return encoded.with_fingerprint(of_vectors=True, column=settings.test_groups)
