"""Format 2: a job is a task with typed parameters and a lane, and need not have a comparison; caches know their age."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ENCODERS = {"1": "pixels", "491b427b45c94c7fb0e78b5474cc919aff584bbf": "resnet18"}
_ENCODERS["ed25f3a31f01632728cabb09d1542f84ab7b0056"] = "dinov2"
_PARAMETERS = {"pair": "a b", "importance": "a b", "models": "a", "test": "a b method tasks related"}
_PARAMETERS |= {"fairness": "target sensitive method criterion", "algorithms": "", "apart": "", "map": ""}


def upgrade() -> None:
    with op.batch_alter_table("jobs") as jobs:
        jobs.alter_column("comparison_id", existing_type=sa.Text(), nullable=True)
        jobs.alter_column("kind", existing_type=sa.Text(), new_column_name="task")
        jobs.add_column(sa.Column("lane", sa.Text(), nullable=False, server_default="long"))
    table = sa.table("jobs", sa.column("id"), sa.column("task"), sa.column("parameters", sa.JSON()))
    for job in op.get_bind().execute(sa.select(table).where(table.c.task.in_(_PARAMETERS))).all():
        typed = {key: _typed(key, job.parameters.get(key)) for key in _PARAMETERS[job.task].split()}
        op.get_bind().execute(table.update().where(table.c.id == job.id).values(parameters=typed))

    for name in ("vectors", "outcomes"):
        op.add_column(name, sa.Column("used", sa.Double(), nullable=False, server_default="0"))
    # A key began with the encoder's revision, and now begins with its name. Other revisions are of users' own files.
    vectors = sa.table("vectors", sa.column("encoding", sa.Text()))
    known = ((vectors.c.encoding.like(f"{old}/%"), f"{name}/") for old, name in _ENCODERS.items())
    named = sa.case(*known, else_="onnx/").concat(vectors.c.encoding)
    op.execute(vectors.update().where(~vectors.c.encoding.like("properties/%")).values(encoding=named))


def _typed(key: str, text: str | None) -> Any:
    """Format 1 kept every parameter as text."""
    if key in ("related", "sensitive"):
        return [int(part) for part in (text or "").split(",") if part.isdecimal()]
    if key in ("a", "b", "target"):
        return int(text) if text and text.isdecimal() else None
    return text or ""
