"""Who gets in: share links, API tokens, and attempts to log in. A link's subject is a comparison or a monitor."""

from dmmd_dash.data.paths import checked_name
from dmmd_dash.errors import NotFoundError
from dmmd_dash.services.comparisons import ComparisonService
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import ComparisonRecord
from dmmd_dash.store.monitors import Monitor
from dmmd_dash.store.shares import Link
from dmmd_dash.store.tokens import Token

_DEAD = "This link does not work any more. Ask whoever sent it for a new one."


class SharingService:
    def __init__(self, store: Store, comparisons: ComparisonService) -> None:
        self._shares, self._logins, self._tokens = store.shares, store.logins, store.tokens
        self._monitors, self._stored, self._comparisons = store.monitors, store.comparisons, comparisons

    def shared_by(self, key: str) -> ComparisonRecord:
        """Take a comparison's token; or a monitor's, followed by a dot and the id of one of its comparisons."""
        token, _, part = key.partition(".")
        subject = self._shares.subject(token)
        record = self._stored.get(part or subject) if subject else None
        if record is None or (part and record.monitor_id != subject):
            raise NotFoundError(_DEAD)
        return record

    def monitor_shared_by(self, token: str) -> Monitor | None:
        monitor = self._monitors.find(subject) if (subject := self._shares.subject(token)) else None
        return monitor if monitor and monitor.id == subject else None

    def links(self, subject: str) -> list[Link]:
        """List the links that work, newest first."""
        return self._shares.links(self._existing(subject))

    def add_link(self, subject: str, *, reuse: bool) -> str:
        """Return a new link's token; or with `reuse`, that of the newest link that works, if there is one."""
        id_ = self._existing(subject)
        return self._shares.token(id_) if reuse else self._shares.create(id_)

    def set_expiry(self, subject: str, token: str, days: int | None) -> None:
        """Let a link end so many days from now, or never."""
        if self._shares.subject(token) != subject:
            raise NotFoundError("This link does not work any more, so its expiry cannot change.")
        self._shares.expire(token, None if days is None else days * 86_400)

    def revoke(self, subject: str, token: str | None = None) -> None:
        """End one link, or all of them."""
        self._shares.revoke(self._existing(subject), token)

    def create_token(self, name: str) -> tuple[Token, str]:
        """Returns its record and its secret, which cannot be had again."""
        return self._tokens.create(checked_name(name))

    def tokens(self, count: int | None = None, offset: int = 0) -> list[Token]:
        return self._tokens.newest(count, offset)

    def revoke_token(self, key: str) -> None:
        if not self._tokens.revoke(key):
            raise NotFoundError(f"There is no token “{key}”.")

    def is_token(self, secret: str) -> bool:
        return self._tokens.is_valid(secret)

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

    def _existing(self, subject: str) -> str:
        monitor = self._monitors.find(subject)
        return subject if monitor and monitor.id == subject else self._comparisons.record(subject).id
