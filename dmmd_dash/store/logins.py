"""Who is logged in, and attempts to log in, across all servers."""

import hashlib
import secrets
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, insert, select

from dmmd_dash import config
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import login_attempts


class Logins:
    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self._folder, self._catalogue = folder / "logins", catalogue

    def begin(self) -> str:
        """Return a token that stands for a login until it is ended."""
        for old in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                if old.stat().st_mtime < time.time() - config.LOGIN_DAYS * 86_400:
                    old.unlink()
        self._folder.mkdir(exist_ok=True)
        self._path(token := secrets.token_hex(16)).touch()
        return token

    def is_current(self, token: str) -> bool:
        return self._path(token).exists()

    def end(self, token: str) -> None:
        self._path(token).unlink(missing_ok=True)

    def attempt(self, address: str) -> float:
        """Count one, unless there have been too many: then, the seconds to wait. Counting comes before the password
        is looked at, so that attempts made all at once gain nothing."""
        now, own = self._catalogue.now(), select(login_attempts.c.moment).where(login_attempts.c.address == address)
        with self._catalogue.transaction() as connection:
            connection.execute(
                delete(login_attempts).where(login_attempts.c.moment <= now - config.LOGIN_WINDOW_SECONDS)
            )
            if len(earlier := connection.execute(own).scalars().all()) >= config.LOGIN_ATTEMPTS:
                return float(min(earlier) + config.LOGIN_WINDOW_SECONDS - now)
            connection.execute(insert(login_attempts).values(address=address, moment=now))
        return 0

    def succeeded(self, address: str) -> None:
        self._catalogue.change(delete(login_attempts).where(login_attempts.c.address == address))

    def _path(self, token: str) -> Path:
        return self._folder / hashlib.sha256(token.encode()).hexdigest()
