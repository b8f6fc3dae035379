"""Opening and upgrading the SQL catalogue."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Executable, Row, create_engine, event, inspect, text

from dmmd_dash.errors import InputError
from dmmd_dash.store.schema import REVISION

BATCH = 500
"""How many values go into one `IN (…)`."""


def new_id() -> str:
    return secrets.token_hex(8)


class Catalogue:
    def __init__(self, folder: Path) -> None:
        url = URL.create("sqlite", database=str(folder / "catalogue.sqlite"))
        self.engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
        event.listen(self.engine, "connect", _configure)
        with FileLock(folder / "catalogue.lock"):
            found = self._revision()
            if found > REVISION:
                raise InputError(f"The data in {folder} was written by a newer dmmd-dash. Upgrade to open it.")
            if found < REVISION:
                self._upgrade()

    def rows(self, query: Executable) -> list[Row[*tuple[Any, ...]]]:
        with self.engine.connect() as connection:
            return list(connection.execute(query))

    def change(self, statement: Executable) -> bool:
        """Run one statement, and tell whether it touched a row."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount > 0

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            # Left alone, the driver would begin only at the first write, and never for a schema change.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def _revision(self) -> str:
        if not inspect(self.engine).has_table("alembic_version"):
            return ""
        return str(self.rows(text("SELECT version_num FROM alembic_version"))[0][0])

    def _upgrade(self) -> None:
        from alembic import command, config  # Slow to import, and rarely needed.

        self.rows(text("PRAGMA journal_mode = WAL"))
        with self.transaction() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "dmmd_dash.store:migrations")
            command.upgrade(settings, "head")


def _configure(connection: Any, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
