"""What the user brought, as the datasets to compare: tables are typed, metadata is joined, and groups are formed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dmmd_dash.analysis.grouping import regrouped
from dmmd_dash.analysis.metadata import joined, table_dataset
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.items import Dataset
from dmmd_dash.ingest.tables.columns import Column, typed_columns, with_vector_columns
from dmmd_dash.ingest.tables.table import Table, column_key

Source = Dataset | Table


@dataclass(frozen=True)
class Assembly:
    datasets: Sequence[Dataset]
    pool: Dataset | None = None
    """Candidates that are not themselves compared."""
    notes: Sequence[str] = ()
    """Whatever was assumed or left out on the way."""


def assemble(
    sources: Sequence[Source], settings: Settings, pool: Source | None = None, metadata: Sequence[Table] = ()
) -> Assembly:
    """Beside images, a table among `sources` is metadata too; and so is a plain one beside vectors."""
    given = [
        with_vector_columns(each) if isinstance(each, Table) else each for each in [*sources, *filter(None, [pool])]
    ]
    top = max(map(_rank, given), default=0)
    attached = [*map(with_vector_columns, metadata), *(t for t in given if isinstance(t, Table) and _rank(t) < top)]
    notes = [note for each in [*given, *metadata] if isinstance(each, Table) for note in each.notes]

    def typed(table: Table) -> dict[str, Column]:
        columns = typed_columns(table, settings.column_types)
        notes.extend(column.note for column in columns.values() if column.note)
        return columns

    datasets = [
        table_dataset(each, typed(each)) if isinstance(each, Table) else each for each in given if _rank(each) == top
    ]
    if attached:
        datasets = joined(datasets, [(table, typed(table)) for table in _paired_by_row(attached)], notes)
    known = {key: column.name for dataset in datasets for key, column in dataset.columns.items()}
    for name in [*settings.column_types, *settings.columns]:
        if column_key(name) not in known:
            raise InputError(f"There is no column “{name}”. The columns are: {', '.join(known.values()) or 'none'}.")
    offered = datasets.pop() if pool and _rank(given[-1]) == top else None
    if settings.group_by not in (None, "none"):
        datasets = regrouped(datasets, str(settings.group_by), notes)
    return Assembly(datasets, offered, notes)


def _rank(source: Source) -> int:
    return 2 if isinstance(source, Dataset) else int(source.vectors is not None)


def _paired_by_row(tables: list[Table]) -> list[Table]:
    """Bare vectors name no images, but a table of the same length beside them does."""
    bare, plain = [each for each in tables if not each.columns], [each for each in tables if each.vectors is None]
    if len(bare) == len(plain) == 1 and len(bare[0]) == len(plain[0]):
        return [replace(each, vectors=bare[0].vectors) if each is plain[0] else each for each in tables if each.columns]
    return tables
