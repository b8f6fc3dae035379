"""The choices that the setup page offers about tables: each column's type, and what to split by."""

from dmmd_dash.analysis.settings import Settings, checked_settings
from dmmd_dash.data.dates import UNITS, period_of_value
from dmmd_dash.data.tables.columns import DATES, Column, ColumnType
from dmmd_dash.services.previews import Preview
from dmmd_dash.web.query import Query

TYPE_TITLES: dict[ColumnType, str] = {
    "number": "Number (1,234.5)",
    "decimal-comma": "Number (1.234,5)",
    "category": "Category",
    "day-first": "Date (day before month)",
    "month-first": "Date (month before day)",
    "path": "Path of the image",
    "ignore": "Leave out",
}
_TYPE = "type."


def groupings(preview: Preview) -> dict[str, str]:
    """Return what `group_by` can be, each in words."""
    options = {"label": "label"} if preview.has_images else {}
    for key, column in preview.columns.items():
        if column.type in DATES or key in ("year", "date") or _holds_years(column):
            units = UNITS if column.type in DATES or key == "date" else UNITS[:2]
            options |= {f"{column.name}:{unit}": f"{unit} (from the column {column.name})" for unit in units}
        elif column.type != "path" and key not in options and key not in preview.many_valued:
            options[column.name] = column.name
    if preview.has_images:
        # An image's date is that of the first such column, if there is one.
        dated = any(own.type in DATES or key in ("year", "date") for key, own in preview.columns.items())
        options |= {f"date:{unit}": f"{unit} (from the image’s date)" for unit in UNITS if not dated}
    return options


def _holds_years(column: Column) -> bool:
    sample = list(filter(None, column.first_texts(200)))
    return "year" in column.name.lower() and 2 * sum(period_of_value(text) is not None for text in sample) > len(sample)


def settings_in_address(query: Query) -> Settings:
    """Read the settings that the setup page keeps in its address. assets/requests.js reads the same."""
    types = {
        name.removeprefix(_TYPE): type_
        for name, type_ in query.values.items()
        if name.startswith(_TYPE) and type_ in TYPE_TITLES
    }
    group_by, boxes = query.values.get("group") or None, bool(query.values.get("boxes"))
    return checked_settings({"group_by": group_by, "boxes": boxes, "column_types": types})
