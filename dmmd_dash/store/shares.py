"""Tokens that each grant reading one comparison."""

import secrets
import time

from sqlalchemy import insert, select, update

from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import shares

_LIVE = select(shares).where(shares.c.revoked.is_(None))


class Shares:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def token(self, comparison: str) -> str:
        """The comparison's live token, made now if it has none."""
        with self._catalogue.transaction() as connection:
            if live := connection.execute(_LIVE.where(shares.c.comparison_id == comparison)).first():
                return str(live.token)
            token = secrets.token_urlsafe(24)
            connection.execute(insert(shares).values(token=token, comparison_id=comparison, created=time.time()))
            return token

    def comparison(self, token: str) -> str | None:
        return next((row.comparison_id for row in self._catalogue.rows(_LIVE.where(shares.c.token == token))), None)

    def revoke(self, comparison: str) -> None:
        live = update(shares).where(shares.c.comparison_id == comparison, shares.c.revoked.is_(None))
        self._catalogue.change(live.values(revoked=time.time()))
