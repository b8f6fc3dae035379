"""Opening and upgrading the SQL catalogue. All that differs between SQLite and PostgreSQL is here."""

import errno
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Executable, Insert, Row, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DataError, OperationalError

from dmmd_dash.errors import InputError
from dmmd_dash.store.schema import REVISION

BATCH = 500
"""How many values go into one `IN (…)`."""
SQLITE_FILE, RESERVE_FILE = "catalogue.sqlite", "reserve"
CONNECTION_OPTIONS = {
    "connect_timeout": 10,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "prepare_threshold": None,  # A pooler such as PgBouncer may hand each transaction to another session.
}

_WRITERS_LOCK = 0x646D6D64


def new_id() -> str:
    return secrets.token_hex(8)


class Catalogue:
    def __init__(self, folder: Path, database: str) -> None:
        """`database` is the URL of a PostgreSQL database, or empty for SQLite in the folder."""
        self._reserve, self.is_shared = folder / RESERVE_FILE, bool(database)
        if database:
            self.engine = create_engine(
                _checked_url(database),
                connect_args=CONNECTION_OPTIONS,
                pool_pre_ping=True,
                pool_size=2,
                max_overflow=-1,
            )
        else:
            url = URL.create("sqlite", database=str(folder / SQLITE_FILE))
            self.engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
            event.listen(self.engine, "connect", _configure)

    def rows(self, query: Executable, values: dict[str, Any] | None = None) -> list[Row[*tuple[Any, ...]]]:
        with self.engine.connect() as connection:
            try:
                return list(connection.execute(query, values))
            except DataError:
                return []  # What PostgreSQL cannot hold, such as a NUL in an address, matches nothing.

    def change(self, statement: Executable) -> bool:
        """Run one statement, and tell whether it touched a row."""
        has_reserve = self._reserve.exists()
        try:
            with self.transaction() as connection:
                return connection.execute(statement).rowcount != 0
        except OperationalError:
            if not has_reserve or self._reserve.exists():
                raise
        return self.change(statement)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Open a write transaction. Writers take turns, so what one has read stays true until it commits."""
        try:
            with self.engine.begin() as connection:
                if self.is_shared:
                    # A machine that vanishes in mid-transaction must not hold up the others for ever.
                    patience = "set_config('idle_in_transaction_session_timeout', '60s', true)"
                    connection.exec_driver_sql(f"SELECT {patience}, pg_advisory_xact_lock({_WRITERS_LOCK})")
                else:
                    # Left alone, the driver would begin only at the first write, and never for a schema change.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except OperationalError as error:
            if is_full(error):
                self._reserve.unlink(missing_ok=True)  # It makes room to record a failure, and to delete.
            raise

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Open a connection that reads everything as it was at one moment, while others write."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ" if self.is_shared else "BEGIN")
            yield connection

    def insert_new(self, table: Table) -> Insert:
        """Insert rows, passing over those whose key is there already."""
        return (postgresql.insert(table) if self.is_shared else sqlite.insert(table)).on_conflict_do_nothing()

    def now(self) -> float:
        """Return the database's time, which is the same on every machine."""
        return float(self.rows(text("SELECT extract(epoch FROM now())"))[0][0]) if self.is_shared else time.time()

    def revision(self) -> str:
        if not inspect(self.engine).has_table("alembic_version"):
            return ""
        return str(self.rows(text("SELECT version_num FROM alembic_version"))[0][0])

    def upgrade(self) -> None:
        from alembic import command, config  # Slow to import, and rarely needed.

        if not self.is_shared:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")  # Or deleting would not free the disk.
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.transaction() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "dmmd_dash.store:migrations")
            command.upgrade(settings, REVISION)


def is_full(error: BaseException) -> bool:
    """Whether a file or either database failed for want of space."""
    cause = getattr(error, "orig", error)
    in_sqlite = getattr(cause, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
    return (
        in_sqlite
        or getattr(cause, "sqlstate", None) == "53100"
        or getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    )


def _checked_url(database: str) -> URL:
    with suppress(ArgumentError, ValueError):
        if (url := make_url(database)).get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    raise InputError("DMMD_DATABASE_URL must look like postgresql://user:password@host/database.")


def _configure(connection: Any, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_size_limit = 8000000")
