"""What the user brought, as the datasets to compare: tables are typed, metadata is joined, and groups are formed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dmmd_dash.analysis.inputs.grouping import regrouped
from dmmd_dash.analysis.inputs.metadata import Attached, joined, table_dataset
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.items import Dataset
from dmmd_dash.data.tables.columns import typed_alike
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.data.tables.vector_columns import with_vector_columns
from dmmd_dash.errors import InputError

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
    """Beside images, a table among `sources` is metadata too, if it fits; and so is a plain one beside vectors."""
    given = [
        interpreted(each, settings) if isinstance(each, Table) else each for each in [*sources, *filter(None, [pool])]
    ]
    top = max(map(_rank, given), default=0)
    compared = [each for each in given if _rank(each) == top]
    beside = _paired_by_row([*metadata, *(each for each in given if isinstance(each, Table) and _rank(each) < top)])
    tables = [*(each for each in compared if isinstance(each, Table)), *beside]
    typed = typed_alike(tables, settings.column_types)
    notes = [note for table in tables for note in table.notes]
    notes += [column.note for columns in typed for column in columns.values() if column.note]

    columns = iter(typed)
    datasets = [table_dataset(each, next(columns)) if isinstance(each, Table) else each for each in compared]
    if beside:
        asked_for = {(table.folder, table.name) for table in metadata}
        attached = [Attached(table, next(columns), (table.folder, table.name) in asked_for) for table in beside]
        datasets = joined(datasets, attached, notes)
    known = {key: column.name for each in typed for key, column in each.items()}
    for name in [*settings.column_types, *settings.columns]:
        if column_key(name) not in known:
            raise InputError(f"There is no column “{name}”. The columns are: {', '.join(known.values()) or 'none'}.")
    offered = datasets.pop() if pool and _rank(given[-1]) == top else None
    if settings.group_by not in (None, "none"):
        datasets = regrouped(datasets, str(settings.group_by), notes)
    return Assembly(datasets, offered, notes)


def interpreted(table: Table, settings: Settings) -> Table:
    """Whoever picks columns to compare has a plain table in mind."""
    return table if settings.columns else with_vector_columns(table, settings.column_types)


def _rank(source: Source) -> int:
    return 2 if isinstance(source, Dataset) else int(source.vectors is not None)


def _paired_by_row(tables: list[Table]) -> list[Table]:
    """Bare vectors name no images, but a table of the same length does: the only one, or one of the same name."""
    paired = list(tables)
    for bare in (each for each in tables if not each.columns):
        fitting = [i for i, each in enumerate(tables) if each.vectors is None and len(each) == len(bare)]
        fitting = [
            i for i in fitting if len(fitting) == 1 or tables[i].stem == bare.stem or tables[i].folder == bare.folder
        ]
        if len(fitting) == 1:
            paired[fitting[0]] = replace(tables[fitting[0]], vectors=bare.vectors)
    return [each for each in paired if each.columns or not any(o.columns and o.vectors is each.vectors for o in paired)]
