"""Attempts to log in, counted across all servers."""

from sqlalchemy import delete, insert, select

from dmmd_dash import config
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import login_attempts


class Logins:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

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
