"""The answers to requests that may be repeated, by their idempotency keys."""

from sqlalchemy import delete, insert, select, update

from dmmd_dash import config
from dmmd_dash.errors import ConflictError
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import answers

_LONGEST_REQUEST = 300
"""A request that has no answer after so many seconds was lost with its server."""


class Answers:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def begin(self, key: str, request: str) -> tuple[bytes, int] | None:
        """Return the earlier answer and its status; or else reserve the key. `request` is a hash of what is asked."""
        now = self._catalogue.now()
        with self._catalogue.transaction() as connection:
            is_lost = answers.c.status.is_(None) & (answers.c.created < now - _LONGEST_REQUEST)
            connection.execute(delete(answers).filter_by(key=key).where(is_lost))
            if (row := connection.execute(select(answers).filter_by(key=key)).first()) is None:
                connection.execute(insert(answers).values(key=key, request=request, created=now))
                return None
        if row.request != request:
            raise ConflictError("This Idempotency-Key was used for another request. Give each request its own.")
        if row.status is None:
            raise ConflictError("The first request with this Idempotency-Key is still running. Try again in a moment.")
        return row.body, row.status

    def keep(self, key: str, body: bytes, status: int) -> None:
        self._catalogue.change(update(answers).filter_by(key=key).values(body=body, status=status))

    def release(self, key: str) -> None:
        """Let a request be made anew."""
        self._catalogue.change(delete(answers).filter_by(key=key))

    def forget_old(self) -> None:
        cutoff = self._catalogue.now() - config.IDEMPOTENCY_DAYS * 86_400
        self._catalogue.change(delete(answers).where(answers.c.created < cutoff))
