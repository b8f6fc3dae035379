"""Format 3: monitors, which jobs and share links may belong to; API tokens; and answers to repeated requests."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "monitors",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("credit", sa.Text(), nullable=False),
        sa.Column("notify", sa.Text()),
    )
    op.create_table(
        "reference_versions",
        _monitor(primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("comparison_id", sa.Text(), nullable=False),
        sa.Column("made_of", sa.JSON(), nullable=False),
        sa.Column("job_id", sa.Text()),
    )
    op.create_table(
        "batches",
        _monitor(primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False, index=True),
        sa.Column("content", sa.Text(), nullable=False, index=True),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("comparison_id", sa.Text(), nullable=False),
        sa.Column("pooled_id", sa.Text()),
        sa.Column("verdict", sa.JSON(), nullable=False),
        sa.Column("alert", sa.Text(), index=True),
        sa.Column("alert_attempts", sa.Integer(), nullable=False),
        sa.Column("alert_due", sa.Double(), nullable=False),
    )
    op.create_table(
        "followed",
        _monitor(primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False, index=True),
    )
    op.create_table(
        "answers",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False, index=True),
        sa.Column("status", sa.Integer()),
        sa.Column("body", sa.LargeBinary()),
    )

    op.add_column("comparisons", sa.Column("monitor_id", sa.Text(), index=True))
    with op.batch_alter_table("jobs") as jobs:
        jobs.add_column(_monitor("jobs_monitor_id_fkey"))
        jobs.add_column(sa.Column("outcome", sa.JSON()))
    with op.batch_alter_table("shares") as shares:
        shares.alter_column("comparison_id", existing_type=sa.Text(), nullable=True)
        shares.add_column(_monitor("shares_monitor_id_fkey"))
    for table in ("jobs", "shares"):
        op.create_index(f"ix_{table}_monitor_id", table, ["monitor_id"])


def _monitor(constraint: str | None = None, **options: Any) -> sa.Column[str]:
    return sa.Column(
        "monitor_id", sa.Text(), sa.ForeignKey("monitors.id", name=constraint, ondelete="CASCADE"), **options
    )
