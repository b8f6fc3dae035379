"""Tokens that each grant reading one comparison."""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, insert, select, update

from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import shares


@dataclass(frozen=True)
class Link:
    token: str
    created: float
    expires: float | None


class Shares:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def token(self, comparison: str) -> str:
        """Return the comparison's newest live token, making one if it has none."""
        return next((link.token for link in self.links(comparison)), None) or self.create(comparison)

    def create(self, comparison: str) -> str:
        token = secrets.token_urlsafe(24)
        self._catalogue.change(
            insert(shares).values(token=token, comparison_id=comparison, created=self._catalogue.now())
        )
        return token

    def links(self, comparison: str) -> list[Link]:
        """List the links that still work, newest first."""
        query = self._live().where(shares.c.comparison_id == comparison).order_by(shares.c.created.desc())
        return [Link(row.token, row.created, row.expires) for row in self._catalogue.rows(query)]

    def comparison(self, token: str) -> str | None:
        found = self._catalogue.rows(self._live().where(shares.c.token == token))
        return found[0].comparison_id if found else None

    def expire(self, token: str, seconds: float | None) -> None:
        """Set how long from now a link works, or let it work for ever. One that has expired stays so."""
        expires = None if seconds is None else self._catalogue.now() + seconds
        live = self._live().with_only_columns(shares.c.token).where(shares.c.token == token)
        self._catalogue.change(update(shares).where(shares.c.token.in_(live)).values(expires=expires))

    def revoke(self, comparison: str, token: str | None = None) -> None:
        """Revoke one link, or all of a comparison's."""
        live = update(shares).where(shares.c.comparison_id == comparison, shares.c.revoked.is_(None))
        chosen = live if token is None else live.where(shares.c.token == token)
        self._catalogue.change(chosen.values(revoked=self._catalogue.now()))

    def _live(self) -> Select[*tuple[Any, ...]]:
        in_time = shares.c.expires.is_(None) | (shares.c.expires > self._catalogue.now())
        return select(shares).where(shares.c.revoked.is_(None), in_time)
