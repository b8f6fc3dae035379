"""Tokens that each grant reading one comparison or monitor: their subject."""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, insert, select, update

from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import monitors, shares


def _live_at(now: object) -> Select[*tuple[Any, ...]]:
    return select(shares).where(shares.c.revoked.is_(None), shares.c.expires.is_(None) | (shares.c.expires > now))


# Every picture that is served asks this, and building a query takes longer than running it.
_BY_TOKEN = _live_at(bindparam("now")).where(shares.c.token == bindparam("token"))


@dataclass(frozen=True)
class Link:
    token: str
    created: float
    expires: float | None


class Shares:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def token(self, subject: str) -> str:
        """Return the newest live token, making one if there is none."""
        return next((link.token for link in self.links(subject)), None) or self.create(subject)

    def create(self, subject: str) -> str:
        token, is_monitor = secrets.token_urlsafe(24), self._catalogue.rows(select(monitors.c.id).filter_by(id=subject))
        owner = {"monitor_id" if is_monitor else "comparison_id": subject}
        self._catalogue.change(insert(shares).values(token=token, created=self._catalogue.now(), **owner))
        return token

    def links(self, subject: str) -> list[Link]:
        """List the links that still work, newest first."""
        query = self._live().where(_is_of(subject)).order_by(shares.c.created.desc())
        return [Link(row.token, row.created, row.expires) for row in self._catalogue.rows(query)]

    def subject(self, token: str) -> str | None:
        found = self._catalogue.rows(_BY_TOKEN, {"token": token, "now": self._catalogue.now()})
        return found[0].comparison_id or found[0].monitor_id if found else None

    def expire(self, token: str, seconds: float | None) -> None:
        """Set how long from now a link works, or let it work for ever. One that has expired stays so."""
        expires = None if seconds is None else self._catalogue.now() + seconds
        live = self._live().with_only_columns(shares.c.token).where(shares.c.token == token)
        self._catalogue.change(update(shares).where(shares.c.token.in_(live)).values(expires=expires))

    def revoke(self, subject: str, token: str | None = None) -> None:
        """Revoke one link, or all of a subject's."""
        live = update(shares).where(_is_of(subject), shares.c.revoked.is_(None))
        chosen = live if token is None else live.where(shares.c.token == token)
        self._catalogue.change(chosen.values(revoked=self._catalogue.now()))

    def _live(self) -> Select[*tuple[Any, ...]]:
        return _live_at(self._catalogue.now())


def _is_of(subject: str) -> ColumnElement[bool]:
    return (shares.c.comparison_id == subject) | (shares.c.monitor_id == subject)
