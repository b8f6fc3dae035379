"""Turning what was discovered into the datasets to compare: tables are typed, metadata joined, and groups formed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dmmd_dash import config
from dmmd_dash.analysis.inputs.grouping import regrouped
from dmmd_dash.analysis.inputs.matching import examples
from dmmd_dash.analysis.inputs.metadata import LABEL_COLUMNS, MetadataTable, join_metadata, table_dataset
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.tables.inference import typed_alike
from dmmd_dash.data.tables.table import Table, column_key, named_like_id
from dmmd_dash.data.tables.vector_columns import with_vector_columns
from dmmd_dash.errors import InputError


@dataclass(frozen=True)
class Inputs:
    """The datasets to compare."""

    datasets: Sequence[Dataset]
    pool: Dataset | None = None
    """Candidates for exemplars that are not themselves compared."""
    notes: Sequence[str] = ()
    """Whatever was assumed or left out on the way."""
    labels_from: Sequence[str] = ()

    @property
    def with_pool(self) -> list[Dataset]:
        return [*self.datasets, self.pool] if self.pool else [*self.datasets]


def assemble(
    parts: Sequence[Dataset | Table],
    settings: Settings,
    pool: Dataset | Table | None = None,
    metadata: Sequence[Table] = (),
) -> Inputs:
    """Compare the richest kind among `parts`: images, else vectors, else plain tables. Other tables are metadata."""
    everything = parts if pool is None else [*parts, pool]
    given = [with_vectors_found(part, settings) if isinstance(part, Table) else part for part in everything]
    top = max(map(_richness, given), default=0)
    compared = [part for part in given if _richness(part) == top]
    beside = _paired_by_row([*metadata, *(part for part in given if isinstance(part, Table) and _richness(part) < top)])
    tables = [*(part for part in compared if isinstance(part, Table)), *beside]
    typed = typed_alike(tables, settings.column_types)
    notes = [note for table in tables for note in table.notes]
    notes += [column.note for columns in typed for column in columns.values() if column.note]

    remaining = iter(typed)
    datasets = [table_dataset(part, next(remaining)) if isinstance(part, Table) else part for part in compared]
    asked_for = {(table.folder, table.name) for table in metadata}
    joining = [MetadataTable(table, next(remaining), (table.folder, table.name) in asked_for) for table in beside]
    by_folder = any(own.has_images and any(own.values("label")) for own in datasets)
    datasets, labels_from = join_metadata(datasets, joining, notes, settings.boxes)
    if top == 0 and not settings.columns:
        notes += _images_left_behind(datasets)
    known = {key: column.name for columns in typed for key, column in columns.items()}
    known |= {key: column.name for dataset in datasets for key, column in dataset.columns.items()}
    for name in [*settings.column_types, *settings.columns]:
        if column_key(name) not in known:
            raise InputError(f"There is no column “{name}”. The columns are: {', '.join(known.values()) or 'none'}.")
    candidates = datasets.pop() if pool is not None and _richness(given[-1]) == top else None
    if settings.is_split:
        datasets = regrouped(datasets, str(settings.group_by), notes)
    labels_from = list(dict.fromkeys(labels_from)) or ["folders"] * by_folder
    return Inputs(datasets, candidates, list(dict.fromkeys(notes)), labels_from)


def with_vectors_found(table: Table, settings: Settings) -> Table:
    """Look for vectors among a table's columns, unless the user has picked columns and so means a plain table."""
    return table if settings.columns else with_vector_columns(table, settings.column_types)


def check_names(names: Sequence[str], settings: Settings, pool: str | None = None) -> None:
    """Refuse too few or too many datasets, names that repeat, and settings that name no dataset."""
    if not names:
        raise InputError("Choose at least one dataset.")
    if len(names) > config.DATASETS_PER_COMPARISON:
        raise InputError(
            f"A comparison can hold at most {config.DATASETS_PER_COMPARISON} datasets, not {len(names)}. "
            "Leave some out, or keep a folder whole if its sub-folders are classes."
        )
    if len({*names, pool}) <= len(names):
        raise InputError("Each dataset needs a name of its own.")
    if unknown := [name for name in settings.candidates if name not in names]:
        raise InputError(f"Candidates cannot come from “{unknown[0]}”: the datasets are {', '.join(names)}.")
    if settings.reference is not None and settings.reference not in names:
        raise InputError(f"The reference cannot be “{settings.reference}”: the datasets are {', '.join(names)}.")
    if unknown := [name for name in settings.generated if name not in names]:
        raise InputError(f"“{unknown[0]}” cannot be the generated dataset: the datasets are {', '.join(names)}.")
    if settings.reference in settings.generated or set(settings.generated) == set(names):
        raise InputError("A generated dataset is scored against a real one, so the reference cannot be generated.")
    for pair in settings.pairs:
        if len(set(pair) & set(names)) != 2:
            raise InputError(f"The pair “{pair[0]}” and “{pair[1]}” must name two of: {', '.join(names)}.")


def _images_left_behind(tables: Sequence[Dataset]) -> Iterator[str]:
    """Note the tables that name images which are not here. A mere list of images is not compared in their place."""
    for table in tables:
        if paths := next((column for column in table.columns.values() if column.type == "path"), None):
            named = f"{table.name} names images, such as {examples(paths.first_texts(1))}, that were not found"
            others = [key for key, own in table.columns.items() if own is not paths and not named_like_id(own.name)]
            if all(key in LABEL_COLUMNS or key.startswith("column") for key in others) and len(others) < 3:
                raise InputError(
                    f"{named}, so nothing was compared. Give their folder with it, or make its paths start from its "
                    f"own folder. To compare the table itself, name its columns with --column."
                )
            yield f"{named}. Only its columns were compared."


def _richness(part: Dataset | Table) -> int:
    return 2 if isinstance(part, Dataset) else int(part.vectors is not None)


def _paired_by_row(tables: list[Table]) -> list[Table]:
    """Give bare vectors, which name no images, to a table of their length: the only one, or one of their name."""
    paired, used = list(tables), []
    for bare in (table for table in tables if not table.column_names):
        fitting = [i for i, table in enumerate(tables) if table.vectors is None and len(table) == len(bare)]
        if len(fitting) > 1:
            fitting = [i for i in fitting if tables[i].stem == bare.stem or tables[i].folder == bare.folder]
        if len(fitting) == 1 and paired[fitting[0]].vectors is None:
            paired[fitting[0]] = replace(tables[fitting[0]], vectors=bare.vectors)
            used.append(bare)
    return [table for table in paired if table not in used]
