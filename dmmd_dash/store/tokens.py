"""API tokens. Only their hashes are kept; they are long and random, so a plain hash is enough."""

import hashlib
import secrets
import time
from dataclasses import dataclass

from sqlalchemy import delete, select

from dmmd_dash.errors import ConflictError
from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.schema import tokens

TOKEN_PREFIX = "dmmd_"


@dataclass(frozen=True)
class Token:
    name: str
    id: str
    created: float


class Tokens:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def create(self, name: str) -> tuple[Token, str]:
        """Returns the token's record and its secret, which cannot be had again."""
        token, secret = Token(name, new_id(), time.time()), TOKEN_PREFIX + secrets.token_urlsafe(32)
        with self._catalogue.transaction() as connection:
            if connection.execute(select(tokens).filter_by(name=name)).first():
                raise ConflictError(f"There is a token “{name}” already. Choose another name, or revoke that one.")
            connection.execute(tokens.insert().values(**vars(token), digest=_digest(secret)))
        return token, secret

    def newest(self, count: int | None = None, offset: int = 0) -> list[Token]:
        query = select(*tokens.c["name", "id", "created"]).order_by(tokens.c.created.desc())
        return [Token(*row) for row in self._catalogue.rows(query.limit(count).offset(offset))]

    def is_valid(self, secret: str) -> bool:
        return bool(self._catalogue.rows(select(tokens.c.id).filter_by(digest=_digest(secret))))

    def revoke(self, key: str) -> bool:
        """Revoke one by its name or its id, and tell whether there was one."""
        found = self._catalogue.rows(select(tokens.c.id).where((tokens.c.name == key) | (tokens.c.id == key)))
        return bool(found) and self._catalogue.change(delete(tokens).filter_by(id=found[0].id))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
