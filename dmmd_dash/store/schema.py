"""The catalogue's tables. A change here needs a migration and a new `REVISION`; a test checks that."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0004"

metadata = MetaData()


def _owner(table: str, *, key: bool = False, optional: bool = False) -> Column[str]:
    """Refer to the row that this one belongs to, and is deleted with."""
    reference = ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return Column(f"{table}_id", Text, reference, primary_key=key, nullable=optional, index=not key)


datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("created", Double, nullable=False, index=True),
    # An upload in progress is a dataset that nothing lists yet; its `folder` is the fingerprint of its files.
    Column("staging", Boolean, nullable=False),
    # The upload or example that it came with, and its folder there.
    Column("origin", Text, nullable=False, index=True),
    Column("folder", Text, nullable=False),
    Column("is_table", Boolean, nullable=False),
)

dataset_files = Table(
    "items",
    metadata,
    _owner("dataset", key=True),
    Column("path", Text, primary_key=True),
    Column("digest", Text, index=True),
    Column("problem", Text),
)

comparisons = Table(
    "comparisons",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("created", Double, nullable=False, index=True),
    Column("settings", JSON, nullable=False),
    Column("credit", Text, nullable=False),
    Column("parent_id", Text, ForeignKey("comparisons.id", ondelete="SET NULL")),
    # A monitor's references and batches are comparisons. They outlast it for a moment, until their files are freed.
    Column("monitor_id", Text, index=True),
)

comparison_inputs = Table(
    "selections",
    metadata,
    _owner("comparison", key=True),
    Column("position", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("is_pool", Boolean, nullable=False),
    Column("folder", Text, nullable=False),
    Column("is_table", Boolean, nullable=False),
    Column("dataset_id", Text, ForeignKey("datasets.id", ondelete="SET NULL"), index=True),
)

# A comparison's own list of its files, so that it outlives its datasets.
comparison_files = Table(
    "members",
    metadata,
    _owner("comparison", key=True),
    Column("position", Integer, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("digest", Text),
    Column("problem", Text),
    Index("ix_members_digest", "digest", "comparison_id"),
)

exemplar_names = Table(
    "exemplar_names",
    metadata,
    _owner("comparison", key=True),
    Column("exemplar", Integer, primary_key=True),
    Column("name", Text, nullable=False),
)

monitors = Table(
    "monitors",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created", Double, nullable=False),
    Column("rules", JSON, nullable=False),
    Column("credit", Text, nullable=False),
    Column("notify", Text),
)

reference_versions = Table(
    "reference_versions",
    metadata,
    _owner("monitor", key=True),
    Column("number", Integer, primary_key=True),
    Column("created", Double, nullable=False),
    Column("comparison_id", Text, nullable=False),
    Column("made_of", JSON, nullable=False),
    Column("job_id", Text),
)

batches = Table(
    "batches",
    metadata,
    _owner("monitor", key=True),
    Column("number", Integer, primary_key=True),
    Column("name", Text, nullable=False, index=True),
    Column("content", Text, nullable=False, index=True),
    Column("created", Double, nullable=False),
    Column("version", Integer, nullable=False),
    Column("comparison_id", Text, nullable=False),
    Column("pooled_id", Text),
    Column("verdict", JSON, nullable=False),
    Column("alert", Text, index=True),
    Column("alert_attempts", Integer, nullable=False),
    Column("alert_due", Double, nullable=False),
)

followed = Table(
    "followed",
    metadata,
    _owner("monitor", key=True),
    Column("number", Integer, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("accepted", Boolean, nullable=False),
    Column("content", JSON, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("digest", Text, nullable=False, index=True),
)

# What was answered to each `Idempotency-Key`. There is no status while the first request runs.
answers = Table(
    "answers",
    metadata,
    Column("key", Text, primary_key=True),
    Column("request", Text, nullable=False),
    Column("created", Double, nullable=False, index=True),
    Column("status", Integer),
    Column("body", LargeBinary),
)

shares = Table(
    "shares",
    metadata,
    Column("token", Text, primary_key=True),
    _owner("comparison", optional=True),
    Column("created", Double, nullable=False),
    Column("revoked", Double),
    Column("expires", Double),
    _owner("monitor", optional=True),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("comparison", optional=True),
    Column("task", Text, nullable=False),
    Column("parameters", JSON, nullable=False),
    Column("created", Double, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("attempt", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("heartbeat", Double, nullable=False),
    Column("stage", Text, nullable=False),
    Column("fraction", Double, nullable=False),
    Column("seconds_left", Double),
    Column("error", Text),
    Column("lane", Text, nullable=False, server_default="long"),
    _owner("monitor", optional=True),
    Column("outcome", JSON),
)

vectors = Table(
    "vectors",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("encoding", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
    Column("used", Double, nullable=False, server_default="0"),
)

# A few numbers per test, by a hash of all that went into it.
outcomes = Table(
    "outcomes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("numbers", JSON, nullable=False),
    Column("used", Double, nullable=False, server_default="0"),
)

# Its one row also stands in the data folder, so that the two are never paired with strangers.
identity = Table("identity", metadata, Column("id", Text, primary_key=True))

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("heartbeat", Double, nullable=False),
)

login_attempts = Table(
    "login_attempts",
    metadata,
    Column("address", Text, nullable=False, index=True),
    Column("moment", Double, nullable=False),
)
