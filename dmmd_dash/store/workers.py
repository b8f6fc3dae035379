"""Which workers are alive."""

from sqlalchemy import delete, insert, select

from dmmd_dash import config
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import workers


class Workers:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def beat(self, name: str) -> None:
        now = self._catalogue.now()
        with self._catalogue.transaction() as connection:
            connection.execute(delete(workers).where((workers.c.name == name) | (workers.c.heartbeat < now - 3600)))
            connection.execute(insert(workers).values(name=name, heartbeat=now))

    def leave(self, name: str) -> None:
        self._catalogue.change(delete(workers).where(workers.c.name == name))

    def alive(self) -> int:
        return len(
            self._catalogue.rows(
                select(workers).where(workers.c.heartbeat > self._catalogue.now() - config.worker_timeout())
            )
        )
