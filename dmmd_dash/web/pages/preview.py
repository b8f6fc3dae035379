"""What a comparison would make of the chosen tables and grouping, shown before anything runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dmmd_dash import config
from dmmd_dash.analysis.inputs.assembly import Source, assemble, interpreted
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.features import choose_features
from dmmd_dash.data.dates import UNITS
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.data.tables.columns import DATES, Column, Kind, typed_columns
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.errors import InputError
from dmmd_dash.store import Store
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.web.query import Query

KINDS: dict[Kind, str] = {
    "number": "Number (1,234.5)",
    "decimal-comma": "Number (1.234,5)",
    "category": "Category",
    "day-first": "Date (day before month)",
    "month-first": "Date (month before day)",
    "path": "Path of the image",
    "ignore": "Leave out",
}
_TYPE = "type."


@dataclass
class Preview:
    tables: dict[str, Table] = field(default_factory=dict)
    """By dataset id."""
    columns: dict[str, Column] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    groups: dict[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    problem: str | None = None
    has_images: bool = False

    @property
    def groupings(self) -> dict[str, str]:
        """What `group_by` can be, in words."""
        options = {"label": "sub-folder (label)"} if self.has_images else {}
        for key, column in self.columns.items():
            if column.kind in DATES or key in ("year", "date"):
                units = UNITS if column.kind in DATES or key == "date" else UNITS[:2]
                options |= {f"{column.name}:{unit}": f"{unit} (from the column {column.name})" for unit in units}
            elif column.kind != "path" and not self._has_too_many_values(column):
                options[column.name] = column.name
        if self.has_images:
            options = options | {f"date:{unit}": f"{unit} (from the image’s date)" for unit in UNITS} | options
        return options

    def _has_too_many_values(self, column: Column) -> bool:
        """Metadata may be a large catalogue, of which the images use little."""
        return not self.has_images and len(set(column.values)) > config.DATASETS_PER_COMPARISON


def data_settings(query: Query) -> dict[str, object]:
    """The settings that this page keeps in its address."""
    types = {
        name.removeprefix(_TYPE): kind
        for name, kind in query.values.items()
        if name.startswith(_TYPE) and kind in KINDS
    }
    return {"group_by": query.values.get("group") or None, "column_types": types}


def preview(store: Store, chosen: Sequence[StoredDataset], settings: Settings) -> Preview:
    found = Preview(has_images=not all(dataset.is_table for dataset in chosen))
    if not settings.group_by and not any(dataset.is_table for dataset in chosen):
        return found
    try:
        sources: list[Source] = []
        for dataset, name in zip(chosen, distinct_names(each.name for each in chosen), strict=True):
            sources.append(source := store.datasets.source(dataset, name))
            if isinstance(source, Table):
                found.tables[dataset.id] = table = interpreted(source, settings)
                for key, column in typed_columns(table, settings.column_types).items():
                    if key not in found.columns or column.question:
                        found.columns[key] = column
        assembly = assemble(sources, settings)
        found.notes, found.groups = assembly.notes, {each.name: each.size for each in assembly.datasets}
        if all(each.is_plain_table for each in assembly.datasets):
            features = choose_features(assembly.datasets, settings)
            found.left_out = {column_key(each.name): each.left_out for each in features if each.left_out}
    except InputError as error:
        found.problem = str(error)
    return found
