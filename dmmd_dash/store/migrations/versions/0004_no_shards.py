"""Format 4: Dask shares out the embedding. A job embeds whatever the cache lacks, so its shards were never its data."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.drop_table("shards")
