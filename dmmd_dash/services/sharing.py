"""Who gets in: share links, and attempts to log in."""

from dmmd_dash.errors import NotFoundError
from dmmd_dash.services.comparisons import ComparisonService
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import ComparisonRecord
from dmmd_dash.store.shares import Link


class SharingService:
    def __init__(self, store: Store, comparisons: ComparisonService) -> None:
        self._shares, self._logins, self._comparisons = store.shares, store.logins, comparisons

    def shared_by(self, token: str) -> ComparisonRecord:
        if (id_ := self._shares.comparison(token)) is None:
            raise NotFoundError("This link does not work any more. Ask whoever sent it for a new one.")
        return self._comparisons.record(id_)

    def links(self, comparison: str) -> list[Link]:
        """List the links that work, newest first."""
        return self._shares.links(self._comparisons.record(comparison).id)

    def add_link(self, comparison: str, *, reuse: bool) -> str:
        """Return a new link's token; or with `reuse`, that of the newest link that works, if there is one."""
        id_ = self._comparisons.record(comparison).id
        return self._shares.token(id_) if reuse else self._shares.create(id_)

    def set_expiry(self, comparison: str, token: str, days: int | None) -> None:
        """Let a link end so many days from now, or never."""
        if self._shares.comparison(token) != comparison:
            raise NotFoundError("This link does not work any more, so its expiry cannot change.")
        self._shares.expire(token, None if days is None else days * 86_400)

    def revoke(self, comparison: str, token: str | None = None) -> None:
        """End one link, or all of them."""
        self._shares.revoke(self._comparisons.record(comparison).id, token)

    def count_login_attempt(self, address: str) -> float:
        """Count an attempt from a network address. Returns the seconds to wait if there have been too many, else 0."""
        return self._logins.attempt(address)

    def log_in(self, address: str) -> str:
        """Forget the address's attempts, and return the login's token."""
        self._logins.succeeded(address)
        return self._logins.begin()

    def is_logged_in(self, token: str) -> bool:
        return self._logins.is_current(token)

    def log_out(self, token: str) -> None:
        self._logins.end(token)
